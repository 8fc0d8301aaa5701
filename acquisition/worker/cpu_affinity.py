"""Keeping a crawl process's crowd of threads on one core.

Python runs one of them at a time anyway, and switching between cores cost a third of a busy process's time.
"""

import os
import threading
from contextlib import suppress

CROWD = 100


def usable_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


class Core:
    """Pins this process's threads to the core of a given number, while they are many. Only Linux supports this."""

    def __init__(self, number: int) -> None:
        self._allowed = usable_cores()
        self._own = self._allowed[number % len(self._allowed)]
        self._is_crowded = False

    def expect(self, threads: int) -> None:
        """Call this before starting a thread, which inherits the cores of its starter."""
        is_crowded = threads >= (CROWD // 2 if self._is_crowded else CROWD)
        if is_crowded == self._is_crowded or not hasattr(os, "sched_setaffinity"):
            return
        self._is_crowded = is_crowded
        # Under SCHED_BATCH a thread that is woken lets its waker go on, which holds Python's lock in any case.
        policy = os.SCHED_BATCH if is_crowded else os.SCHED_OTHER
        for thread in threading.enumerate():
            with suppress(OSError):
                os.sched_setaffinity(thread.native_id or 0, [self._own] if is_crowded else self._allowed)
                os.sched_setscheduler(thread.native_id or 0, policy, os.sched_param(0))
