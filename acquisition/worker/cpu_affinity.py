"""Keeping a crowd of capture threads on one core.

Python runs one of them at a time anyway, and switching between cores cost a third of a busy worker's time.
"""

import os
from contextlib import suppress
from pathlib import Path

CROWD = 100


class Cores:
    """Pins the thread that starts captures, whose new threads inherit its cores. Only Linux supports this."""

    def __init__(self) -> None:
        self._allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
        self._is_crowded = False

    def expect(self, threads: int) -> None:
        if self._allowed and (threads >= CROWD) != self._is_crowded:
            self._is_crowded = not self._is_crowded
            with suppress(OSError):
                os.sched_setaffinity(0, {_present_core()} if self._is_crowded else self._allowed)


def _present_core() -> int:
    """Return the core that the system chose for this thread, which is unlikely to be another busy worker's."""
    return int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])
