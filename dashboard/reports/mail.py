"""Mailing the report: once for each period, and to each address by itself."""

import re
import smtplib
from datetime import date, timedelta
from itertools import groupby

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMultiAlternatives
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import Q, QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Collection
from collection.timeline import Actor
from core.mail import ascii_address, mail_connection, sender
from core.text import one_line
from dashboard.models import ReportMail, ReportMessage
from dashboard.reports.figures import Report
from dashboard.reports.periods import DAY, Period, around, day_of, today
from dashboard.reports.sections import sections_of
from dashboard.reports.workbook import XLSX, workbook_of
from notification.outgoing.refusal_causes import is_about_recipient

MAX_RECIPIENTS = 50
MAX_MAILS = 10  # of one collection
MAIL_DELAY = timedelta(hours=1)  # after a period's end, for its last tally, checks and counts of use
TRY_AGAIN_AFTER = timedelta(minutes=30)
GIVE_UP_AFTER = timedelta(days=3)

State = ReportMessage.State
_NAMED = re.compile(r'(?:^|(?<=[,;\n]))\s?(?:"[^"\n]{0,200}" ?|[^;\n@<>"]{0,200})<([^<>]{0,300})>')


def addresses_in(text: str) -> list[str]:
    """Return pasted addresses: on lines, or between commas, semicolons or spaces, with or without names."""
    bare = _NAMED.sub(r" \1 ", text)
    words = one_line(re.sub("[,;]", " ", bare)).lower().split()
    return list(dict.fromkeys(word.removeprefix("mailto:") for word in words))


@transaction.atomic
def set_mail(mail: ReportMail, frequency: str, recipients: list[str], actor: Actor) -> None:
    """Save a scheduled mail. A new one, or one with another frequency, begins with the current period."""
    _check(recipients)
    if not mail.pk and ReportMail.objects.filter(collection=mail.collection).count() >= MAX_MAILS:
        raise ValidationError(_("The maximum is %d scheduled mails. Add the recipients to another.") % MAX_MAILS)
    alike = ReportMail.objects.filter(collection=mail.collection, frequency=frequency)
    if not mail.pk and any(set(each.recipients) == set(recipients) for each in alike):
        raise ValidationError({"recipients": _("These recipients get this report already.")})
    changed = ["frequency", "recipients", "set_by"]
    if not mail.pk or frequency != mail.frequency:
        mail.next_since = around(today(), frequency).since
        changed.append("next_since")
    mail.frequency, mail.recipients, mail.set_by = frequency, list(dict.fromkeys(recipients)), actor
    mail.save(update_fields=changed if mail.pk else None)
    mail.messages.filter(state=State.WAITING).exclude(address__in=recipients).delete()


def next_period(mail: ReportMail) -> Period:
    return around(mail.next_since, mail.frequency)


def next_day(mail: ReportMail) -> date:
    return next_period(mail).until + DAY


@transaction.atomic
def queue(mail: ReportMail, period: Period) -> None:
    """Queue a period's report for the next chance to send. Asking twice while it waits sends it once."""
    waiting = mail.messages.filter(state=State.WAITING, since=period.since, until=period.until)
    waiting.update(tried_at=None)
    have = set(waiting.values_list("address", flat=True))
    ReportMessage.objects.bulk_create(
        ReportMessage(mail=mail, address=address, since=period.since, until=period.until)
        for address in mail.recipients
        if address not in have
    )


def queue_due() -> None:
    """Queue every period that has ended, even during downtime. Whoever moves `next_since` on queues it."""
    for mail in ReportMail.objects.all():
        while (period := next_period(mail)).until < day_of(timezone.now() - MAIL_DELAY):
            unmoved = ReportMail.objects.filter(pk=mail.pk, frequency=mail.frequency, next_since=mail.next_since)
            mail.next_since = period.until + DAY
            with transaction.atomic():
                if unmoved.update(next_since=mail.next_since):
                    queue(mail, period)


def send_waiting() -> None:
    """Send the queued messages. Each is marked before the mail server hears of it, so a crash cannot repeat it."""
    is_due = Q(tried_at=None) | Q(tried_at__lt=timezone.now() - TRY_AGAIN_AFTER)
    due = ReportMessage.objects.filter(is_due, state=State.WAITING)
    in_order = list(due.select_related("mail__collection", "mail__set_by").order_by("mail", "since", "until", "pk"))
    for (mail, period), messages in groupby(in_order, lambda each: (each.mail, Period(each.since, each.until))):
        letter = _letter(mail, period)
        for message in messages:
            if due.filter(pk=message.pk).update(state=State.SENDING, tried_at=timezone.now()):
                state, trouble = _send(letter, message)
                ReportMessage.objects.filter(pk=message.pk).update(state=state, trouble=trouble[:500])


def messages_of(collection: Collection | None) -> QuerySet[ReportMessage]:
    return ReportMessage.objects.filter(mail__collection=collection).order_by("-pk")


def _check(recipients: list[str]) -> None:
    if not 0 < len(recipients) <= MAX_RECIPIENTS:
        raise ValidationError({"recipients": _("Give from 1 to %d addresses.") % MAX_RECIPIENTS})
    for address in recipients:
        try:
            validate_email(address if len(address) <= 254 else "")
        except ValidationError:
            raise ValidationError({"recipients": _("“%s” is not an e-mail address.") % address[:100]}) from None


def _letter(mail: ReportMail, period: Period) -> EmailMultiAlternatives:
    report = Report(mail.collection or Collection.objects.all(), period)
    page = reverse("reports:report", args=[mail.collection.slug] if mail.collection else [])
    context = {
        "report": report,
        "sections": sections_of(report),
        "mail": mail,
        "institution": settings.INSTITUTION,
        "link": f"{settings.APP_URL}{page}?since={period.since}&until={period.until}",
    }
    letter = EmailMultiAlternatives(
        one_line(f"[{settings.INSTITUTION}] {_('Progress report')}: {report.subject}, {period}"),
        render_to_string("dashboard/reports/letter.txt", context),
        reply_to=[mail.set_by.email] if mail.set_by and mail.set_by.is_active and mail.set_by.email else None,
        headers={"Auto-Submitted": "auto-generated"},
    )
    letter.attach_alternative(render_to_string("dashboard/reports/letter.html", context), "text/html")
    letter.attach(report.file_name, workbook_of(report), XLSX[1])
    return letter


def _send(letter: EmailMultiAlternatives, message: ReportMessage) -> tuple[str, str]:
    try:
        letter.from_email = sender()
        letter.to = [ascii_address(message.address)]
        letter.reply_to = [ascii_address(each) for each in letter.reply_to]
        letter.connection = mail_connection()
        letter.send()
    except smtplib.SMTPRecipientsRefused as error:
        code, said = next(iter(error.recipients.values()))
        trouble = f"{code} {said.decode(errors='replace')}"
        is_final = code >= 500 and is_about_recipient(trouble)
    except (OSError, ValueError) as error:
        is_final, trouble = isinstance(error, ValueError), str(error)
    else:
        return State.SENT if settings.MAIL_IS_SENT else State.FILED, ""
    is_over = is_final or timezone.now() - message.queued_at > GIVE_UP_AFTER
    return State.FAILED if is_over else State.WAITING, one_line(trouble)
