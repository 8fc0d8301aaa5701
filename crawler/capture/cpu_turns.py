"""The captures of one process take turns at computing.

Python runs one thread at a time, and each of the others that could run wakes 200 times a second to ask for its turn.
With hundreds of them, that took more time than the work. Threads that wait here sleep until they are called.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MAX_WAIT = 4  # seconds that one turn may last; then the others go ahead, so that a slow disk or page holds nobody up

_turn = threading.Lock()
_taken_at = 0.0


@contextmanager
def computing(*, brief: bool = True) -> Iterator[None]:
    """Take a turn for work that never waits for the network. Work that is not `brief` runs beside the others."""
    taken = brief and _wait_for_turn()
    try:
        yield
    finally:
        if taken:
            _turn.release()


def _wait_for_turn() -> bool:
    """Wait while the queue moves, since threads that all left it would slow each other. Return False if it sticks."""
    global _taken_at
    while not _turn.acquire(timeout=MAX_WAIT):
        if time.monotonic() - _taken_at >= MAX_WAIT:
            return False
    _taken_at = time.monotonic()
    return True
