"""Storing findings, and accepting one for a site."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from acquisition.models import Capture
from collection.models import Site
from collection.timeline import Actor, note
from core.batches import batches
from core.text import printable
from qa.models import Acceptance, Check, Code, Finding, Severity
from qa.review import queue
from qa.review.policies import locked_policies
from qa.rules.base import Seen
from qa.signals import findings_raised

MAX_LINE = 600
RATED_AGAIN = 200  # of a site's captures, when a finding is accepted for it

_POINTS = {Severity.NOTICE: 1, Severity.WARNING: 10, Severity.SERIOUS: 100}
# With these, the site is being missed.
_URGENT = (Code.SIGN_IN_FAILED, Code.FAILED, Code.BLOCKED, Code.PARKED, Code.SOFT_404, Code.CONTENT_DRIFT)


def finding_from(capture_id: int, code: str, seen: Seen) -> Finding:
    return Finding(
        capture_id=capture_id,
        code=str(code),
        severity=int(seen.severity),
        summary=printable(str(seen.summary))[: 4 * MAX_LINE],
        evidence=[printable(str(line))[:MAX_LINE] for line in seen.evidence if line],
        remedy=seen.remedy,
        subject=printable(seen.subject),
    )


def sum_up(checks: Sequence[Check], findings: Iterable[Finding]) -> None:
    """Mark the findings that their sites have accepted, and rate each check by all of its own. Saves nothing."""
    rows = Acceptance.objects.filter(site__in={check.site_id for check in checks})
    accepted = {(site, code): severity for site, code, severity in rows.values_list("site", "code", "severity")}
    of_capture = defaultdict(list)
    for finding in findings:
        of_capture[finding.capture_id].append(finding)
    for check in checks:
        own = sorted(of_capture[check.pk], key=lambda finding: -finding.severity)
        for finding in own:
            finding.accepted = finding.severity <= accepted.get((check.site_id, finding.code), 0)
        counting = [finding for finding in own if not finding.accepted]
        check.codes = ";".join(finding.code for finding in own)
        check.severity = max((finding.severity for finding in counting), default=0)
        points = (_POINTS[Severity(each.severity)] * (3 if each.code in _URGENT else 1) for each in counting)
        check.score = sum(points) + round(50 * (check.damage or 0))


def announce(findings: Iterable[Finding], earlier: Iterable[Finding]) -> None:
    """Tell the apps above of those findings that are news, given what was found before."""
    severities = {(finding.capture_id, finding.code): finding.severity for finding in earlier}
    news = [f for f in findings if not f.accepted and f.severity > severities.get((f.capture_id, f.code), 0)]
    if news:
        findings_raised.send(Finding, findings=news)


@transaction.atomic
def set_late_finding(capture: Capture, code: str, seen: Seen | None) -> None:
    """Give a checked capture a finding that took longer than its checks, or with None take that away."""
    policies = locked_policies([capture.site.collection_id])
    earlier = capture.findings.filter(code=code).first()
    if not (earlier or seen):
        return
    capture.findings.filter(code=code).delete()
    if seen:
        finding = finding_from(capture.pk, code, seen)
        finding.is_late = True
        finding.save()
    checks = _rate_again(Check.objects.done().filter(pk=capture.pk))
    is_news = seen and seen.severity == Severity.SERIOUS and not (earlier and earlier.severity == Severity.SERIOUS)
    if is_news and capture.findings.filter(code=code, accepted=False).exists():
        queue.queue(checks, Check.Reason.FINDING)
    queue.regroup([capture.site_id], policies)
    announce(capture.findings.filter(code=code), [earlier] if earlier else [])


def accept_for_site(site: Site, findings: Iterable[Finding], actor: Actor) -> None:
    """Accept findings for a site. The caller must lock the policy first, and regroup the queue afterwards."""
    for finding in findings:
        if not finding.accepted:
            values = {"severity": finding.severity, "accepted_by": actor}
            site.qa_acceptances.update_or_create(code=finding.code, defaults=values)
            note([site.pk], actor, "finding-accepted", _("Finding accepted for the site: %s") % finding.label)
            _rate_site_again(site, finding.code, finding.capture_id)
            queued = site.qa_checks.filter(
                reason=Check.Reason.FINDING, severity__lt=Severity.SERIOUS, case__isnull=False
            )
            why = {"reason": Check.Reason.PRIORITY} if site.high_priority else {"case": None, "queued_at": None}
            queued.filter(capture__findings__code=finding.code).update(**why)


@transaction.atomic
def withdraw_acceptance(acceptance: Acceptance, actor: Actor) -> None:
    """Stop accepting a finding, so that the site's next capture with it is queued again."""
    site = acceptance.site
    policies = locked_policies([site.collection_id])
    acceptance.delete()
    note([site.pk], actor, "finding-unaccepted", _("Finding no longer accepted for the site: %s") % acceptance)
    _rate_site_again(site, acceptance.code)
    queue.regroup([site.pk], policies)


def _rate_site_again(site: Site, code: str, *capture_ids: int) -> None:
    """Rate these captures and the latest again. Older ones stay as they were judged at the time."""
    latest = site.qa_checks.filter(capture__findings__code=code).order_by("-at").values_list("pk", flat=True)
    _rate_again(Check.objects.filter(pk__in=[*latest[:RATED_AGAIN], *capture_ids]))


def _rate_again(chosen: Iterable[Check]) -> list[Check]:
    checks = list(chosen)
    findings = list(Finding.objects.filter(capture__in=[check.pk for check in checks]))
    sum_up(checks, findings)
    for accepted in (True, False):
        for ids in batches(finding.pk for finding in findings if finding.accepted == accepted):
            Finding.objects.filter(pk__in=ids).update(accepted=accepted)
    Check.objects.bulk_update(checks, ["codes", "severity", "score"], 100)
    return checks
