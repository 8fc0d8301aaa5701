"""A crawl worker's processes, which let its captures use every core. They start when wanted, and end when idle."""

import itertools
import logging
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from django.conf import settings

from acquisition.worker.cpu_affinity import usable_cores
from acquisition.worker.crawl_process import Report, Setup
from crawler import rules
from crawler.browser import chromium, pool
from crawler.browser.lending import Lender
from crawler.engine import Outcome, Progress
from crawler.politeness import Gate
from crawler.settings import Rule

OWN_CAPTURES = 2  # that the worker runs itself, so that a small archive needs no more processes
FEW_CAPTURES = 2  # a process gets these before another is started
MAX_PROCESSES = 8
IDLE_SECONDS = 20
SILENT_SECONDS = 45  # after which a process counts as hung, and is killed
RETRY_SECONDS = 60  # after a process could not start
LEAVING_SECONDS = 2

# glibc gives threads heaps and caches of their own. They cost 100 KB a capture, and Python's lock makes them useless.
_LEAN_MEMORY = {"GLIBC_TUNABLES": "glibc.malloc.arena_max=1:glibc.malloc.tcache_count=0"}
_PROGRAM = (
    "from core import json_logs; json_logs.convert_output(); "
    "import sys; from acquisition.worker.crawl_process import main; main(sys.argv[1:])"
)

log = logging.getLogger(__name__)

Result = Outcome | Exception


class ProcessDiedError(Exception):
    """The process that ran a capture has died, perhaps because of it."""


class RemoteEngine:
    """Stands for an `Engine` in a crawl process, where that process's own gate replaces this one's."""

    _numbers = itertools.count()

    def __init__(self, process: "CrawlProcess", *arguments: Any, gate: Gate | None = None, **options: Any) -> None:
        self.progress = Progress()
        self.only_renders = False
        self.is_waiting = False
        self.number = next(self._numbers)
        self._process = process
        self._orders: list[bytes] | None = []  # until it is started
        self._order("start", arguments, options)

    def start(self, end: Callable[[Result], None]) -> None:
        """Begin the capture. Another thread calls `end` with its result."""
        self.end = end
        self._process.take(self, self._orders or [])
        self._orders = None

    def stop(self) -> None:
        self._order("stop")

    def exclude(self, rule: Rule) -> None:
        self._order("exclude", rules.make_rule("exclude", rule["kind"], rule["value"], rule["source"]))

    def _order(self, name: str, *arguments: Any) -> None:
        order = pickle.dumps((name, self.number, *arguments))
        if self._orders is None:
            self._process.send(order)
        else:
            self._orders.append(order)


class CrawlProcess:
    """The worker's side of one process. Threads do the talking, so that one which hangs cannot hold up the worker."""

    def __init__(self, setup: Setup) -> None:
        self.number = setup.number
        self.engines: dict[int, RemoteEngine] = {}
        self.has_spoken = False
        self.is_gone = False
        self.used_at = time.monotonic()
        self._lock = threading.Lock()
        self._orders: SimpleQueue[bytes | None] = SimpleQueue()
        self._browsers: tuple[bool, chromium.Faults] = (False, {})
        ours, theirs = zip(*(multiprocessing.Pipe() for _line in range(1 + chromium.max_browsers())), strict=True)
        descriptors = [line.fileno() for line in theirs]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, *map(str, descriptors)],
            env=_LEAN_MEMORY | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.DEVNULL,
            pass_fds=descriptors,
        )
        for line in theirs:
            line.close()
        self.send(pickle.dumps(setup))
        lenders = [Lender(pool.for_captures(), line).serve for line in ours[1:]]
        for work in (lambda: self._write(ours[0]), lambda: self._read(ours[0]), *lenders):
            threading.Thread(target=work, name="crew", daemon=True).start()

    def take(self, engine: RemoteEngine, orders: list[bytes]) -> None:
        with self._lock:
            if self.is_gone:
                engine.end(Outcome(interrupted=True))
                return
            self.engines[engine.number] = engine
        for order in orders:
            self.send(order)

    def send(self, order: bytes) -> None:
        self._orders.put(order)

    def tell_of_browsers(self) -> None:
        now = (pool.for_captures().is_crowded, chromium.known_faults())
        if now != self._browsers:
            self._browsers = now
            self.send(pickle.dumps(("note_browsers", *now)))

    def dismiss(self) -> None:
        self.send(pickle.dumps(("leave",)))

    def wait(self, seconds: float) -> None:
        """Wait for it to end, and kill it if it does not."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        self._process.kill()
        self._process.wait()

    def _write(self, line: Connection) -> None:
        with suppress(OSError):  # `_read` finds out that it is gone
            for order in iter(self._orders.get, None):
                line.send_bytes(order)

    def _read(self, line: Connection) -> None:
        try:
            with suppress(EOFError, OSError):
                # A second at a time, so that time in which the worker too was suspended counts for little.
                silence = 0
                while silence < SILENT_SECONDS:
                    silence += 1
                    if line.poll(1):
                        silence = 0
                        self._apply(line.recv())
        finally:
            self.wait(LEAVING_SECONDS)
            self._orders.put(None)
            self._bury()

    def _apply(self, report: Report) -> None:
        self.has_spoken = True
        for number, (progress, only_renders, is_waiting) in report.standings.items():
            self.engines[number].progress = Progress(**progress)
            self.engines[number].only_renders = only_renders
            self.engines[number].is_waiting = is_waiting
        for number, result in report.results.items():
            self.used_at = time.monotonic()
            self.engines.pop(number).end(result)

    def _bury(self) -> None:
        """End the captures that it had. They are not to blame if it never got as far as starting them."""
        with self._lock:
            self.is_gone = True
        if self.engines:
            log.warning("A crawl process ended with status %s. Its captures will go on.", self._process.returncode)
        while self.engines:
            self.engines.popitem()[1].end(ProcessDiedError() if self.has_spoken else Outcome(interrupted=True))


class Crew:
    """Finds each capture a process. `gate` holds the arguments with which each of them calls `open_gate`."""

    def __init__(self, gate: tuple[Any, ...]) -> None:
        self._gate = gate
        self._processes: list[CrawlProcess] = []
        self._may_start_at = 0.0

    def process_for(self, running: int) -> CrawlProcess | None:
        """Return the process for one more capture beside those that are `running`, or None for the worker itself."""
        self._forget_the_dead()
        if running - sum(len(process.engines) for process in self._processes) < OWN_CAPTURES:
            return None
        with_room = (process for process in self._processes if len(process.engines) < FEW_CAPTURES)
        chosen = next(with_room, None) or self._start()
        return chosen or min(self._processes, key=lambda process: len(process.engines), default=None)

    def look_after(self) -> None:
        """Forget the processes that are gone, dismiss the idle ones, and keep the others informed."""
        self._forget_the_dead()
        for process in self._processes.copy():
            if process.engines or time.monotonic() - process.used_at < IDLE_SECONDS:
                process.tell_of_browsers()
            else:
                self._processes.remove(process)
                process.dismiss()

    def close(self) -> None:
        for process in self._processes:
            process.dismiss()
        deadline = time.monotonic() + LEAVING_SECONDS
        while self._processes:
            self._processes.pop().wait(max(0, deadline - time.monotonic()))

    def _forget_the_dead(self) -> None:
        for process in [process for process in self._processes if process.is_gone]:
            self._processes.remove(process)
            if not process.has_spoken:
                self._may_start_at = time.monotonic() + RETRY_SECONDS

    def _start(self) -> CrawlProcess | None:
        if len(self._processes) >= min(len(usable_cores()), MAX_PROCESSES) or time.monotonic() < self._may_start_at:
            return None
        taken = {process.number for process in self._processes}
        # Counted from the worker's id, so that two workers on a large machine seldom choose the same cores.
        number = next(number for number in itertools.count(os.getpid()) if number not in taken)
        try:
            process = CrawlProcess(Setup(number, settings.LOGGING, self._gate))
        except OSError as error:
            log.warning("No further crawl process could be started (%s).", error)
            self._may_start_at = time.monotonic() + RETRY_SECONDS
            return None
        process.tell_of_browsers()
        self._processes.append(process)
        return process
