"""Recording a verdict."""

from collections.abc import Collection as Several
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.models import ProblemReport
from access.problems import close_reports
from access.withholding import set_withheld
from acquisition.models import Capture
from collection.templatetags.pieces import moment, person
from collection.text import printable
from collection.timeline import Actor, note
from qa import queueing
from qa.findings import accept_for_site
from qa.models import Case, Check, Code, Finding, Review, Severity
from qa.policies import locked_policies
from qa.repairs import recapture
from qa.rules import EVENTS

Verdict = Review.Verdict
ACCEPTING = (Verdict.ACCEPT, Verdict.ISSUES)


def usually_accepted(findings: Several[Finding]) -> list[str]:
    return [finding.code for finding in findings if finding.code not in EVENTS]


@transaction.atomic
def record_review(
    review: Review,
    actor: Actor,
    *,
    accept_codes: Several[str] | None = None,
    whole_item: bool = True,
    shown_at: datetime | None = None,
) -> Review:
    """Save a review of a checked capture, and carry out its verdict.

    An accepting verdict accepts the findings `accept_codes` for the site, or else the `usually_accepted`.
    With `whole_item` it covers the site's other queued captures too, but for those with a serious finding of their own.
    With `shown_at`, when the reviewer's screen was drawn, it covers nothing that came later, and is refused if someone
    else has given a verdict since.
    """
    capture, site = review.capture, review.capture.site
    policies = locked_policies([site.collection_id])
    if not (check := Check.objects.done().filter(pk=capture.pk).first()):
        raise ValidationError(_("This capture is deleted, or has not been checked yet."))
    _refuse_collision(check, actor, shown_at)
    _clean(review, actor)
    review.pages_seen = min(review.pages_seen, check.page_count)
    review.save()
    findings = list(capture.findings.all())
    covered = [check.pk, *(_companions(check, findings, shown_at) if whole_item and check.case_id else ())]
    text = _("Reviewed the capture of %(date)s: %(verdict)s") % {"date": moment(capture.at), "verdict": review.badge}
    if others := len(covered) - 1:
        text += ngettext(" (with %d more capture)", " (with %d more captures)", others) % others
    note([site.pk], actor, "reviewed", text)
    checks = Check.objects.filter(pk__in=covered)
    checks.filter(verified_at=None, arrived_at__gte=review.at - policies[site.collection_id].deadline).update(
        on_time=True
    )
    checks.filter(verified_at=None).update(verified_at=review.at)
    checks.update(review=review, case=None, queued_at=None)
    if review.verdict in ACCEPTING:
        codes = usually_accepted(findings) if accept_codes is None else accept_codes
        accept_for_site(site, [finding for finding in findings if finding.code in codes], actor)
        checks.filter(codes__contains=Code.CONTENT_DRIFT).update(is_sound=True)  # what later ones are compared with
    elif review.verdict == Verdict.RECAPTURE:
        recapture(capture, actor)
    else:
        for each in Capture.objects.filter(pk__in=covered):
            set_withheld(each, True, _("Quality review"), actor)  # the notes are private, and the timeline is not
    _close_reports(review, actor, shown_at)
    Case.objects.filter(site=site, holder=actor, held_until__isnull=False).update(holder=None, held_until=None)
    queueing.regroup([site.pk], policies)
    return review


def _refuse_collision(check: Check, actor: Actor, shown_at: datetime | None) -> None:
    if shown_at and check.review and check.review.at > shown_at:
        text = _("%(name)s gave a verdict on this capture while you were looking at it: %(verdict)s.")
        raise ValidationError(text % {"name": person(check.review.reviewer), "verdict": check.review.badge})
    if check.case and (holder := check.case.held_by) and holder != actor:
        raise ValidationError(_("%s is reviewing this site. A curator can reassign it in the queue.") % person(holder))


def _clean(review: Review, actor: Actor) -> None:
    review.reviewer = actor
    review.issues, review.actions = printable(review.issues).strip(), printable(review.actions).strip()
    review.full_clean(exclude=["reviewer"])
    if review.verdict in (Verdict.ISSUES, Verdict.WITHHOLD) and not review.issues:
        raise ValidationError({"issues": _("Say what is wrong, for whoever looks at this site next.")})


def _companions(check: Check, findings: list[Finding], shown_at: datetime | None) -> list[int]:
    unseen = Finding.objects.filter(capture__qa_check__case=check.case_id, severity=Severity.SERIOUS, accepted=False)
    unseen = unseen.exclude(code__in=[finding.code for finding in findings])
    reported = ProblemReport.objects.filter(capture__site=check.site_id, state=ProblemReport.State.PENDING)
    others = Check.objects.done().filter(case=check.case_id).exclude(pk=check.pk)
    others = others.exclude(Q(pk__in=unseen.values("capture")) | Q(pk__in=reported.values("capture")))
    return list(
        (others.filter(queued_at__lte=shown_at, checked_at__lte=shown_at) if shown_at else others).values_list(
            "pk", flat=True
        )
    )


def _close_reports(review: Review, actor: Actor, shown_at: datetime | None) -> None:
    """An objection is no matter of quality, and stays open for a curator."""
    reports = review.capture.problem_reports.exclude(kind=ProblemReport.Kind.OBJECTION)
    reports = reports.filter(state=ProblemReport.State.PENDING, created_at__lte=shown_at or review.at)
    if reports.exists():
        close_reports(reports, _("Reviewed: %s") % review.badge.text, actor)
