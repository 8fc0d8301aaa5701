"""Seeing that every capture that has ended gets its checks, many small ones at a time."""

import logging
import secrets
from collections.abc import Iterable
from datetime import timedelta
from itertools import accumulate

from django.db.models import F, QuerySet

from acquisition.models import Capture
from acquisition.sweeps import Sweep
from core.batches import batches
from core.jobs import drain, enqueue_on_commit
from core.leases import Lease, RetryPolicy, is_database_trouble
from crawler.shortages import is_shortage
from qa.checks.results import give_up, judge, store
from qa.models import Check, Page

LEASE = Lease(timedelta(seconds=45))
TOGETHER, URLS_TOGETHER = 100, 20_000
RETRY = RetryPolicy(max_tries=5)
WORTH_A_HAND = 20
CHECKED_STATES = (Capture.State.FINISHED, Capture.State.FAILED)

log = logging.getLogger(__name__)


def ask_for_checks(captures: Iterable[Capture], *, with_replay: bool = True) -> None:
    """Queue the captures' checks, even if they were done. The results of any that are running are not stored.

    With `with_replay`, a visual check follows them.
    """
    wanted = (capture for capture in captures if capture.state in CHECKED_STATES and not capture.is_test)
    if checks := [Check(capture_id=capture.pk, site_id=capture.site_id, at=capture.at) for capture in wanted]:
        again = ["at", "is_due", "worker", "lease_until", "tries", *(["is_replay_due"] if with_replay else [])]
        Check.objects.bulk_create(checks, update_conflicts=True, unique_fields=["capture"], update_fields=again)
        enqueue_on_commit("qa.tasks.check_captures")


def find_unchecked() -> None:
    sweep = Sweep("checks", Capture)
    unchecked = sweep.narrow(Capture.objects.filter(state__in=CHECKED_STATES, is_test=False, qa_check=None))
    for ids in batches(list(unchecked.values_list("pk", flat=True))):
        ask_for_checks(Capture.objects.filter(pk__in=ids))
    sweep.finish()


def awaiting_checks(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    return captures.filter(state__in=CHECKED_STATES, qa_check__is_due=True)


def check_waiting() -> None:
    drain(lambda: _claim(Check.objects.filter(is_due=True)), _run)


def lend_a_hand(captures: QuerySet[Capture]) -> bool:
    """Check one batch of these captures, if many are waiting for a worker. Return whether they were."""
    due = Check.objects.filter(is_due=True, capture__in=captures)
    if LEASE.free(due).count() < WORTH_A_HAND:
        return False
    _run(_claim(due) or [])
    return True


def sampled_pages(capture: Capture) -> list[str]:
    """Return the pages that a reviewer is shown: the front page, the most damaged, and some at random."""
    return list(Page.objects.filter(capture=capture, is_sampled=True).order_by("pk").values_list("url", flat=True))


def _claim(due: QuerySet[Check]) -> list[Check] | None:
    """Claim the next capture's check, with the small ones that follow it. One that was tried before goes alone."""
    in_line = LEASE.free(due).filter(capture__state__in=CHECKED_STATES).order_by("at", "pk")
    first = list(in_line.values_list("pk", "capture__url_count", "tries")[:TOGETHER])
    if not first:
        return None
    loads = accumulate(urls + URLS_TOGETHER * tries for _pk, urls, tries in first)
    ids = [row[0] for row, load in zip(first, loads, strict=True) if load < URLS_TOGETHER] or [first[0][0]]
    token = secrets.token_hex(8)
    LEASE.claim(due.filter(pk__in=ids), worker=token, tries=F("tries") + 1)
    claimed = Check.objects.filter(pk__in=ids, worker=token)
    claimed = claimed.select_related("capture", "site__collection", "site__producer__type")
    return list(claimed.prefetch_related("capture__patches").order_by("at", "pk"))


def _run(checks: list[Check]) -> None:
    if not checks:  # another worker claimed them first
        return
    held = Check.objects.filter(pk__in=[check.pk for check in checks], worker=checks[0].worker)
    try:
        with LEASE.kept(held):
            results = judge(checks) if RETRY.allows(checks[0].tries) else [give_up(checks[0])]
        with LEASE.atomic():
            store(results)
    except Exception as error:  # one strange capture must not hold up the others
        if is_database_trouble(error) or is_shortage(error):  # no fault of the captures
            LEASE.release(held, worker="", tries=F("tries") - 1)
            raise
        log.exception("The checks of captures %s broke off", [check.pk for check in checks])
        LEASE.release(held, worker="")
