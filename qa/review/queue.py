"""Which captures wait for a person, grouped by site."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from acquisition.models import Capture
from core.batches import batches
from core.db.writers import insert
from qa.models import Case, Check, Policy, Severity
from qa.review.policies import locked_policies

Reason = Check.Reason

_POINTS: dict[str, int] = {Reason.REPORT: 80, Reason.PRIORITY: 20, Reason.CHOSEN: 20}
_WAITING = ("site", "site__collection", "pk", "at", "reason", "score", "queued_at")
_SUMMARY = ("capture_id", "capture_count", "reason", "score", "due_at")
_random = random.SystemRandom()


def select(check: Check, policy: Policy, *, high_priority: bool) -> None:
    """Decide whether to queue a capture after its first check. Change both objects, but save neither."""
    if check.severity == Severity.SERIOUS:
        check.reason = Reason.FINDING
    elif high_priority:
        check.reason = Reason.PRIORITY
    elif not check.reason:
        check.draw = _random.random()
        check.chance = _chance(policy.rate / 100, policy.owed)
        is_drawn = check.draw < check.chance
        check.reason = Reason.SAMPLE if is_drawn else ""
        policy.owed = round(policy.owed + policy.rate / 100 - is_drawn, 9)
    check.queued_at = check.queued_at or (check.arrived_at if check.reason else None)


def _chance(rate: float, owed: float) -> float:
    """Return the chance to be drawn. At 10%, exactly one of each run of ten captures is, and all are as likely.

    `owed` holds how far the run has come, less 1 if it has had its draw. A capture may straddle two runs.
    """
    passed = round(owed % 1, 9)
    is_served = owed < 0
    beyond = round(passed + rate - 1, 9)
    if beyond < 0:
        return 0 if is_served else rate / (1 - passed)
    return beyond / passed if is_served else 1


def queue(checks: Sequence[Check], reason: str) -> None:
    """Mark checks as queued. The caller must lock the policies first, and call `regroup` afterwards."""
    for ids in batches(check.pk for check in checks):
        chosen = Check.objects.filter(pk__in=ids)
        (chosen.filter(queued_at=None) if reason == Reason.CHOSEN else chosen).update(reason=reason)
        chosen.filter(queued_at=None).update(queued_at=timezone.now())


@transaction.atomic
def add_to_queue(checks: QuerySet[Check], reason: str = Reason.CHOSEN) -> int:
    """Queue these checks, and return how many were not queued yet."""
    chosen = list(Check.objects.filter(pk__in=checks.order_by().values("pk")).select_related("site").defer("words"))
    policies = locked_policies(check.site.collection_id for check in chosen)
    queue(chosen, reason)
    regroup({check.site_id for check in chosen}, policies)
    return sum(not check.queued_at for check in chosen)


def regroup(site_ids: Iterable[int], policies: dict[int, Policy]) -> None:
    """Bring these sites' items into line with their captures that wait."""
    for batch in batches(site_ids):
        waiting = Check.objects.filter(site__in=batch, queued_at__isnull=False)
        waiting = waiting.exclude(capture__state=Capture.State.DELETED)
        of_site: dict[int, list[Any]] = defaultdict(list)
        for row in waiting.values_list(*_WAITING, named=True):
            of_site[row.site].append(row)
        known = {case.site_id: case for case in Case.objects.filter(site__in=batch)}
        if not (known or of_site):
            continue
        new = []
        for site_id, rows in of_site.items():
            score, _at, pk, reason = max((r.score + _POINTS.get(r.reason, 0), r.at, r.pk, r.reason) for r in rows)
            due_at = min(row.queued_at for row in rows) + policies[rows[0].site__collection].deadline
            summary = dict(zip(_SUMMARY, (pk, len(rows), reason, score, due_at), strict=True))
            if not (case := known.pop(site_id, None)):
                new.append(Case(site_id=site_id, **summary))
            elif any(getattr(case, name) != value for name, value in summary.items()):
                Case.objects.filter(pk=case.pk).update(**summary)
        insert(new)
        if known:
            Case.objects.filter(pk__in=[case.pk for case in known.values()]).delete()
        waiting.filter(case=None).update(case=Subquery(Case.objects.filter(site=OuterRef("site")).values("pk")))
