"""Lending one process's browsers to the captures of another, so that their number and their queue hold for both.

Only commands and their results cross over. The window's proxy is the borrower's own, so a page's requests do not.
Each call on a line gets one reply. While it waits for that, the borrower may send `_CANCEL`, which gets none.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from crawler.browser.pool import Guest, Pool, Visit
from crawler.browser.process import BrowserError
from crawler.browser.proxy import REFUSED, Answer, Proxy, Request
from crawler.statuses import Cancelled

LOOK_SECONDS = 0.5  # to notice that a call is cancelled
_CANCEL = ("cancel", ())


class _Interruption(threading.Event):
    """Counts as set when the borrower speaks out of turn, or is gone."""

    def __init__(self, line: Connection) -> None:
        super().__init__()
        self._line = line

    def is_set(self) -> bool:
        return self._line.poll()


class Lender:
    """Serves one borrower's line from a pool. The public methods are the calls that the borrower can make."""

    def __init__(self, pool: Pool, line: Connection) -> None:
        self._pool = pool
        self._line = line
        self._cancel = _Interruption(line)
        self._guest = Guest("")
        self._slot = ExitStack()
        self._window = ExitStack()

    def serve(self) -> None:
        """Answer calls until the borrower is gone, and then take back what it had."""
        with suppress(EOFError, OSError), self._line, self._slot, self._window:
            while True:
                call = self._line.recv()
                if call != _CANCEL:
                    self._line.send(self._reply(*call))

    def take_slot(self) -> None:
        self._slot.enter_context(self._pool.slot(self._cancel))

    def give_slot(self) -> None:
        self._slot.close()

    def welcome(self, user_agent: str, service_workers: bool, proxy_url: str) -> None:
        self._guest = Guest(user_agent, self._cancel, service_workers, proxy_url=proxy_url)

    def open_window(self, cookies: list[Any]) -> None:
        self._guest.cookies = cookies
        self._visit = self._window.enter_context(self._pool.window(self._guest, lambda _request: REFUSED))

    def do(self, command: str, arguments: Sequence[Any], seconds: float) -> Any:
        return self._visit.do(command, *arguments, seconds=seconds)

    def leave_window(self) -> list[Any]:
        self._window.close()
        return self._guest.cookies

    def abandon_window(self) -> None:
        self._window.__exit__(Cancelled, Cancelled(), None)

    def _reply(self, name: str, arguments: Sequence[Any]) -> Any:
        try:
            return getattr(self, name)(*arguments)
        except (BrowserError, Cancelled) as error:
            return error
        except Exception as error:  # such as a lack of threads, which must cost only this page
            return BrowserError(f"The browser could not be used ({error}).")


class _Loan:
    """The borrower's end of a line, for one thread at a time."""

    def __init__(self, line: Connection) -> None:
        self._line = line
        self.guest: Guest | None = None
        self._proxy: Proxy | None = None

    def call(self, name: str, *arguments: Any, cancel: threading.Event | None = None) -> Any:
        try:
            self._line.send((name, arguments))
            while cancel and not self._line.poll(LOOK_SECONDS):
                if cancel.is_set():
                    self._line.send(_CANCEL)
                    break
            reply = self._line.recv()
        except (EOFError, OSError):  # the lender is gone, and this process is about to follow
            raise Cancelled from None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def do(self, command: str, *arguments: Any, seconds: float, cancel: threading.Event) -> Any:
        if cancel.is_set():
            raise Cancelled
        return self.call("do", command, arguments, seconds, cancel=cancel)

    def proxy_for(self, guest: Guest) -> Proxy:
        """Return a proxy that no other guest has had, as the window of an earlier one may still be open."""
        if self._proxy and guest is self.guest:
            return self._proxy
        if self._proxy:
            self._proxy.close()
        self._proxy = None
        try:
            self._proxy = Proxy()
        except OSError as error:  # which must not pass for a fault of the capture's own disk
            raise BrowserError(f"The browser could not be used ({error.strerror or error}).") from error
        self.guest = guest
        self.call("welcome", guest.user_agent, guest.service_workers, self._proxy.url)
        return self._proxy


class BorrowedPool(Pool):
    """Stands for a pool in another process. Captures queue here for a line, and then there for a browser."""

    def __init__(self, lines: Sequence[Connection]) -> None:
        super().__init__(len(lines))
        self.is_crowded_there = False
        self._spare = [_Loan(line) for line in lines]
        self._loans: dict[threading.Event, _Loan] = {}  # by what cancels each

    @property
    def is_crowded(self) -> bool:
        return self.is_crowded_there or super().is_crowded

    @contextmanager
    def slot(self, cancel: threading.Event, *, polls: bool = True) -> Iterator[None]:
        with super().slot(cancel, polls=polls), self._loan(cancel) as loan:
            loan.call("take_slot", cancel=cancel)
            try:
                yield
            finally:
                loan.call("give_slot")

    @contextmanager
    def window(self, guest: Guest, answer: Callable[[Request], Answer]) -> Iterator[Visit]:
        loan = self._loans[guest.cancel]
        proxy = loan.proxy_for(guest)
        loan.call("open_window", guest.cookies, cancel=guest.cancel)
        try:
            with proxy.answering(answer):
                yield Visit(loan, guest.cancel)
        except BaseException:
            loan.call("abandon_window")
            raise
        guest.cookies = loan.call("leave_window", cancel=guest.cancel)

    @contextmanager
    def _loan(self, cancel: threading.Event) -> Iterator[_Loan]:
        """Yield a spare line, if possible the one on which this guest's window is open."""
        with self._lock:
            loan = max(self._spare, key=lambda each: bool(each.guest and each.guest.cancel is cancel))
            self._spare.remove(loan)
            self._loans[cancel] = loan
        try:
            yield loan
        finally:
            with self._lock:
                self._spare.append(self._loans.pop(cancel))
