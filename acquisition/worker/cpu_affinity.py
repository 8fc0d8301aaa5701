"""Keeping a crowd of capture threads on one core.

Python runs one of them at a time anyway, and passing that turn from core to core cost a third of a busy worker's time.
"""

import os
from contextlib import suppress
from pathlib import Path

CROWD = 100


class Cores:
    """For the thread that starts the captures: a new thread may run where its starter may. Only Linux has this."""

    def __init__(self) -> None:
        self._allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
        self._is_crowded = False

    def expect(self, threads: int) -> None:
        if self._allowed and (threads >= CROWD) != self._is_crowded:
            self._is_crowded = not self._is_crowded
            with suppress(OSError):
                os.sched_setaffinity(0, {_present_core()} if self._is_crowded else self._allowed)


def _present_core() -> int:
    """The system chose it, so it is unlikely to be another busy worker's."""
    return int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])
