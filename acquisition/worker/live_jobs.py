"""How an app above fetches from the live web beside the captures: in a crawl worker, taking turns at its gate."""

import threading
import time
from collections.abc import Callable

from crawler.politeness import Gate

Runner = Callable[[Gate, threading.Event], None]

_RUNNERS: list[Runner] = []


def register(runner: Runner) -> Runner:
    """`runner` gets a thread in each crawl worker, and returns soon after the event is set."""
    if runner not in _RUNNERS:
        _RUNNERS.append(runner)
    return runner


class LiveJobs:
    """The runners of one crawl worker."""

    def __init__(self, leaving: threading.Event) -> None:
        self._leaving = leaving
        self._threads: list[threading.Thread] = []

    def start(self, gate: Gate) -> None:
        """Does nothing the second time."""
        for runner in _RUNNERS[len(self._threads) :]:
            self._threads.append(threading.Thread(target=runner, args=[gate, self._leaving], daemon=True))
            self._threads[-1].start()

    def wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
