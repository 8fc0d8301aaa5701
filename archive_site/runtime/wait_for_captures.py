"""Seeing captures through from a command, with the workers that are running or with its own."""

import logging
import time
from collections.abc import Callable, Collection
from datetime import timedelta

from django.core.management import CommandError
from django.db import Error, connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from acquisition.models import Capture
from acquisition.tasks import index_captures
from acquisition.worker import rush
from acquisition.worker.presence import idle_queues, surviving_faults
from archive_site.runtime.supervisor import Supervisor, stop_requests
from core.commands import counted
from core.jobs import enqueue_on_commit
from core.leases import is_database_trouble
from qa.checks.runner import awaiting_checks, lend_a_hand
from qa.tasks import check_captures

SWEEP_SECONDS = 10
OUTAGE_SECONDS = 2
SOON = timedelta(minutes=1)

log = logging.getLogger(__name__)


def wait_for_captures(among: QuerySet[Capture], ids: Collection[int], report: Callable[[int], None]) -> None:
    """Wait until these captures have ended and been checked, or are paused or put off. `report` gets the count."""
    wanted = set(ids)
    left = wanted
    last_sweep = time.monotonic()
    with stop_requests() as stop, Supervisor() as children:
        while True:
            try:
                left = wanted.intersection(_in_progress(among).values_list("pk", flat=True))
                if not left:
                    return
                report(len(ids) - len(left))
                for queue in idle_queues():
                    children.start("worker", queue)
                if time.monotonic() - last_sweep > SWEEP_SECONDS:  # there may be no scheduler to sweep
                    enqueue_on_commit(index_captures)
                    enqueue_on_commit(check_captures)
                    last_sweep = time.monotonic()
                pause = 0.25 if len(left) < 500 else 1
            except Error as error:
                if not is_database_trouble(error):
                    raise
                log.warning("The database did not answer (%s). Trying again.", error)
                connection.close()
                pause = OUTAGE_SECONDS
            children.revive()
            if stop.wait(0 if _help_to_check(among) else pause):
                raise CommandError(
                    f"Stopped with {counted(len(left), 'capture')} to go. The work will continue when workers next run."
                )


def _help_to_check(captures: QuerySet[Capture]) -> bool:
    """Put a core that the fetching has left free to the checks. Return whether there were any to do."""
    with surviving_faults():
        is_fetching = captures.filter(state=Capture.State.RUNNING).count() >= rush.STARTS_AT
        return not is_fetching and lend_a_hand(captures)
    return False


def _in_progress(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    under_way = captures.filter(state__in=Capture.UNDER_WAY).exclude(state=Capture.State.PAUSED)
    put_off = Q(state=Capture.State.WAITING, not_before__gt=timezone.now() + SOON)
    return under_way.exclude(put_off) | awaiting_checks(captures)
