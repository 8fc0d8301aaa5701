"""Readers' reports of problems with archived pages."""

from datetime import timedelta
from ipaddress import IPv4Address, IPv6Address, ip_network

from django.conf import settings
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from access.models import ProblemReport
from access.signals import problem_reported
from acquisition.models import Capture
from collection.timeline import Actor, note
from core.languages.choice import in_english
from core.text import printable

PER_SENDER = 10  # reports in an hour
PER_ARCHIVE = 500
_SALT = "problem-report"


class TooManyReportsError(Exception):
    pass


def report_link(capture_id: int, url: str) -> str:
    """Return the form's address, signed so that nobody can learn of a capture that replay has not shown them."""
    path = reverse("access:report", urlconf=settings.ROOT_URLCONF)
    return f"{settings.APP_URL}{path}?page={signing.dumps([capture_id, url], salt=_SALT, compress=True)}"


def reported_page(token: str) -> tuple[Capture, str] | None:
    try:
        capture_id, url = signing.loads(token, salt=_SALT)
    except signing.BadSignature:
        return None
    capture = Capture.objects.filter(pk=capture_id).first()
    return (capture, url) if capture else None


@in_english()
@transaction.atomic
def report_problem(
    capture: Capture, url: str, address: IPv4Address | IPv6Address | None, *, kind: str, text: str = "", email: str = ""
) -> ProblemReport:
    """Store a report, or raise TooManyReportsError. The same report twice, as from a double click, counts once."""
    network = address and ip_network((address, 64 if address.version == 6 else 32), strict=False)
    sender = salted_hmac(_SALT, str(network), algorithm="sha256").hexdigest()
    values = {"capture": capture, "url": url, "kind": kind, "text": printable(text), "email": email, "sender": sender}
    recent = ProblemReport.objects.filter(created_at__gt=timezone.now() - timedelta(hours=1))
    if same := recent.filter(**values).first():
        return same
    if recent.filter(sender=sender).count() >= PER_SENDER or recent.count() >= PER_ARCHIVE:
        raise TooManyReportsError
    report = ProblemReport(**values)
    report.full_clean(exclude=["closed_by", "closed_at"])
    report.save()
    note([capture.site_id], None, "problem-reported", _("A reader reported a problem: %s") % f"{report} ({url})")
    problem_reported.send(ProblemReport, report=report)
    return report


@transaction.atomic
def close_reports(reports: QuerySet[ProblemReport], outcome: str, actor: Actor) -> int:
    outcome = printable(outcome).strip()
    if len(outcome) > 500:
        raise ValidationError({"outcome": _("Say what was done in at most 500 characters.")})
    chosen = ProblemReport.objects.filter(pk__in=reports.values("pk"), state=ProblemReport.State.PENDING)
    site_ids = set(chosen.values_list("capture__site", flat=True))
    count = chosen.update(state=ProblemReport.State.CLOSED, outcome=outcome, closed_by=actor, closed_at=timezone.now())
    note(site_ids, actor, "problem-closed", _("A reader's report was closed") + (outcome and f": {outcome}"))
    return count
