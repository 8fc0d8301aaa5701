"""Background jobs. The database is the truth, so a message that is lost or repeated does no harm."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from celery import Task, shared_task, signature
from django.db import connection, transaction
from kombu.exceptions import OperationalError

from core.locks import alone

# How long a job may keep one of Celery's threads. Short jobs thus take turns, and need few database connections.
SHORT_JOB_SECONDS = 0.5

log = logging.getLogger(__name__)
schedule: dict[str, dict[str, Any]] = {}  # for Celery beat
stopping = threading.Event()  # set when the worker is told to stop
_awaited: dict[str, threading.Thread] = {}  # the latest thread of each job that `stop_jobs` waits for


def periodic(seconds: int, **options: bool) -> Callable[[Callable[..., None]], Task]:
    """Make a function a `job` that the scheduler also queues every `seconds`."""

    def decorate(function: Callable[..., None]) -> Task:
        name = f"{function.__module__}.{function.__name__}"
        schedule[name] = {"task": name, "schedule": seconds, "options": {"expires": seconds}}
        return job(function, **options)

    return decorate


def job(function: Callable[..., None], *, exclusive: bool = False, delays_stop: bool = True) -> Task:
    """Make a function a Celery task that runs once at a time in each worker, in a thread of its own.

    If it is asked for while it runs, it runs once more afterwards. Called directly, it uses the caller's thread.
    An `exclusive` job is skipped while another process runs it. `stop_jobs` waits for those with `delays_stop`.
    """
    runner = _Runner(function, exclusive, delays_stop)

    @shared_task(name=runner.name, bind=True)
    def task(self: Task, *args: Any) -> None:
        if not runner.request(args):
            return
        if self.request.called_directly:
            runner.run()
        else:
            runner.start()

    return task


def enqueue_on_commit(task: Task | str, *args: Any) -> None:
    """Queue a task once the current transaction has committed. Give its name if importing it would make a cycle."""
    target = signature(task) if isinstance(task, str) else task

    def send() -> None:
        try:
            target.delay(*args)
        except (OperationalError, OSError) as error:
            log.warning("The broker cannot be reached (%s). A periodic job will find the work.", error)

    transaction.on_commit(send)


def repeat(step: Callable[[], bool]) -> None:
    """Call `step` until it returns False or the worker is told to stop."""
    while not stopping.is_set() and step():
        pass


def drain(take: Callable[[], Any], do: Callable[[Any], None]) -> None:
    """Do each piece of work that `take` returns, until it returns None or the worker is told to stop."""
    for work in iter(take, None):
        do(work)
        if stopping.is_set():
            break


def stop_jobs(seconds: float) -> None:
    """Give running jobs some time to end. The leases of those that do not will expire."""
    stopping.set()
    deadline = time.monotonic() + seconds
    for thread in list(_awaited.values()):
        thread.join(max(0, deadline - time.monotonic()))


class _Runner:
    """One job's requests in this process."""

    def __init__(self, function: Callable[..., None], exclusive: bool, delays_stop: bool) -> None:
        self.name = f"{function.__module__}.{function.__name__}"
        self._function = function
        self._exclusive = exclusive
        self._delays_stop = delays_stop
        self._lock = threading.Lock()
        self._requests: list[tuple] = []  # the arguments of each
        self._is_running = False

    def request(self, args: tuple) -> bool:
        """Add a request. Return True if the job is not running, so that the caller must run it."""
        with self._lock:
            if args not in self._requests:
                self._requests.append(args)
            was_idle = not self._is_running
            self._is_running = True
            return was_idle

    def start(self) -> None:
        thread = threading.Thread(target=self._run_in_thread, name=self.name, daemon=True)
        try:
            thread.start()
        except RuntimeError:  # the system has no thread to spare
            self.run()
            return
        if self._delays_stop:
            _awaited[self.name] = thread
        thread.join(SHORT_JOB_SECONDS)

    def run(self) -> None:
        """Serve every request. After an error, the rest wait for the next one."""
        try:
            while (args := self._next_request()) is not None:
                with alone(self.name) if self._exclusive else nullcontext(True) as is_ours:
                    if is_ours:
                        self._function(*args)
        except BaseException:
            self._is_running = False
            raise

    def _next_request(self) -> tuple | None:
        with self._lock:
            self._is_running = bool(self._requests) and not stopping.is_set()
            return self._requests.pop(0) if self._is_running else None

    def _run_in_thread(self) -> None:
        try:
            self.run()
        except Exception:
            log.exception("The job %s failed.", self.name)
        finally:
            connection.close()
