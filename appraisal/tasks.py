import threading
import time

from celery import shared_task

from acquisition.models import Capture
from appraisal.analysis import surveys
from appraisal.discovery import suggestions
from appraisal.sources import actions
from collection.models import Collection

SECONDS, SECONDS_IN_A_RUSH = 45, 3  # of reading, for each sweep
RUSH = 50  # captures under way

_appraising = threading.Lock()  # so that the worker's other threads stay free for the index


@shared_task
def appraise() -> None:
    """Read new captures, and rank the suggestions again. Advice can wait, so this gives way to a rush of captures."""
    if not _appraising.acquire(blocking=False):
        return
    try:
        moving = Capture.objects.filter(state__in=(Capture.State.RUNNING, Capture.State.INDEXING))
        is_rush = moving[:RUSH].count() == RUSH
        deadline = time.monotonic() + (SECONDS_IN_A_RUSH if is_rush else SECONDS)
        for collection in Collection.objects.filter(pk__in=surveys.sites_behind().values("collection")).order_by("?"):
            if not surveys.catch_up(collection, deadline - time.monotonic()):
                break
        for ranking in suggestions.stale().select_related("collection").order_by("ranked_at"):
            if not is_rush or suggestions.is_long_overdue(ranking):
                suggestions.rank(ranking.collection)
    finally:
        _appraising.release()


@shared_task
def admit_links() -> None:
    actions.admit_all()


@shared_task
def forget_unmatched_posts() -> None:
    actions.forget_unmatched()
