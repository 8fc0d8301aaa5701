"""A page's requests to hosts that have a fixed pause or a Crawl-delay, which take their turns like any other."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from crawler.http.client import Client
from crawler.politeness import CANCEL_SECONDS
from crawler.urls import host_of

MAX_SECONDS = 900  # for which one page waits for its requests' turns, beyond its own time
MAX_AWAITED = 20  # requests to one path; more are taken for polling, and the page does not wait for them
OPEN_SECONDS = 10  # a request that lasts longer may never end, so it gives the turn back


class Pacing:
    """`closed` is set when the page's requests are to be dropped, and `halt` when the capture ends."""

    def __init__(self, client: Client, closed: threading.Event, halt: threading.Event) -> None:
        self.has_run_out = False
        self._client = client
        self._closed = closed
        self._halt = halt
        self._changed = threading.Condition()
        self._awaited = 0
        self._asked: Counter[str] = Counter()
        self._seconds_left: float = MAX_SECONDS

    def applies_to(self, url: str) -> bool:
        return self._client.paces_every_request(host_of(url))

    @contextmanager
    def turn(self, url: str) -> Iterator[None]:
        """Hold the host's turn during the block. Raises Cancelled."""
        path = url.partition("?")[0]
        with self._changed:
            self._asked[path] += 1
            is_awaited = self._asked[path] <= MAX_AWAITED
            self._awaited += is_awaited
        try:
            self._client.enter_for_browser(host_of(url), self._closed)
        except BaseException:
            self._count_out(is_awaited)
            raise
        once = threading.Lock()

        def leave() -> None:
            if once.acquire(blocking=False):
                self._client.leave_for_browser(host_of(url))
                self._count_out(is_awaited)

        timer = threading.Timer(OPEN_SECONDS, leave)
        try:
            timer.start()
            yield
        finally:
            timer.cancel()
            leave()

    def await_line(self) -> bool:
        """Wait until no request is in line, after which the page must settle again.

        Return False if none was, or if the wait had to be given up.
        """
        with self._changed:
            if not self._awaited:
                return False
            while self._awaited:
                self.has_run_out = self._seconds_left <= 0
                if self.has_run_out or self._halt.is_set():
                    return False
                began = time.monotonic()
                self._changed.wait(CANCEL_SECONDS)
                self._seconds_left -= time.monotonic() - began
            return True

    def _count_out(self, is_awaited: bool) -> None:
        with self._changed:
            self._awaited -= is_awaited
            self._changed.notify_all()
