"""Running whatever needs the live web: in a few threads of a crawl worker, and never on the `work` queue."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.worker.presence import surviving_faults
from appraisal.discovery import explorations
from appraisal.live_checks import archivability_checks, liveness
from appraisal.live_checks.http_client import JobContext
from appraisal.models import Errand, Examination, Exploration, LiveCheck, Source
from appraisal.sources import polling
from core.leases import Lease, LeaseLostError, RetryPolicy
from crawler.politeness import Gate

LOOK_SECONDS = 1.5
LEASE = Lease(timedelta(minutes=2))
RENEW_SECONDS = 30
RETRY = RetryPolicy(max_tries=5, first_pause=timedelta(hours=1))
REST = timedelta(days=1)  # for a job that recurs, once its tries are used up

log = logging.getLogger(__name__)


class Lane(NamedTuple):
    """One kind of job. `run` stores its results, with the next `due_at`, through the job's `ours`."""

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
        if LEASE.claim_attempt(_free(lane), errand, tries=errand.tries + 1):
            return errand
    return None


def carry_out(lane: Lane, errand: Errand, road: JobContext) -> None:
    if not RETRY.allows(errand.tries):
        _give_up(errand)
        return
    try:
        lane.run(errand, road)
    except Exception:  # one strange site must not stop the lane, nor be tried without pause
        log.exception("%s failed.", errand)
        LEASE.release(errand.ours(), due_at=timezone.now() + RETRY.pause_after(errand.tries))
    else:
        LEASE.release(errand.ours(), tries=0)


def run_errands(gate: Gate, leaving: threading.Event) -> None:
    """Start and watch the jobs that are due, until the worker leaves."""
    running: list[_Running] = []
    ended = threading.Event()
    renewed = time.monotonic()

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
                for _thread in range(lane.threads - busy):
                    errand = claim(lane)
                    if not errand:
                        break
                    road = JobContext(gate, threading.Event(), leaving)
                    thread = threading.Thread(target=work, args=[lane, errand, road], name="errand", daemon=True)
                    thread.start()
                    running.append(_Running(thread, errand, road, time.monotonic() + lane.seconds))
            if time.monotonic() - renewed > RENEW_SECONDS:
                renewed = time.monotonic()
                for one in running:
                    with suppress(LeaseLostError):
                        LEASE.renew(one.errand.ours().exclude(lease_until=None))
        for one in running:
            if time.monotonic() > one.deadline:
                one.road.cancel.set()
        pause = LOOK_SECONDS / 3 if running else LOOK_SECONDS
        leaving.wait(0.1 if ended.is_set() else pause)
        ended.clear()
    for one in running:
        one.road.cancel.set()
    for one in running:
        one.thread.join()
    connection.close()


def _free(lane: Lane) -> QuerySet[Errand]:
    return LEASE.free(lane.model._default_manager.filter(due_at__lte=timezone.now()))


def _give_up(errand: Errand) -> None:
    """End a job that has used up its tries. A feed or a live check must not stop unseen, so it only rests."""
    message = _("It failed every time it was tried. The server's log has the details.")
    if isinstance(errand, Exploration):
        LEASE.release(errand.ours(), tries=0, due_at=None, state=Exploration.State.FAILED, message=message)
    elif isinstance(errand, Examination):
        LEASE.release(errand.ours(), tries=0, due_at=None, examined_at=timezone.now(), problem=message)
    else:
        LEASE.release(errand.ours(), tries=0, due_at=timezone.now() + REST)
