"""How long one fetch may take, whether its server stalls, drips or never ends."""

import threading
import time

from crawler.statuses import Cancelled

MIN_BYTES = 1024  # in each stretch of `stall_seconds`


class Patience:
    """One fetch's time limits, checked at every read from the network and every few seconds while nothing comes."""

    def __init__(self, seconds: float, stall_seconds: float, cancel: threading.Event | None) -> None:
        self._began = time.monotonic()
        self._deadline, self._stall_ends = self._began + seconds, self._began + stall_seconds
        self._stall_seconds, self._cancel, self._received = stall_seconds, cancel, 0

    def shorten_to(self, seconds: float) -> None:
        self._deadline = min(self._deadline, self._began + seconds)

    def check(self, received: int = 0) -> None:
        """Raise Cancelled or TimeoutError when it is time to give up."""
        if self._cancel and self._cancel.is_set():
            raise Cancelled
        now = time.monotonic()
        self._received += received
        if self._received >= MIN_BYTES:
            self._received, self._stall_ends = 0, now + self._stall_seconds
        if now > self._deadline or now > self._stall_ends:
            raise TimeoutError
