"""Recording a verdict."""

from collections.abc import Collection as Several
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.models import ProblemReport
from access.policy.withholding import set_withheld
from access.problem_reports import close_reports
from acquisition.models import Capture, Repair
from acquisition.repairs.switch import switch_off
from collection.timeline import Actor, note
from core.text import printable
from core.web.pieces import moment, person
from qa.checks.findings import accept_for_site
from qa.models import Case, Check, Code, Finding, Review, Severity
from qa.remedies.actions import recapture
from qa.review import queue
from qa.review.policies import locked_policies
from qa.rules import EVENTS

Verdict = Review.Verdict
ACCEPTING = (Verdict.ACCEPT, Verdict.ISSUES)


def usually_accepted(findings: Several[Finding]) -> list[str]:
    return [finding.code for finding in findings if finding.code not in EVENTS]


@dataclass(frozen=True)
class Plan:
    """What a verdict will do."""

    review: Review
    check: Check
    shown_at: datetime | None
    others: list[Capture]  # the site's other queued captures that it covers
    left_queued: list[Capture]
    to_withhold: list[Capture]
    to_release: list[Capture]

    @property
    def left_withheld(self) -> list[Capture]:
        """Return the captures that it accepts, and that stay withheld all the same."""
        accepted = [self.check.capture, *self.others] if self.review.verdict in ACCEPTING else []
        return [capture for capture in accepted if capture.withheld and capture not in self.to_release]


@transaction.atomic
def record_review(review: Review, actor: Actor, *, accept_codes: Several[str] | None = None, **options: Any) -> Review:
    """Save a review of a checked capture, and carry out its verdict. The `options` are those of `plan_review`."""
    carry_out(plan_review(review, actor, **options), actor, accept_codes)
    return review


def plan_review(
    review: Review,
    actor: Actor,
    *,
    whole_item: bool = True,
    withhold_others: bool = False,
    release: bool | None = None,
    shown_at: datetime | None = None,
) -> Plan:
    """Check a review, and return what its verdict would do. Call it in the transaction that carries the plan out.

    With `whole_item` a verdict covers the site's other queued captures too, but for those with a serious finding of
    their own. It withholds them only with `withhold_others`, and never releases them.
    An accepting verdict releases its own capture if `release` says so, or else if a verdict withheld it.
    With `shown_at`, when the reviewer's screen was drawn, it covers nothing that came later, and is refused if someone
    else has given a verdict since.
    """
    locked_policies([review.capture.site.collection_id])
    if not (check := Check.objects.done().select_related("capture").filter(pk=review.capture_id).first()):
        raise ValidationError(_("This capture is deleted, or has not been checked yet."))
    _refuse_collision(check, actor, shown_at)
    _clean(review, actor)
    queued, coverable = companions_of(check, shown_at)
    others = coverable if whole_item else []
    to_withhold = []
    if review.verdict == Verdict.WITHHOLD:
        others = coverable if withhold_others else [capture for capture in others if capture.withheld]
        to_withhold = [capture for capture in (check.capture, *others) if not capture.withheld]
    if release is None:
        release = check.is_withheld_by_verdict
    to_release = [check.capture] if release and check.capture.withheld and review.verdict in ACCEPTING else []
    covered = set(others)
    left_queued = [capture for capture in queued if capture not in covered]
    return Plan(review, check, shown_at, others, left_queued, to_withhold, to_release)


def carry_out(plan: Plan, actor: Actor, accept_codes: Several[str] | None = None) -> None:
    """Carry out a verdict. If it accepts, accept the findings `accept_codes` too, or else the `usually_accepted`."""
    review = plan.review
    capture = review.capture
    site = capture.site
    policies = locked_policies([site.collection_id])
    review.pages_seen = min(review.pages_seen, plan.check.page_count)
    review.save()
    text = _("Reviewed the capture of %(date)s: %(verdict)s") % {"date": moment(capture.at), "verdict": review.badge}
    if others := len(plan.others):
        text += ngettext(" (with %d more capture)", " (with %d more captures)", others) % others
    note([site.pk], actor, "reviewed", text)
    checks = Check.objects.filter(capture__in=[capture, *plan.others])
    deadline = policies[site.collection_id].deadline
    checks.filter(verified_at=None, arrived_at__gte=review.at - deadline).update(on_time=True)
    checks.filter(verified_at=None).update(verified_at=review.at)
    checks.update(review=review, case=None, queued_at=None)
    if review.verdict in ACCEPTING:
        findings = list(capture.findings.all())
        codes = usually_accepted(findings) if accept_codes is None else accept_codes
        accept_for_site(site, [finding for finding in findings if finding.code in codes], actor)
        checks.filter(codes__contains=Code.CONTENT_DRIFT).update(is_sound=True)  # what later ones are compared with
    elif review.verdict == Verdict.RECAPTURE:
        recapture(capture, actor)
    reason = _("Quality review")  # the notes are private, and the timeline is not
    for each in plan.to_withhold:
        set_withheld(each, True, reason, actor)
    for each in plan.to_release:
        set_withheld(each, False, reason, actor)
    _close_reports(review, actor, plan.shown_at)
    repairs = Repair.objects.on().filter(patch__capture__in=[capture, *plan.others])
    switch_off(repairs, _("It was switched off by the verdict."))
    Case.objects.filter(site=site, holder=actor, held_until__isnull=False).update(holder=None, held_until=None)
    queue.regroup([site.pk], policies)


def _refuse_collision(check: Check, actor: Actor, shown_at: datetime | None) -> None:
    if shown_at and check.review and check.review.at > shown_at:
        text = _("%(name)s gave a verdict on this capture while you were looking at it: %(verdict)s.")
        raise ValidationError(text % {"name": person(check.review.reviewer), "verdict": check.review.badge})
    holder = check.case.held_by if check.case else None
    if holder and holder != actor:
        raise ValidationError(_("%s is reviewing this site. A curator can reassign it in the queue.") % person(holder))


def _clean(review: Review, actor: Actor) -> None:
    review.reviewer = actor
    review.issues = printable(review.issues).strip()
    review.actions = printable(review.actions).strip()
    review.full_clean(exclude=["reviewer"])
    if review.verdict in (Verdict.ISSUES, Verdict.WITHHOLD) and not review.issues:
        raise ValidationError({"issues": _("Say what is wrong, for whoever looks at this site next.")})


def companions_of(check: Check, shown_at: datetime | None = None) -> tuple[list[Capture], list[Capture]]:
    """Return the site's other queued captures, the latest first, and those of them that a verdict on this may cover."""
    if not check.case_id:
        return [], []
    unseen = Finding.objects.filter(capture__qa_check__case=check.case_id, severity=Severity.SERIOUS, accepted=False)
    unseen = unseen.exclude(code__in=check.capture.findings.values("code"))
    reported = ProblemReport.objects.filter(capture__site=check.site_id, state=ProblemReport.State.PENDING)
    others = Check.objects.done().filter(case=check.case_id).exclude(pk=check.pk)
    alike = others.exclude(Q(pk__in=unseen.values("capture")) | Q(pk__in=reported.values("capture")))
    if shown_at:
        alike = alike.filter(queued_at__lte=shown_at, checked_at__lte=shown_at)
    alike_ids = set(alike.values_list("pk", flat=True))
    queued = list(Capture.objects.filter(qa_check__in=others).defer("crawl_settings").order_by("-qa_check__at", "-pk"))
    return queued, [capture for capture in queued if capture.pk in alike_ids]


def _close_reports(review: Review, actor: Actor, shown_at: datetime | None) -> None:
    """Close readers' reports on the capture, except objections, which stay open for a curator."""
    reports = review.capture.problem_reports.exclude(kind=ProblemReport.Kind.OBJECTION)
    reports = reports.filter(state=ProblemReport.State.PENDING, created_at__lte=shown_at or review.at)
    if reports.exists():
        close_reports(reports, _("Reviewed: %s") % review.badge.text, actor)
