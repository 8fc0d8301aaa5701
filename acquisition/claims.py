"""A crawl worker's dealings with the database, in single statements that need no transaction."""

from datetime import timedelta

from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from acquisition.models import Capture
from crawler.engine import Progress

LEASE = timedelta(seconds=45)


def claim(worker: str, most: int) -> None:
    """Take waiting captures, and those whose worker has let its lease run out."""
    now = timezone.now()
    due = Q(state=Capture.State.WAITING) & ~Q(not_before__gt=now)
    free = Capture.objects.filter(due | Q(state=Capture.State.RUNNING, lease_until__lt=now))
    if ids := list(free.order_by("priority", "pk").values_list("pk", flat=True)[:most]):
        free.filter(pk__in=ids).update(
            state=Capture.State.RUNNING,
            worker=worker,
            attempt=F("attempt") + 1,
            lease_until=now + LEASE,
            started_at=Coalesce("started_at", Value(now)),
        )


def held_by(worker: str) -> QuerySet[Capture]:
    return Capture.objects.filter(state=Capture.State.RUNNING, worker=worker)


def renew(worker: str) -> None:
    held_by(worker).update(lease_until=timezone.now() + LEASE)


def report(capture: Capture, progress: Progress) -> None:
    _still_held(capture).update(**_counts(progress))


def release(capture: Capture, progress: Progress, state: str, message: str = "") -> None:
    """Hand a capture on: to the indexer, or back to the queue."""
    ended = None if state == Capture.State.WAITING else timezone.now()
    _still_held(capture).update(
        state=state, worker="", lease_until=None, finished_at=ended, message=message, **_counts(progress)
    )


def _still_held(capture: Capture) -> QuerySet[Capture]:
    return Capture.objects.filter(pk=capture.pk, attempt=capture.attempt, state=Capture.State.RUNNING)


def _counts(progress: Progress) -> dict[str, int]:
    return {
        "url_count": progress.urls,
        "byte_count": progress.bytes,
        "error_count": progress.errors,
        "queued_count": progress.queued,
    }
