import time

from acquisition.models import Capture
from acquisition.sweeps import Sweep
from appraisal.analysis import surveys
from appraisal.discovery import suggestions
from appraisal.sources import actions
from collection.models import Collection
from core.jobs import periodic

SECONDS = 45  # of reading, for each run
SECONDS_IN_A_RUSH = 3
RUSH = 50  # captures under way


@periodic(seconds=60)
def appraise() -> None:
    """Read new captures, and rank the suggestions again. Advice can wait, so this gives way to a rush of captures."""
    moving = Capture.objects.filter(state__in=(Capture.State.RUNNING, Capture.State.INDEXING))
    is_rush = moving[:RUSH].count() == RUSH
    deadline = time.monotonic() + (SECONDS_IN_A_RUSH if is_rush else SECONDS)
    sweep = Sweep("readings", Capture)
    behind = Collection.objects.filter(pk__in=surveys.sites_behind(sweep).values("collection")).order_by("?")
    if all(surveys.catch_up(collection, deadline - time.monotonic(), sweep=sweep) for collection in behind):
        sweep.finish()
    for ranking in suggestions.stale().select_related("collection").order_by("ranked_at"):
        if not is_rush or suggestions.is_long_overdue(ranking):
            suggestions.rank(ranking.collection)


@periodic(seconds=300)
def admit_links() -> None:
    actions.admit_all()


@periodic(seconds=86400)
def forget_unmatched_posts() -> None:
    actions.forget_unmatched()
