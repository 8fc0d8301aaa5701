"""The captures of one process take turns at computing.

Python runs one thread at a time, and each of the others that could run wakes 200 times a second to ask for its turn.
With hundreds of them, that took more time than the work. Threads that wait here sleep until they are called.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_WAIT = 4  # seconds that one turn may last; then the next takes over, so that a slow disk or page holds nobody up

_turn = threading.Lock()
_handover = threading.Lock()
_holder: object = None
_taken_at = 0.0


@contextmanager
def computing(*, brief: bool = True) -> Iterator[None]:
    """Take a turn for work that never waits for the network. Work that is not `brief` runs beside the others."""
    ticket = _wait_for_turn() if brief else None
    try:
        yield
    finally:
        if ticket:
            _give_up(ticket)


def _wait_for_turn() -> object:
    """Return the turn's ticket. If the queue sticks, one takes over: all at once would stall each other."""
    global _holder, _taken_at
    while True:
        is_free = _turn.acquire(timeout=MAX_WAIT)
        with _handover:
            if is_free or (_holder and time.monotonic() - _taken_at >= MAX_WAIT):
                _holder = object()
                _taken_at = time.monotonic()
                return _holder


def _give_up(ticket: object) -> None:
    global _holder
    with _handover:
        if _holder is not ticket:
            return
        _holder = None
    _turn.release()
