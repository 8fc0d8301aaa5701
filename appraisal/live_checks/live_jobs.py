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
from appraisal.live_checks import archivability, liveness, sign_in_trials
from appraisal.live_checks.http_client import JobContext
from appraisal.models import Examination, Exploration, LiveCheck, LiveJob, SignInTrial, Source
from appraisal.sources import polling
from core.leases import Lease, LeaseLostError, RetryPolicy
from crawler.politeness import Gate
from crawler.shortages import ProxyDownError

LOOK_SECONDS = 1.5
LEASE = Lease(timedelta(minutes=2))
RENEW_SECONDS = 30
RETRY = RetryPolicy(max_tries=5, first_pause=timedelta(hours=1))
REST = timedelta(days=1)  # for a job that recurs, once its tries are used up
PROXY_PAUSE = timedelta(minutes=5)

log = logging.getLogger(__name__)


class Lane(NamedTuple):
    """One kind of job. `run` stores its results, with the next `due_at`, through the job's `ours`."""

    model: type[LiveJob]
    run: Callable[[Any, JobContext], None]
    threads: int
    seconds: float  # for one job


LANES = [
    Lane(Source, polling.run, 3, 240),
    Lane(Examination, archivability.run, 2, 180),
    Lane(LiveCheck, liveness.run, 6, 420),  # longer than any Crawl-delay
    Lane(SignInTrial, sign_in_trials.run, 2, 300),
    Lane(Exploration, explorations.run, 1, 36 * 3600),
]


class _Running(NamedTuple):
    thread: threading.Thread
    job: LiveJob
    context: JobContext
    deadline: float


def claim(lane: Lane) -> LiveJob | None:
    for job in _free(lane).order_by("due_at")[:5]:
        if LEASE.claim_attempt(_free(lane), job, tries=job.tries + 1):
            return job
    return None


def carry_out(lane: Lane, job: LiveJob, context: JobContext) -> None:
    if not RETRY.allows(job.tries):
        _give_up(job, _("It failed every time it was tried. The server's log has the details."), REST)
        return
    try:
        lane.run(job, context)
    except ProxyDownError as error:
        _give_up(job, str(error), PROXY_PAUSE)
    except Exception:  # one strange site must not stop the lane, nor be tried without pause
        log.exception("%s failed.", job)
        LEASE.release(job.ours(), due_at=timezone.now() + RETRY.pause_after(job.tries))
    else:
        LEASE.release(job.ours(), tries=0)


def run_due_jobs(gate: Gate, leaving: threading.Event) -> None:
    """Start and watch the jobs that are due, until the worker leaves."""
    running: list[_Running] = []
    ended = threading.Event()
    renewed = time.monotonic()

    def work(lane: Lane, job: LiveJob, context: JobContext) -> None:
        with surviving_faults():
            carry_out(lane, job, context)
        connection.close()
        ended.set()

    while not leaving.is_set():
        running = [one for one in running if one.thread.is_alive()]
        with surviving_faults():
            for lane in LANES:
                busy = sum(isinstance(one.job, lane.model) for one in running)
                for _thread in range(lane.threads - busy):
                    job = claim(lane)
                    if not job:
                        break
                    context = JobContext(gate, threading.Event(), leaving)
                    thread = threading.Thread(target=work, args=[lane, job, context], name="live-job", daemon=True)
                    thread.start()
                    running.append(_Running(thread, job, context, time.monotonic() + lane.seconds))
            if time.monotonic() - renewed > RENEW_SECONDS:
                renewed = time.monotonic()
                for one in running:
                    with suppress(LeaseLostError):
                        LEASE.renew(one.job.ours().exclude(lease_until=None))
        for one in running:
            if time.monotonic() > one.deadline:
                one.context.cancel.set()
        pause = LOOK_SECONDS / 3 if running else LOOK_SECONDS
        leaving.wait(0.1 if ended.is_set() else pause)
        ended.clear()
    for one in running:
        one.context.cancel.set()
    for one in running:
        one.thread.join()
    connection.close()


def _free(lane: Lane) -> QuerySet[LiveJob]:
    return LEASE.free(lane.model._default_manager.filter(due_at__lte=timezone.now()))


def _give_up(job: LiveJob, message: str, rest: timedelta) -> None:
    """End a job that cannot be done. A feed or a live check must not stop unseen, so it only rests."""
    if isinstance(job, Exploration):
        LEASE.release(job.ours(), tries=0, due_at=None, state=Exploration.State.FAILED, message=message)
    elif isinstance(job, SignInTrial):
        LEASE.release(job.ours(), tries=0, due_at=None, tried_at=timezone.now(), result="failed", message=message)
    elif isinstance(job, Examination):
        LEASE.release(job.ours(), tries=0, due_at=None, examined_at=timezone.now(), problem=message)
    else:
        LEASE.release(job.ours(), tries=0, due_at=timezone.now() + rest)
