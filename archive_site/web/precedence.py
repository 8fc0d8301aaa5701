"""Letting pages go ahead of long bodies. Python runs one thread of a process at a time, so they compete."""

import ctypes
import mmap
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

REST_PER_SECOND = 4  # so that bodies get a fifth of the process while it is making pages
LONGEST_REST = 1.0
RECENT_SECONDS = 2

# The web server's processes share it, since this module is loaded before they are forked.
_last_page_at = ctypes.c_double.from_buffer(mmap.mmap(-1, ctypes.sizeof(ctypes.c_double)))


def note_page() -> None:
    _last_page_at.value = time.monotonic()


def are_pages_in_demand() -> bool:
    """Return whether any of the web server's processes has just made a page."""
    return time.monotonic() - _last_page_at.value < RECENT_SECONDS


class Precedence:
    def __init__(self) -> None:
        self._pages = 0
        self._rest_owed = 0.0
        self._changed = threading.Condition()
        self._queue = threading.Lock()

    @contextmanager
    def page(self) -> Iterator[None]:
        """Count a page as being made while the block runs."""
        with self._changed:
            self._pages += 1
        try:
            yield
        finally:
            with self._changed:
                self._pages -= 1
                if not self._pages:
                    self._changed.notify()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Run a step of a body, once no page is being made or bodies have rested for their earlier steps."""
        with self._queue, self._changed:
            rest = min(self._rest_owed, LONGEST_REST)
            self._rest_owed = 0
            self._changed.wait_for(lambda: not self._pages, rest)
        began = time.thread_time()
        try:
            yield
        finally:
            with self._changed:
                self._rest_owed += (time.thread_time() - began) * REST_PER_SECOND
