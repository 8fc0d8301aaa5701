"""Running whatever needs the live web: in a few threads of a crawl worker, and never on the `work` queue."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from acquisition.worker.presence import surviving_faults
from appraisal.discovery import explorations
from appraisal.live_checks import archivability_checks, liveness
from appraisal.live_checks.http_client import JobContext
from appraisal.models import Errand, Examination, Exploration, LiveCheck, Source
from appraisal.sources import polling
from crawler.politeness import Gate

LOOK_SECONDS = 1.5
LEASE = timedelta(minutes=2)
RENEW_SECONDS = 30
AFTER_A_FAULT = timedelta(hours=1)

log = logging.getLogger(__name__)


class Lane(NamedTuple):
    """`run` stores its results through `Errand.ours`, with the errand's next `due_at`."""

    model: type[Errand]
    run: Callable[[Any, JobContext], None]
    threads: int
    seconds: float  # for one errand


LANES = [
    Lane(Source, polling.run, 3, 240),
    Lane(Examination, archivability_checks.run, 2, 180),
    Lane(LiveCheck, liveness.run, 6, 420),  # longer than any Crawl-delay
    Lane(Exploration, explorations.run, 1, 36 * 3600),
]


class _Running(NamedTuple):
    thread: threading.Thread
    errand: Errand
    road: JobContext
    deadline: float


def claim(lane: Lane) -> Errand | None:
    for errand in _free(lane).order_by("due_at")[:5]:
        taken = {"lease_until": timezone.now() + LEASE, "attempt": F("attempt") + 1}
        if _free(lane).filter(pk=errand.pk, attempt=errand.attempt).update(**taken):
            errand.attempt += 1
            return errand
    return None


def carry_out(lane: Lane, errand: Errand, road: JobContext) -> None:
    try:
        lane.run(errand, road)
    except Exception:  # one strange site must not stop the lane, nor be tried without pause
        log.exception("%s failed, and will be tried again.", errand)
        errand.ours().update(due_at=timezone.now() + AFTER_A_FAULT)
    errand.ours().update(lease_until=None)


def run_errands(gate: Gate, leaving: threading.Event) -> None:
    """Until the worker leaves."""
    running: list[_Running] = []
    ended, renewed = threading.Event(), time.monotonic()

    def work(lane: Lane, errand: Errand, road: JobContext) -> None:
        with surviving_faults():
            carry_out(lane, errand, road)
        connection.close()
        ended.set()

    while not leaving.is_set():
        running = [one for one in running if one.thread.is_alive()]
        with surviving_faults():
            for lane in LANES:
                busy = sum(isinstance(one.errand, lane.model) for one in running)
                while (busy := busy + 1) <= lane.threads and (errand := claim(lane)):
                    road = JobContext(gate, threading.Event(), leaving)
                    thread = threading.Thread(target=work, args=[lane, errand, road], name="errand", daemon=True)
                    thread.start()
                    running.append(_Running(thread, errand, road, time.monotonic() + lane.seconds))
            if time.monotonic() - renewed > RENEW_SECONDS:
                renewed = time.monotonic()
                for one in running:
                    one.errand.ours().exclude(lease_until=None).update(lease_until=timezone.now() + LEASE)
        for one in running:
            if time.monotonic() > one.deadline:
                one.road.cancel.set()
        leaving.wait(0.1 if ended.is_set() else LOOK_SECONDS / 3 if running else LOOK_SECONDS)
        ended.clear()
    for one in running:
        one.road.cancel.set()
    for one in running:
        one.thread.join()
    connection.close()


def _free(lane: Lane) -> QuerySet[Errand]:
    now = timezone.now()
    return lane.model._default_manager.filter(Q(lease_until=None) | Q(lease_until__lt=now), due_at__lte=now)
