"""When to give a fetch up."""

import threading
import time

from crawler.statuses import Cancelled

MIN_BYTES = 1024  # in each stretch of `stall_seconds`
WAKE_SECONDS = 2
SUSPENDED_SECONDS = 15  # between two checks: no wait for the network is as long, so this process was not running


class TimeLimits:
    """One fetch's time limits, checked at every read from the network and every few seconds while nothing comes."""

    def __init__(self, seconds: float, stall_seconds: float, cancel: threading.Event | None) -> None:
        self.wake_seconds = min(WAKE_SECONDS, stall_seconds)  # the longest wait between two checks
        self._began = time.monotonic()
        self._checked = self._began
        self._deadline = self._began + seconds
        self._stall_seconds = stall_seconds
        self._stall_ends = self._began + stall_seconds
        self._cancel = cancel
        self._received = 0

    def shorten_to(self, seconds: float) -> None:
        self._deadline = min(self._deadline, self._began + seconds)

    def note_progress(self) -> None:
        """Begin a new stretch of `stall_seconds`."""
        self._received = 0
        self._stall_ends = time.monotonic() + self._stall_seconds

    def check(self, received: int = 0) -> None:
        """Raise Cancelled or TimeoutError when it is time to give up."""
        if self._cancel and self._cancel.is_set():
            raise Cancelled
        self._excuse_suspension()
        self._received += received
        if self._received >= MIN_BYTES:
            self.note_progress()
        now = time.monotonic()
        if now > self._deadline or now > self._stall_ends:
            raise TimeoutError

    def _excuse_suspension(self) -> None:
        """Put the limits off by any time in which this process stood still, which is no fault of the host."""
        now = time.monotonic()
        gap = now - self._checked
        self._checked = now
        if gap > SUSPENDED_SECONDS:
            self._began += gap
            self._deadline += gap
            self._stall_ends = min(self._stall_ends + gap, now + self._stall_seconds)
