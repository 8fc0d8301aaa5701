"""Telling a worker that there is work. The database is the truth, so a message that is lost does no harm."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from django.db import transaction
from kombu.exceptions import OperationalError

log = logging.getLogger(__name__)


def enqueue_on_commit(task: Any, *args: Any) -> None:
    """Queue a Celery task once the current transaction has committed."""

    def send() -> None:
        try:
            task.delay(*args)
        except (OperationalError, OSError) as error:
            log.warning("The broker cannot be reached (%s). A sweep will find the work.", error)

    transaction.on_commit(send)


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
