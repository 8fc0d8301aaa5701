"""Captures that wait for the institution's proxy."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from acquisition.models import Capture

SHORTEST_PAUSE = timedelta(seconds=15)
LONGEST_PAUSE = timedelta(minutes=5)
PATIENCE = timedelta(minutes=30)  # with a proxy that answers, but fails the capture's own site


def waiting() -> QuerySet[Capture]:
    states = (Capture.State.WAITING, Capture.State.RUNNING)
    return Capture.objects.filter(state__in=states, proxy_failed_at__isnull=False)


def next_try(failed_at: datetime) -> datetime:
    """Return when to try again: the longer the proxy has been failing, the later."""
    now = timezone.now()
    return now + min(max((now - failed_at) / 4, SHORTEST_PAUSE), LONGEST_PAUSE)


def is_patient(capture: Capture) -> bool:
    """Return whether to wait if the proxy forbids or cannot reach the site, since it may be failing every site."""
    failed_at = capture.proxy_failed_at
    if not failed_at:
        return True
    captured_since = Capture.objects.filter(
        state=Capture.State.FINISHED, finished_at__gt=failed_at, captured_at__gt=failed_at, attempt__gt=0
    )
    return timezone.now() - failed_at < PATIENCE and not captured_since.exists()
