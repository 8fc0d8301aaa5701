"""Seeing captures through from a command, with the workers that are running or with its own."""

import time
from collections.abc import Callable, Collection

from django.core.management import CommandError
from django.db.models import QuerySet

from acquisition.models import Capture
from acquisition.tasks import index_captures
from acquisition.workers import idle_queues
from archive_site.processes import Supervisor, stop_requests
from collection.nudges import nudge

NUDGE_SECONDS = 10


def wait_for_captures(among: QuerySet[Capture], ids: Collection[int], report: Callable[[int], None]) -> None:
    """Return when the captures with these ids have ended; `report` is told how many have."""
    left, nudged = set(ids), time.monotonic()
    with stop_requests() as stop, Supervisor() as children:
        while left := left & set(among.filter(state__in=Capture.UNDER_WAY).values_list("pk", flat=True)):
            report(len(ids) - len(left))
            for queue in idle_queues():
                children.start("worker", queue)
            children.revive()
            if time.monotonic() - nudged > NUDGE_SECONDS:  # there may be no scheduler to sweep
                nudge(index_captures)
                nudged = time.monotonic()
            if stop.wait(0.25):
                raise CommandError(f"Stopped with {len(left):,} captures to go. They go on when workers next run.")
