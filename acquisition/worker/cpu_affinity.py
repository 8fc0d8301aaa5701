"""Keeping a crawl process's crowd of threads on one core.

Python runs one of them at a time anyway, and switching between cores cost a third of a busy process's time.
"""

import os
import sys
import threading
from contextlib import suppress

CROWD = 100
# Each thread that waits for Python's lock wakes this often to ask for it. At the usual 5 ms, a crowd on a busy machine
# can spend all its time on that. A thread gives the lock up at each read or write in any case.
CROWD_SWITCH_SECONDS = 0.1


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


class Core:
    """Pins this process's threads to the core of a given number, while they are many. Only Linux can pin."""

    def __init__(self, number: int) -> None:
        self._allowed = usable_cores()
        self._own = self._allowed[number % len(self._allowed)]
        self._usual_switch = sys.getswitchinterval()
        self._is_crowded = False

    def expect(self, threads: int) -> None:
        """Adapt to this number of threads. A later thread inherits the cores of the one that starts it."""
        is_crowded = threads >= (CROWD // 2 if self._is_crowded else CROWD)
        if is_crowded == self._is_crowded:
            return
        self._is_crowded = is_crowded
        sys.setswitchinterval(CROWD_SWITCH_SECONDS if is_crowded else self._usual_switch)
        for thread in threading.enumerate() if hasattr(os, "sched_setaffinity") else ():
            with suppress(OSError):
                os.sched_setaffinity(thread.native_id or 0, [self._own] if is_crowded else self._allowed)
