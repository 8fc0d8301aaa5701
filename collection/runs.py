"""Background work that takes all that waits, so that many nudges need only one run."""

import threading
import time
from collections.abc import Callable


class Runs:
    """One run at a time in a process, since more threads would only wait for each other's writes."""

    def __init__(self) -> None:
        self._running, self._asked = threading.Lock(), threading.Event()
        self._began = float("-inf")

    def run(self, step: Callable[[], bool], spacing: float = 0) -> None:
        """Call `step` while it says that there is more. If another thread is at it, leave it to that one.

        A run waits until `spacing` seconds after the last began, so that what comes one by one goes together.
        """
        self._asked.set()
        while self._asked.is_set() and self._running.acquire(blocking=False):
            try:
                time.sleep(max(0, self._began + spacing - time.monotonic()))
                self._asked.clear()
                self._began = time.monotonic()
                while not self._asked.is_set() and step():
                    pass
            finally:
                self._running.release()
