"""The few browsers that all of a process's captures share, a page at a time."""

import atexit
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from crawler.browser import chromium
from crawler.browser.process import Browser, BrowserError
from crawler.browser.proxy import Answer, Proxy, Request
from crawler.statuses import Cancelled

IDLE_SECONDS = 45  # longer than the usual pause between pages
MOST_PAGES = 200  # that one browser shows, as it grows with use
OPENING_SECONDS = 30


class Visit:
    """A window whose every request goes to one function."""

    def __init__(self, browser: Browser, cancel: threading.Event) -> None:
        self.cookies: list[Any] | None = None  # once it has closed in good order
        self._browser, self._cancel = browser, cancel

    def do(self, command: str, *arguments: Any, seconds: float) -> Any:
        """One of the methods of `tab.Tab`. Raises BrowserError or Cancelled."""
        return self._browser.do(command, *arguments, seconds=seconds, cancel=self._cancel)

    def abandon(self) -> None:
        """From another thread: makes the command that is under way raise Cancelled."""
        self._cancel.set()


class Pool:
    """First come, first served. Browsers are started when wanted, and ended when idle."""

    def __init__(self, size: int, niceness: int = 0) -> None:
        self.browsers: set[Browser] = set()  # idle or not
        self._free, self._niceness = size, niceness
        self._changed = threading.Condition()
        self._line: deque[object] = deque()
        self._idle: dict[Browser, threading.Timer] = {}
        atexit.register(self.close)

    @contextmanager
    def visit(
        self,
        answer: Callable[[Request], Answer],
        user_agent: str,
        cancel: threading.Event,
        *,
        cookies: list[Any] | None = None,
        service_workers: bool = False,
    ) -> Iterator[Visit]:
        """Waits for a browser. `answer` is called from many threads."""
        self._wait_for_place(cancel)
        browser = None
        try:
            with Proxy(answer) as proxy:
                browser = self._opened([proxy.url, user_agent, cookies or [], service_workers], cancel)
                visit = Visit(browser, cancel)
                yield visit
            visit.cookies = _closed(visit)  # with the proxy gone, a page's last words go nowhere
        except BaseException:
            if browser:
                browser.end()
            raise
        finally:
            self._give_back(browser)

    def close(self) -> None:
        """Ends the idle browsers."""
        for browser in list(self._idle):
            self._retire(browser)

    def _wait_for_place(self, cancel: threading.Event) -> None:
        with self._changed:
            self._line.append(place := object())
            try:
                while not (self._free and self._line[0] is place):
                    if cancel.is_set():
                        raise Cancelled
                    self._changed.wait(1)
                self._free -= 1
            finally:
                self._line.remove(place)
                self._changed.notify_all()

    def _opened(self, arguments: list[Any], cancel: threading.Event) -> Browser:
        with self._changed:
            browser, timer = self._idle.popitem() if self._idle else (None, None)
        if browser and timer:
            timer.cancel()
            try:
                browser.do("open", *arguments, seconds=OPENING_SECONDS, cancel=cancel)
                return browser
            except BrowserError:  # it died while idle, which is not this page's fault
                pass
        browser = Browser(cancel, self._niceness)
        with self._changed:
            self.browsers = {other for other in self.browsers if other.is_alive} | {browser}
        browser.do("open", *arguments, seconds=OPENING_SECONDS, cancel=cancel)
        return browser

    def _give_back(self, browser: Browser | None) -> None:
        if browser:
            browser.pages += 1
            if browser.pages >= MOST_PAGES:
                browser.end()
        with self._changed:
            if browser and browser.is_alive:
                timer = self._idle[browser] = threading.Timer(IDLE_SECONDS, self._retire, [browser])
                timer.daemon = True
                timer.start()
            self._free += 1
            self._changed.notify_all()

    def _retire(self, browser: Browser) -> None:
        with self._changed:
            timer = self._idle.pop(browser, None)
        if timer:
            timer.cancel()
            browser.end()


def _closed(visit: Visit) -> list[Any] | None:
    """The page has been read by now, so a browser that hangs here costs nothing."""
    try:
        return visit.do("close", seconds=10)
    except BrowserError:
        return None


_making = threading.Lock()


def for_captures() -> Pool:
    with _making:
        return _shared()


@cache
def _shared() -> Pool:
    return Pool(chromium.most_browsers())
