"""Seeing that every capture that has ended gets its checks, many small ones at a time."""

import logging
import secrets
from collections.abc import Iterable
from datetime import timedelta
from itertools import accumulate

from celery import signature
from django.db import InterfaceError, OperationalError
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from acquisition.models import Capture
from core.batches import batches
from core.jobs import Runs, enqueue_on_commit
from qa.checks.results import give_up, judge, store
from qa.models import Check, Page

LEASE = timedelta(minutes=10)
TOGETHER, URLS_TOGETHER = 100, 20_000
MAX_TRIES = 3
CHECKED_STATES = (Capture.State.FINISHED, Capture.State.FAILED)

log = logging.getLogger(__name__)
_runs = Runs()


def ask_for_checks(captures: Iterable[Capture]) -> None:
    """For the first time or again. A run that is under way on one of them is then not stored."""
    wanted = (capture for capture in captures if capture.state in CHECKED_STATES and not capture.is_test)
    if checks := [Check(capture_id=capture.pk, site_id=capture.site_id, at=capture.at) for capture in wanted]:
        again = ["at", "is_due", "worker", "lease_until", "tries"]
        Check.objects.bulk_create(checks, update_conflicts=True, unique_fields=["capture"], update_fields=again)
        enqueue_on_commit(signature("qa.tasks.check_captures"))


def find_unchecked() -> None:
    unchecked = Capture.objects.filter(state__in=CHECKED_STATES, is_test=False, qa_check=None)
    for ids in batches(list(unchecked.values_list("pk", flat=True))):
        ask_for_checks(Capture.objects.filter(pk__in=ids))


def awaiting_checks(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    return captures.filter(state__in=CHECKED_STATES, qa_check__is_due=True)


def check_waiting(spacing: float = 0) -> None:
    """Waits until `spacing` seconds after the last run began, so that captures that end one by one go together."""
    _runs.run(_check_next, spacing)


def _check_next() -> bool:
    if (checks := _claim()) is not None:
        _run(checks)
    return checks is not None


def sampled_pages(capture: Capture) -> list[str]:
    """Those that a reviewer is shown: the front page, the most damaged, and some at random. None before the checks."""
    return list(Page.objects.filter(capture=capture, is_sampled=True).order_by("pk").values_list("url", flat=True))


def _claim() -> list[Check] | None:
    """The next capture, with the small ones that follow it. One that has been tried before goes alone."""
    now, token = timezone.now(), secrets.token_hex(8)
    free = Check.objects.filter(Q(lease_until=None) | Q(lease_until__lt=now), is_due=True)
    in_line = free.filter(capture__state__in=CHECKED_STATES).order_by("at", "pk")
    if not (first := list(in_line.values_list("pk", "capture__url_count", "tries")[:TOGETHER])):
        return None
    loads = accumulate(urls + URLS_TOGETHER * tries for _pk, urls, tries in first)
    ids = [row[0] for row, load in zip(first, loads, strict=True) if load < URLS_TOGETHER] or [first[0][0]]
    free.filter(pk__in=ids).update(worker=token, lease_until=now + LEASE, tries=F("tries") + 1)
    claimed = Check.objects.filter(pk__in=ids, worker=token).select_related("capture", "site")
    return list(claimed.prefetch_related("capture__patches").order_by("at", "pk"))


def _run(checks: list[Check]) -> None:
    if not checks:
        return
    try:
        store([give_up(checks[0])] if checks[0].tries > MAX_TRIES else judge(checks))
    except (OperationalError, InterfaceError):
        _release(checks, tries=F("tries") - 1)  # the database's trouble, not the captures'
        raise
    except Exception:  # one strange capture must not hold up the others
        log.exception("The checks of captures %s broke off", [check.pk for check in checks])
        _release(checks)


def _release(checks: list[Check], **changes: object) -> None:
    held = Check.objects.filter(pk__in=[check.pk for check in checks], worker=checks[0].worker)
    held.update(worker="", lease_until=None, **changes)
