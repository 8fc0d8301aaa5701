"""A limit on the work that a piece of code may ask of the database."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from django.db import DEFAULT_DB_ALIAS, OperationalError, connections

SHARED_FACTOR = 4  # shared work may take so many times the limit, on top of it

_SQLITE_STEPS = 1_000_000  # between two looks at the clock: about 20 ms
_READS = ("SELECT", "(SELECT", "WITH", "SET LOCAL")

_running: ContextVar["_Clock | None"] = ContextVar("clock", default=None)


class TooSlowError(Exception):
    """The time is used up, and the statement that was running has been cancelled."""


@contextmanager
def time_limit(seconds: float, is_called_off: Callable[[], bool] = lambda: False) -> Iterator[None]:
    """Raise TooSlowError from a read that would take this thread past the limit, or once it is called off.

    What counts, from the first read on, is this thread's CPU time and its waits for PostgreSQL. So a wait for
    a store, or for SQLite's write lock, uses none of it. Limits cannot be nested.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    clock = _Clock(seconds, is_called_off)
    token = _running.set(clock)
    try:
        with connection.execute_wrapper(clock.execute):
            yield
    except OperationalError as error:
        if clock.is_up():
            raise TooSlowError from error
        raise
    finally:
        _running.reset(token)
        if connection.vendor == "sqlite" and connection.connection:
            connection.connection.set_progress_handler(None, 0)


def shared_work() -> AbstractContextManager[None]:
    """Count work whose result later requests share against an allowance of its own, and only then against the limit.

    Hold a lock meanwhile, so that one thread does it for all. It cannot be nested.
    """
    clock = _running.get()
    return clock.sharing() if clock else nullcontext()


class _Clock:
    def __init__(self, seconds: float, is_called_off: Callable[[], bool]) -> None:
        self._is_called_off = is_called_off
        self._seconds = seconds
        self._began: float | None = None
        self._waited = 0.0
        self._shared = 0.0
        self._is_sharing = False

    def spent(self) -> float:
        worked = 0 if self._began is None else time.thread_time() - self._began
        return worked + self._waited

    def left(self) -> float:
        allowance = SHARED_FACTOR * self._seconds
        extra = allowance if self._is_sharing else min(self._shared, allowance)
        return self._seconds + extra - self.spent()

    @contextmanager
    def sharing(self) -> Iterator[None]:
        before = self.spent()
        self._is_sharing = True
        try:
            yield
        finally:
            self._is_sharing = False
            self._shared += self.spent() - before

    def is_up(self) -> bool:
        return self.left() <= 0 or self._is_called_off()

    def execute(self, run: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
        if not sql.lstrip().startswith(_READS):
            return run(sql, params, many, context)
        if self._began is None:
            self._began = time.thread_time()
        if self.is_up():
            raise TooSlowError
        connection = context["connection"]
        if connection.vendor == "sqlite":
            connection.connection.set_progress_handler(self.is_up, _SQLITE_STEPS)
            return run(sql, params, many, context)
        # The two statements make one transaction, with which LOCAL ends. In a longer one it would outlast the limit.
        if not (connection.in_atomic_block or context["cursor"].name):
            sql = f"SET LOCAL statement_timeout = {int(self.left() * 1000) + 1}; {sql}"
        began = time.monotonic()
        try:
            return run(sql, params, many, context)
        finally:
            self._waited += time.monotonic() - began
