"""The one thread of a crawl worker that talks to the database: it claims captures, watches them and hands them on."""

import threading
import time

from celery import signature
from django.conf import settings
from django.db import connection

from acquisition import claims
from acquisition.models import Capture
from acquisition.originals import recent_originals
from acquisition.running import Run
from acquisition.workers import surviving_database_faults
from collection.nudges import nudge
from crawler.politeness import LocalGate

TICK_SECONDS = 1.0
REST_SECONDS = 0.1  # lets endings gather, so that a turn's queries serve many captures
CLAIMS_PER_TURN = 200
REPORTS_PER_TURN = 50
STOP_SECONDS = 12

wake = threading.Event()


class Dispatcher:
    """A context manager. Leaving it stops the running captures, and puts them back in the queue."""

    def __init__(self, worker: str) -> None:
        self._worker = worker
        self._gate = LocalGate()
        self._runs: dict[tuple[int, int], Run] = {}  # by capture and attempt; the longest unreported first
        self._renewed = 0.0
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="dispatcher", daemon=True)

    def __enter__(self) -> "Dispatcher":
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        wake.set()
        if self._thread.is_alive():
            self._thread.join()

    def start(self) -> None:
        if not self._thread.ident:  # Celery says "ready" again after it has lost and regained its broker
            self._thread.start()

    def _loop(self) -> None:
        while not self._leaving.wait(REST_SECONDS):
            wake.clear()
            with surviving_database_faults():
                self._hand_on()
                self._heartbeat()
                self._take_work()
            wake.wait(TICK_SECONDS)
        self._wind_down()
        connection.close()

    def _take_work(self) -> None:
        claims.claim(self._worker, max(0, min(settings.CAPTURES_AT_ONCE - len(self._runs), CLAIMS_PER_TURN)))
        held = set(claims.held_by(self._worker).values_list("pk", "attempt"))
        for claim in self._runs.keys() - held:  # another worker took it while this one was stalled
            self._runs.pop(claim).engine.stop()
        if new := [pk for pk, _attempt in held - self._runs.keys()]:
            captures = list(claims.held_by(self._worker).filter(pk__in=new).order_by("pk"))
            originals = recent_originals([capture.site_id for capture in captures])
            for capture in captures:
                run = Run(capture, self._gate, originals.get(capture.site_id, {}), wake.set)
                self._runs[capture.pk, capture.attempt] = run
                run.start()
            wake.set()  # there may be more

    def _heartbeat(self) -> None:
        if not self._runs or time.monotonic() - self._renewed < TICK_SECONDS:
            return
        claims.renew(self._worker)
        for claim in list(self._runs)[:REPORTS_PER_TURN]:
            run = self._runs[claim] = self._runs.pop(claim)
            claims.report(run.capture, run.engine.progress)
        self._renewed = time.monotonic()

    def _hand_on(self) -> None:
        ended = [claim for claim, run in self._runs.items() if run.next_state]
        for claim in ended:
            run = self._runs[claim]
            claims.release(run.capture, run.engine.progress, run.next_state, run.message)
            del self._runs[claim]
        if ended:
            nudge(signature("acquisition.tasks.index_captures"))

    def _wind_down(self) -> None:
        for run in self._runs.values():
            run.engine.stop()
        deadline = time.monotonic() + STOP_SECONDS
        for run in self._runs.values():
            run.join(max(0, deadline - time.monotonic()))
            run.next_state = run.next_state or Capture.State.WAITING
        with surviving_database_faults():
            self._hand_on()
