"""The few browsers that all of a process's captures share, a page at a time."""

import atexit
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from crawler.browser import chromium
from crawler.browser.process import Browser, BrowserError
from crawler.browser.proxy import Answer, Request
from crawler.statuses import Cancelled

IDLE_SECONDS = 45  # longer than the usual pause between pages
MAX_PAGES = 200  # that one browser shows, as it grows with use
WAKE_SECONDS = 2  # to notice that the wait is cancelled
OPENING_SECONDS, LEAVING_SECONDS = 60, 10


@dataclass(eq=False)
class Guest:
    """Someone who uses the pool, such as a capture. No two share a window, and so neither cookies nor storage."""

    user_agent: str
    cancel: threading.Event = field(default_factory=threading.Event)
    service_workers: bool = False
    cookies: list[Any] = field(default_factory=list)  # as the last page left them
    proxy_url: str = ""  # if its requests are answered in another process


class Driven(Protocol):
    def do(self, command: str, *arguments: Any, seconds: float, cancel: threading.Event) -> Any: ...


@dataclass
class Visit:
    """A window, for as long as all of its requests go to one function."""

    _browser: Driven
    _cancel: threading.Event

    def do(self, command: str, *arguments: Any, seconds: float) -> Any:
        """Call one of the methods of `tab.Tab`. Raises BrowserError or Cancelled."""
        return self._browser.do(command, *arguments, seconds=seconds, cancel=self._cancel)


class Pool:
    """Lends browsers in order of arrival. They are started when wanted, and ended when idle."""

    def __init__(self, size: int, niceness: int = 0) -> None:
        self.browsers: set[Browser] = set()  # idle or not
        self._free, self._niceness = size, niceness
        self._size = size
        self._is_held = False
        self._lock = threading.Lock()
        self._queue: dict[threading.Event, threading.Event] = {}  # what wakes each waiter, and what cancels it
        self._idle: dict[Browser, tuple[Guest, threading.Timer]] = {}  # with the guest whose window is open
        atexit.register(self.close)

    @property
    def is_crowded(self) -> bool:
        """Return whether whoever asks now would wait for more than a page."""
        return self._is_held or len(self._queue) > self._size

    def hold(self, is_held: bool) -> None:
        """Lend no more browsers until this is called with False. Pages that are being shown go on."""
        with self._lock:
            self._is_held = is_held
            self._hand_out()

    @contextmanager
    def visit(self, guest: Guest, answer: Callable[[Request], Answer]) -> Iterator[Visit]:
        """Wait for a browser, and yield its window. `answer` is called from many threads."""
        with self.slot(guest.cancel), self.window(guest, answer) as visit:
            yield visit

    @contextmanager
    def slot(self, cancel: threading.Event, *, polls: bool = True) -> Iterator[None]:
        """Wait for the right to use a browser. Raises Cancelled.

        Thousands of captures may wait, and looking at `cancel` now and then would keep a worker busy. So they do
        without `polls`, and call `wake` when they have set it.
        """
        woken = threading.Event()
        with self._lock:
            self._queue[woken] = cancel
            self._hand_out()
        try:
            while not cancel.is_set() and not woken.wait(WAKE_SECONDS if polls else None):
                pass
            if cancel.is_set():
                raise Cancelled
            yield
        finally:
            with self._lock:
                if not self._queue.pop(woken, None):
                    self._free += 1
                self._hand_out()

    def wake(self, cancel: threading.Event) -> None:
        """Have whoever waits with `cancel` notice that it is set."""
        with self._lock:
            for woken in [woken for woken, its in self._queue.items() if its is cancel]:
                woken.set()

    @contextmanager
    def window(self, guest: Guest, answer: Callable[[Request], Answer]) -> Iterator[Visit]:
        """Yield a browser's window to one who holds a slot."""
        browser = None
        try:
            browser = self._browser_for(guest)
            visit = Visit(browser, guest.cancel)
            with browser.proxy.answering(answer):
                yield visit
            with suppress(BrowserError):  # the page has been read, so this costs nothing
                guest.cookies = visit.do("leave", seconds=LEAVING_SECONDS)
        except BaseException:
            if browser:
                browser.end()
            raise
        finally:
            self._give_back(browser, guest)

    def close(self) -> None:
        """End the idle browsers."""
        for browser in list(self._idle):
            self._retire(browser)

    def _hand_out(self) -> None:
        while self._free and self._queue and not self._is_held:
            self._free -= 1
            woken = next(iter(self._queue))
            del self._queue[woken]
            woken.set()

    def _browser_for(self, guest: Guest) -> Browser:
        """Return a browser, with the guest's own window if possible: a new one costs more than most pages do."""
        with self._lock:
            browser = min(self._idle, key=lambda each: self._idle[each][0] is not guest, default=None)
            last_guest, timer = self._idle.pop(browser) if browser else (None, None)
        if browser and timer:
            timer.cancel()
            with suppress(BrowserError):  # it died while idle, which is not this page's fault
                if last_guest is guest:
                    browser.do("leave", seconds=LEAVING_SECONDS, cancel=guest.cancel)
                    return browser
                return _with_window(browser, guest)
        browser = Browser(guest.cancel, self._niceness)
        with self._lock:
            self.browsers = {other for other in self.browsers if other.is_alive} | {browser}
        return _with_window(browser, guest)

    def _give_back(self, browser: Browser | None, guest: Guest) -> None:
        if browser:
            browser.pages += 1
            if browser.pages >= MAX_PAGES:
                browser.end()
        with self._lock:
            if browser and browser.is_alive:
                timer = threading.Timer(IDLE_SECONDS, self._retire, [browser])
                self._idle[browser], timer.daemon = (guest, timer), True
                timer.start()

    def _retire(self, browser: Browser) -> None:
        with self._lock:
            _guest, timer = self._idle.pop(browser, (None, None))
        if timer:
            timer.cancel()
            browser.end()


def _with_window(browser: Browser, guest: Guest) -> Browser:
    details = guest.proxy_url or browser.proxy.url, guest.user_agent, guest.cookies, guest.service_workers
    browser.do("open", *details, seconds=OPENING_SECONDS, cancel=guest.cancel)
    return browser


_making = threading.Lock()
_for_captures: Pool | None = None


def for_captures() -> Pool:
    global _for_captures
    with _making:
        _for_captures = _for_captures or Pool(chromium.max_browsers())
        return _for_captures


def use_for_captures(pool: Pool) -> None:
    global _for_captures
    _for_captures = pool
