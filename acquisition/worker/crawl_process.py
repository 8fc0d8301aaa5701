"""A crawl process: it runs engines for a crawl worker, on another core. It loads no Django, and so is small and quick.

The worker sends orders, each the name of a method of `_Engines` with its arguments, and gets a `Report` twice a second.
"""

import gc
import logging.config
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from acquisition.worker.cpu_affinity import Core
from acquisition.worker.gates import open_gate
from crawler.browser import chromium, pool
from crawler.browser.lending import BorrowedPool
from crawler.engine import Engine, Outcome
from crawler.politeness import Gate
from crawler.settings import Rule, Settings
from crawler.shortages import is_full_disk, is_shortage

REPORT_SECONDS = 0.5
GATHER_SECONDS = 0.05  # between reports of endings
STOP_SECONDS = 11

log = logging.getLogger(__name__)


class Setup(NamedTuple):
    """The worker's first message."""

    number: int  # of the core that suits this process
    logging: dict[str, Any]
    gate: tuple[Any, ...]  # the arguments of `open_gate`


class Report(NamedTuple):
    """What has changed since the last report, by the engine's number."""

    standings: dict[int, tuple[dict[str, Any], bool, bool]]  # its `progress`, `only_renders` and `is_waiting`
    results: dict[int, Outcome | Exception]


class _Engines:
    def __init__(self, line: Connection, browsers: BorrowedPool, core: Core, gate: Gate) -> None:
        self._line = line
        self._browsers = browsers
        self._core = core
        self._gate = gate
        self._running: dict[int, Engine] = {}
        self._told: dict[int, tuple[dict[str, Any], bool, bool]] = {}
        self._results: dict[int, Outcome | Exception] = {}
        self._news = threading.Event()
        self._is_leaving = False

    def start(self, number: int, arguments: tuple[Settings, Path, str], options: dict[str, Any]) -> None:
        name = arguments[-1]
        try:
            self._running[number] = Engine(*arguments, **options, gate=self._gate)
            threading.Thread(target=self._run, args=[number, name], daemon=True).start()
        except Exception as error:
            self._fail(number, name, error)

    def stop(self, number: int) -> None:
        if engine := self._running.get(number):
            engine.stop()

    def exclude(self, number: int, rule: Rule) -> None:
        if engine := self._running.get(number):
            engine.exclude(rule)

    def note_browsers(self, is_crowded: bool, faults: chromium.Faults) -> None:
        self._browsers.is_crowded_there = is_crowded
        chromium.adopt_faults(faults)

    def leave(self) -> None:
        sys.exit()

    def obey(self) -> None:
        """Carry out orders until told to leave, or the worker dies. Then stop the engines, and wait for them."""
        reporter = threading.Thread(target=self._keep_reporting, name="reporter", daemon=True)
        reporter.start()
        try:
            with suppress(EOFError, OSError):
                while True:
                    name, *arguments = self._line.recv()
                    getattr(self, name)(*arguments)
        finally:
            for number in list(self._running):
                self.stop(number)
            self._is_leaving = True
            self._news.set()
            reporter.join(STOP_SECONDS)

    def _run(self, number: int, name: str) -> None:
        try:
            self._end(number, self._running[number].run())
        except Exception as error:  # whatever it was, the other captures go on
            self._fail(number, name, error)

    def _fail(self, number: int, name: str, error: Exception) -> None:
        if not is_full_disk(error) and not is_shortage(error):
            log.error("The capture %s broke off", name, exc_info=error)
        self._end(number, _portable(error))

    def _end(self, number: int, result: Outcome | Exception) -> None:
        self._results[number] = result
        self._news.set()

    def _keep_reporting(self) -> None:
        while self._running or self._results or not self._is_leaving:
            self._news.clear()
            self._core.expect(len(self._running))
            report = self._report()
            with suppress(OSError):  # `obey` finds out that the worker is gone
                self._line.send(report)
            time.sleep(GATHER_SECONDS)
            self._news.wait(REPORT_SECONDS)

    def _report(self) -> Report:
        results = {number: self._results.pop(number) for number in list(self._results)}
        before = self._told
        self._told = {
            number: (vars(engine.progress).copy(), engine.only_renders, engine.is_waiting)
            for number, engine in self._running.copy().items()
        }
        for number in results:
            self._running.pop(number, None)
        return Report({number: now for number, now in self._told.items() if now != before.get(number)}, results)


def _portable(error: Exception) -> Exception:
    """Return the error, or a stand-in if it would not survive the way to the worker."""
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(str(error))


def main(descriptors: list[str]) -> None:
    """Serve the worker at the first descriptor, and borrow its browsers over the others."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    line, *browser_lines = (Connection(int(descriptor)) for descriptor in descriptors)
    try:
        setup: Setup = line.recv()
    except EOFError:  # the worker has died
        return
    logging.config.dictConfig(setup.logging)
    browsers = BorrowedPool(browser_lines)
    pool.use_for_captures(browsers)
    gc.freeze()
    gc.set_threshold(20_000)  # a collection stops every thread
    with open_gate(*setup.gate) as gate:
        _Engines(line, browsers, Core(setup.number), gate).obey()
