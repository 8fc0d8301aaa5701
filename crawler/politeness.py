"""One request at a time to a host, with a pause between requests."""

import math
import threading
import time
from typing import Protocol

MIN_PAUSE = 1.0
MAX_PAUSE = 30.0
SLOWNESS_FACTOR = 5


def pause_after(fetch_seconds: float, delay: float | None) -> float:
    """Return the pause after a fetch. By default a slow answer, which is a sign of a busy host, gets a longer one."""
    return delay if delay is not None else min(max(MIN_PAUSE, SLOWNESS_FACTOR * fetch_seconds), MAX_PAUSE)


class Gate(Protocol):
    """Gives out the turns at each host. All captures that might meet at a host share one."""

    def enter(self, host: str, *, priority: int, cancel: threading.Event) -> bool:
        """Wait for the host's turn and hold it; the lowest priority goes first. False if cancelled."""

    def leave(self, host: str, pause: float) -> None:
        """Give the host back, closed to everyone for `pause` seconds."""


class LocalGate:
    """The gate for captures that all run in one process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._opens_at: dict[str, float] = {}  # infinite while a request is under way
        self._tidy_at = 0.0
        self._waiting: dict[str, list[tuple[int, threading.Condition]]] = {}

    def enter(self, host: str, *, priority: int, cancel: threading.Event) -> bool:
        with self._lock:
            waiter = (priority, threading.Condition(self._lock))
            queue = self._waiting.setdefault(host, [])
            queue.append(waiter)
            queue.sort(key=lambda each: each[0])
            try:
                while not cancel.is_set():
                    wait = self._opens_at.get(host, -math.inf) - time.monotonic() if queue[0] is waiter else math.inf
                    if wait <= 0:
                        self._opens_at[host] = math.inf
                        return True
                    waiter[1].wait(min(wait, 1.0))  # wake now and then to notice `cancel`
                return False
            finally:
                queue.remove(waiter)
                if not queue:
                    del self._waiting[host]
                elif cancel.is_set():
                    queue[0][1].notify()

    def leave(self, host: str, pause: float) -> None:
        with self._lock:
            now = time.monotonic()
            self._opens_at[host] = now + pause
            if now > self._tidy_at:  # a worker meets new hosts for months on end
                self._opens_at = {other: opens for other, opens in self._opens_at.items() if opens > now}
                self._tidy_at = now + 60
            if queue := self._waiting.get(host):
                queue[0][1].notify()
