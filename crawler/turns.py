"""The captures of one process take turns at computing.

Python runs one thread at a time, and each of the others that could run wakes 200 times a second to ask for its turn.
With hundreds of them, that took more time than the work. Threads that wait here sleep until they are called.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

MAX_WAIT = 4  # seconds; then a thread goes ahead regardless, so that one slow disk or page holds nobody up for long

_turn = threading.Lock()


@contextmanager
def computing(*, brief: bool = True) -> Iterator[None]:
    """Around work that never waits for the network. Work that is not `brief` runs beside the others."""
    taken = brief and _turn.acquire(timeout=MAX_WAIT)
    try:
        yield
    finally:
        if taken:
            _turn.release()
