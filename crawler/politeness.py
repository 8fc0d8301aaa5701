"""One request at a time to a host, with a pause between requests."""

import bisect
import math
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Protocol

MIN_PAUSE = 1.0
MAX_PAUSE = 30.0
SLOWNESS_FACTOR = 5
USUAL_BYTES_PER_SECOND = 2_000_000
CANCEL_SECONDS = 1.0  # a waiter wakes this often to notice that it is cancelled


def pause_after(fetch_seconds: float, delay: float | None) -> float:
    """Return the pause after a fetch. By default a slow answer, which is a sign of a busy host, gets a longer one."""
    return delay if delay is not None else min(max(MIN_PAUSE, SLOWNESS_FACTOR * fetch_seconds), MAX_PAUSE)


def pause_before_requisite(fetch_seconds: float, size: int) -> float:
    """Return the default pause between a fetch and a requisite: none, unless the answer was slow for its size."""
    return pause_after(fetch_seconds - size / USUAL_BYTES_PER_SECOND, None) - MIN_PAUSE


class Gate(Protocol):
    """Gives out the turns at each host. All captures that might meet at a host share one."""

    def enter(
        self,
        host: str,
        *,
        priority: int,
        cancel: threading.Event,
        follows_page: bool = False,
        seconds: float = math.inf,
        since: float | None = None,
    ) -> bool:
        """Wait for the host's turn and hold it. Return False if cancelled, or if it has not come within `seconds`.

        The lowest priority goes first, and then whoever has wanted the host `since` the earliest monotonic time.
        A request that `follows_page` does not wait for the pause between pages.
        """

    def leave(self, host: str, pause: float, page_pause: float = 0) -> None:
        """Give the host back, closed to everyone for `pause` seconds, and to pages for `page_pause`."""


@dataclass(eq=False, slots=True)
class _Waiter:
    place: tuple[int, float]
    follows_page: bool
    woken: threading.Condition


@dataclass(slots=True)
class _Host:
    opens_at: float = -math.inf  # infinite while a request is under way
    pages_open_at: float = -math.inf
    lines: tuple[list[_Waiter], list[_Waiter]] = field(default_factory=lambda: ([], []))  # by `follows_page`

    def opens_for(self, waiter: _Waiter) -> float:
        return self.opens_at if waiter.follows_page else max(self.opens_at, self.pages_open_at)

    def wait_of(self, waiter: _Waiter, now: float) -> float:
        """Return the seconds until a waiter's turn, which are infinite while another is to go first."""
        if self.lines[waiter.follows_page][0] is not waiter:
            return math.inf
        others = self.lines[not waiter.follows_page]
        if others and others[0].place < waiter.place and self.opens_for(others[0]) <= now:
            return math.inf
        return self.opens_for(waiter) - now

    def wake(self) -> None:
        for line in self.lines:
            if line:
                line[0].woken.notify()

    def is_idle(self, now: float) -> bool:
        return max(self.opens_at, self.pages_open_at) <= now and not any(self.lines)


class LocalGate:
    """The gate for captures that all run in one process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self._tidy_at = 0.0

    def enter(
        self,
        host: str,
        *,
        priority: int,
        cancel: threading.Event,
        follows_page: bool = False,
        seconds: float = math.inf,
        since: float | None = None,
    ) -> bool:
        with self._lock:
            now = time.monotonic()
            deadline = now + seconds
            state = self._hosts[host]
            line = state.lines[follows_page]
            waiter = _Waiter((priority, since or now), follows_page, threading.Condition(self._lock))
            bisect.insort(line, waiter, key=lambda each: each.place)
            try:
                while not cancel.is_set():
                    wait = state.wait_of(waiter, now)
                    if wait <= 0:
                        state.opens_at = math.inf
                        return True
                    if now >= deadline:
                        break
                    waiter.woken.wait(min(wait, deadline - now, CANCEL_SECONDS))
                    now = time.monotonic()
                return False
            finally:
                was_first = line[0] is waiter
                line.remove(waiter)
                if was_first and state.opens_at < math.inf:
                    state.wake()

    def leave(self, host: str, pause: float, page_pause: float = 0) -> None:
        with self._lock:
            now = time.monotonic()
            state = self._hosts[host]
            state.opens_at = now + pause
            state.pages_open_at = max(state.pages_open_at, now + page_pause)
            state.wake()
            if now > self._tidy_at:  # a worker meets new hosts for months on end
                for idle in [name for name, other in self._hosts.items() if other.is_idle(now)]:
                    del self._hosts[idle]
                self._tidy_at = now + 60
