"""Doing the work that needs a browser, when nothing else wants doing."""

import logging
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from access.models import BrowserJob
from acquisition.models import Capture
from core.leases import Lease, RetryPolicy

LEASE = Lease(timedelta(minutes=30), "due_at")
RETRY = RetryPolicy(max_tries=3)
CROWD = 20  # running captures, for which the machine is left alone

log = logging.getLogger(__name__)
_kinds: list[tuple[Any, Callable[[Any], None]]] = []


def register(model: type[BrowserJob], do: Callable[[Any], None], *, first: bool = False) -> None:
    """Add a kind of job. One that goes `first` is done before the others. `do` must end by calling `finish`."""
    _kinds.insert(0 if first else len(_kinds), (model, do))


def ask_for(model: Any, capture_ids: Iterable[int], *, later: bool = False, is_wanted: bool = False) -> None:
    """Queue jobs, even if they were done before. Work under way is not kept. `later` lets an erasure end first."""
    due_at = timezone.now() + LEASE.duration if later else timezone.now()
    rows = [model(capture_id=pk, due_at=due_at, is_wanted=is_wanted) for pk in capture_ids]
    model.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["capture"], update_fields=["due_at", "tries", "is_wanted"]
    )


def finish(job: BrowserJob, **results: Any) -> bool:
    """Store the results. Return False if the claim was lost meanwhile, or the capture has changed."""
    return bool(LEASE.release(_unchanged(job), is_wanted=False, done_at=timezone.now(), **results))


def do_next() -> bool:
    """Do a job that someone is waiting for, or else the newest capture's. Return False if there is none to do now."""
    for is_wanted in (True,) if _is_busy() else (True, False):
        for model, do in _kinds:
            if do_one(model.objects.filter(is_wanted=is_wanted), do):
                return True
    return False


def do_one(jobs: QuerySet, do: Callable[[Any], None]) -> bool:
    """Do the newest of these jobs that is due. Return False if none is."""
    due = LEASE.expired(jobs.filter(due_at__isnull=False))
    job = due.filter(capture__state=Capture.State.FINISHED).select_related("capture__site").order_by("-pk").first()
    if job:
        _attempt(job, do)
    return bool(job)


def _attempt(job: BrowserJob, do: Callable[[Any], None]) -> None:
    if not RETRY.allows(job.tries + 1):
        LEASE.release(_unchanged(job), is_wanted=False)
        return
    expiry = timezone.now() + LEASE.duration  # which also tells this claim from any other
    if not LEASE.claim(_unchanged(job), due_at=expiry, tries=F("tries") + 1):
        return
    job.due_at = expiry
    try:
        do(job)
    except Exception as error:  # one capture must not hold up the rest; it is tried again when its lease is up
        log.warning("%s could not be made: %r", job, error)


def _unchanged(job: Any) -> QuerySet:
    return type(job).objects.filter(pk=job.pk, due_at=job.due_at)


def _is_busy() -> bool:
    captures = Capture.objects.all()
    being_indexed = captures.filter(state=Capture.State.INDEXING, index_attempt__lte=1)
    return being_indexed.exists() or captures.filter(state=Capture.State.RUNNING)[CROWD:].exists()
