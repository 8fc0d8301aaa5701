"""The one thread of a crawl worker that talks to the database: it claims captures, watches them and hands them on."""

import fcntl
import logging
import threading
import time
from collections import deque
from contextlib import ExitStack, closing

from django.conf import settings
from django.db import Error, connection
from django.db.models import Q

from acquisition.captures.blockers import blocked
from acquisition.captures.sign_ins import mark_if_signing_in
from acquisition.models import Capture, Worker
from acquisition.patches.runner import PatchRuns
from acquisition.repairs.memory import remembered_for
from acquisition.signals import crawl_worker_started
from acquisition.worker import claims, disk_space, proxy_waits
from acquisition.worker.capture_thread import Run, fault_message
from acquisition.worker.crew import Crew
from acquisition.worker.dedup import recent_copies, recent_originals, sites_with_originals
from acquisition.worker.gates import open_gate
from acquisition.worker.lessons import lessons_for
from acquisition.worker.presence import CRAWL, live_workers, surviving_faults
from acquisition.worker.rush import Rush
from collection.sites.credentials import credentials_for
from core.jobs import enqueue_on_commit
from crawler.engine import Progress
from crawler.politeness import Gate, LocalGate
from crawler.shortages import raise_if_shortage

TICK_SECONDS = 1.0
REST_SECONDS = 0.2  # lets endings gather, so that a turn's queries serve many captures
LONG_REST_SECONDS = 0.5  # for many captures, since each turn reads a row for each
MANY_CAPTURES = 600
RENEW_SECONDS = 5
GATHER_SECONDS = 2  # between calls to the indexer, to which a batch costs little more than one capture
STARTING_SECONDS = 2  # of each turn, at most: reading a large site's originals must not hold up the heartbeat
REPORTS_PER_TICK = 50
RATE_TICKS = 10
STOP_SECONDS = 12
LIVE_JOBS_STOP_SECONDS = 4

log = logging.getLogger(__name__)
wake = threading.Event()

Claim = tuple[int, int]  # a capture and an attempt


class Dispatcher:
    """A context manager. Leaving it stops the running captures, and puts them back in the queue."""

    def __init__(self, worker: str) -> None:
        self._worker = worker
        self._open = ExitStack()
        self._gate: Gate = LocalGate()
        self._runs: dict[Claim, Run] = {}  # the longest unreported first
        self._patches = PatchRuns()
        self._meter = _Meter()
        self._crew = Crew((settings.REDIS_URL, settings.DATA_DIR))
        self._rush = Rush()
        self._ticked = self._renewed = self._indexed = 0.0
        self._to_index = False
        self._leaving = threading.Event()
        self._live_jobs = threading.Thread(target=self._run_live_jobs, name="live-jobs", daemon=True)
        self._thread = threading.Thread(target=self._loop, name="dispatcher", daemon=True)

    def __enter__(self) -> "Dispatcher":
        self._gate = self._open.enter_context(open_gate(settings.REDIS_URL, settings.DATA_DIR))
        self._open.enter_context(closing(self._crew))
        if not settings.REDIS_URL:
            self._lock = self._open.enter_context((settings.DATA_DIR / "crawl.lock").open("w"))
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        wake.set()
        with self._open:
            if self._thread.is_alive():
                self._thread.join()
            self._wind_down()
            if self._live_jobs.is_alive():
                self._live_jobs.join(LIVE_JOBS_STOP_SECONDS)

    def start(self) -> None:
        if not self._thread.ident:  # Celery says "ready" again after it has lost and regained its broker
            self._thread.start()

    def turn(self) -> None:
        """Run each step once. An error in one step does not prevent the others."""
        for step in (self._renew, self._hand_on, self._tick, self._take_work, self._patch):
            with surviving_faults():
                step()

    def _loop(self) -> None:
        while not self._leaving.is_set():
            wake.clear()
            self.turn()
            with surviving_faults():
                if not self._live_jobs.ident and self._may_crawl():
                    self._live_jobs.start()
            rest = LONG_REST_SECONDS if len(self._runs) >= MANY_CAPTURES else REST_SECONDS
            self._leaving.wait(rest)
            wake.wait(TICK_SECONDS - rest)
        connection.close()

    def _run_live_jobs(self) -> None:
        crawl_worker_started.send(Dispatcher, gate=self._gate, leaving=self._leaving)

    def _renew(self) -> None:
        if self._runs and time.monotonic() - self._renewed >= RENEW_SECONDS:
            claims.renew(self._worker)
            self._renewed = time.monotonic()

    def _hand_on(self) -> None:
        ended = [claim for claim, run in self._runs.items() if run.has_ended]
        for claim in ended:
            self._runs[claim].hand_on()
            self._meter.forget(claim, self._runs.pop(claim))
        self._to_index |= bool(ended)
        if self._to_index and (not self._runs or time.monotonic() - self._indexed >= GATHER_SECONDS):
            self._to_index = False
            self._indexed = time.monotonic()
            _wake_indexer()

    def _tick(self) -> None:
        if time.monotonic() - self._ticked < TICK_SECONDS:
            return
        self._ticked = time.monotonic()
        orders = claims.held_by(self._worker).exclude(Q(halt="") & Q(added_rules=[]))
        for pk, attempt, halt, added_rules in orders.values_list("pk", "attempt", "halt", "added_rules"):
            if run := self._runs.get((pk, attempt)):
                run.follow(halt, added_rules)
        for claim in list(self._runs)[:REPORTS_PER_TICK]:
            run = self._runs[claim] = self._runs.pop(claim)
            claims.report(run.capture, run.engine.progress)
        rates = self._meter.changed_rates(self._runs)
        if rates is not None:
            Worker.objects.filter(name=self._worker).update(urls_per_second=rates[0], bytes_per_second=rates[1])
        if claims.take_back_lapsed():
            _wake_indexer()
        if not disk_space.has_room():
            claims.halt_for_room(Capture.objects.filter(worker__in=("", self._worker)), disk_space.no_room_message())
        elif Capture.objects.filter(state=Capture.State.PAUSED, halt=Capture.Halt.DISK).exists():
            claims.resume_for_room()

    def _take_work(self) -> None:
        held = self._held()
        for claim in self._runs.keys() - held:  # it was taken back while this worker was stalled
            self._runs[claim].engine.stop()
            self._meter.forget(claim, self._runs.pop(claim))
        if not held - self._runs.keys() and self._may_crawl() and disk_space.has_room():
            among = live_workers().filter(queue=CRAWL).count() if settings.REDIS_URL else 1
            rendering = [pk for (pk, _attempt), run in self._runs.items() if run.engine.only_renders]
            awaiting_hosts = [pk for (pk, _attempt), run in self._runs.items() if run.engine.is_waiting]
            if taken := claims.claim(self._worker, max(among, 1), rendering, awaiting_hosts):
                held = self._held()
            if taken == claims.CLAIMS_PER_TURN:
                wake.set()  # there may be more
        self._rush.note(len(held) - sum(run.engine.only_renders for run in self._runs.values()))
        self._crew.look_after()
        if new := [pk for pk, _attempt in held - self._runs.keys()]:
            self._start(list(claims.held_by(self._worker).filter(pk__in=new).order_by("priority", "pk")))

    def _patch(self) -> None:
        self._patches.turn(self._gate, self._may_crawl)
        if self._patches.is_repairing:
            wake.set()

    def _held(self) -> set[Claim]:
        return set(claims.held_by(self._worker).values_list("pk", "attempt"))

    def _may_crawl(self) -> bool:
        """Return whether this worker may crawl. Without Redis, one uses the whole machine and others stand by."""
        if not settings.REDIS_URL:
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    def _start(self, captures: list[Capture]) -> None:
        deadline = time.monotonic() + STARTING_SECONDS
        sites = [capture.site_id for capture in captures]
        forbidden = blocked(sites)
        captured_before = sites_with_originals(sites)
        passwords = credentials_for(sites)
        lessons = lessons_for(captured_before) if captured_before else {}
        remembered = remembered_for(sites)
        for capture in captures:
            if capture.site_id in forbidden:  # since the capture was asked for
                claims.hand_to_indexer(capture, Progress(), forbidden[capture.site_id], Capture.Halt.STOP)
                _wake_indexer()
                continue
            try:
                mark_if_signing_in(capture, passwords.get(capture.site_id))
                of_site: dict[str, object] = {"credentials": passwords.get(capture.site_id)}
                of_site["lessons"] = lessons.get(capture.site_id)
                of_site["remembered"] = remembered.get(capture.site_id, ())
                if settings.NETWORK_GUARD.proxy:
                    of_site["awaits_proxy"] = proxy_waits.is_patient(capture)
                if capture.site_id in captured_before:
                    of_site |= {"originals": recent_originals(capture), "earlier": recent_copies(capture)}
                process = self._crew.process_for(len(self._runs))
                run = Run(capture, wake.set, process, gate=self._gate, **of_site)
                run.follow(capture.halt, capture.added_rules)
            except Error:
                raise  # the database's trouble, not the capture's
            except Exception as error:
                raise_if_shortage(error)  # the next turn tries again
                log.exception("%s could not be started", capture)
                claims.hand_to_indexer(capture, Progress(), fault_message(error))
                _wake_indexer()
                continue
            run.start()  # if the system has no thread to spare, the next turn tries again
            self._runs[capture.pk, capture.attempt] = run
            if time.monotonic() > deadline:
                wake.set()
                break

    def _wind_down(self) -> None:
        for run in self._runs.values():
            run.engine.stop()
        deadline = time.monotonic() + STOP_SECONDS
        with surviving_faults():
            self._patches.wind_down()
            for run in self._runs.values():
                run.join(max(0, deadline - time.monotonic()))
                run.hand_on()
            for capture in claims.held_by(self._worker):  # claimed, but not started
                claims.put_down(capture, Progress(queued=capture.queued_count))


class _Meter:
    """How fast a worker's captures have been fetching over the last few seconds."""

    def __init__(self) -> None:
        self._counted: dict[Claim, tuple[int, int]] = {}
        self._urls = self._bytes = 0
        self._readings: deque[tuple[float, int, int]] = deque(maxlen=RATE_TICKS)
        self._rates = (0.0, 0.0)

    def forget(self, claim: Claim, run: Run) -> None:
        self._count(claim, run)
        del self._counted[claim]

    def changed_rates(self, runs: dict[Claim, Run]) -> tuple[float, float] | None:
        """Return the URLs and bytes per second, or None if they have not changed."""
        for claim, run in runs.items():
            self._count(claim, run)
        self._readings.append((time.monotonic(), self._urls, self._bytes))
        began, urls, size = self._readings[0]
        seconds = max(time.monotonic() - began, TICK_SECONDS)
        earlier, self._rates = self._rates, ((self._urls - urls) / seconds, (self._bytes - size) / seconds)
        return self._rates if self._rates != earlier else None

    def _count(self, claim: Claim, run: Run) -> None:
        before = self._counted.get(claim, (run.capture.url_count, run.capture.byte_count))
        progress = run.engine.progress
        now = self._counted[claim] = (max(progress.urls, before[0]), max(progress.bytes, before[1]))
        self._urls += now[0] - before[0]
        self._bytes += now[1] - before[1]


def _wake_indexer() -> None:
    enqueue_on_commit("acquisition.tasks.index_captures")
