"""Sending what is queued, at a limited rate and never twice.

A message is marked as being sent, and that is committed, before the mail server hears of it. So a crash can leave
one message's delivery unknown, but cannot repeat it.
"""

import logging
import time
from contextlib import closing
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Collection, Contact, Site
from core.db.sqlite_log import durable_commits
from notification.models import ASKING, Attempt, MailLink, Notice, Round
from notification.outgoing import delivery_status, refusals
from notification.outgoing.letters import ABOUT_ROBOTS, Writer
from notification.outgoing.refusal_causes import is_about_recipient
from notification.outgoing.smtp import Handover, MailClient, Result

log = logging.getLogger(__name__)

State = Notice.State
RUN_SECONDS = 10  # then the worker's thread is free for other tasks
MAX_DEFERRALS = 40  # with the pauses below, about five days
MAX_PAUSE = timedelta(hours=4)


def send_due() -> bool:
    """Send the messages that are due. Return True if time ran out, so that more can be sent at once."""
    delivery_status.abandon_stalled()
    try:
        return _due().exists() and _has_allowance() and _send_some()
    finally:
        delivery_status.settle()


def _send_some() -> bool:
    writer = cache(lambda pk: Writer(Collection.objects.get(pk=pk)))
    with closing(MailClient()) as client, durable_commits():
        try:
            client.open()
        except (OSError, ValueError) as error:
            return _report_outage(str(error))
        deadline = time.monotonic() + RUN_SECONDS
        has_worked = False
        while time.monotonic() < deadline:
            with transaction.atomic():
                MailLink.objects.select_for_update().get_or_create(name=MailLink.SMTP)  # one count for all workers
                notice = _due().select_for_update().first() if _has_allowance() else None
                if not notice:
                    return False
                if not _claim(notice, writer(notice.collection_id)):
                    continue
            handover = client.hand_over(notice)
            _record(notice, handover)
            if handover.result in (Result.OUTAGE, Result.UNKNOWN):
                return _report_outage(handover.detail)
            if not has_worked:
                MailLink.report(MailLink.SMTP)
                has_worked = True
    return True


def _due() -> QuerySet[Notice]:
    due = Notice.objects.filter(Q(not_before=None) | Q(not_before__lte=timezone.now()), state=State.QUEUED)
    return due.exclude(round__in=Round.objects.filter(state=Round.State.PAUSED))


def _has_allowance() -> bool:
    recent = Notice.objects.filter(claimed_at__gt=timezone.now() - timedelta(minutes=1))
    return recent.count() < settings.MAIL_PER_MINUTE


def _claim(notice: Notice, writer: Writer) -> bool:
    """Mark a message as being sent, unless its owners have answered or its contact has changed while it waited."""
    contact = Contact.objects.filter(producer=OuterRef("site__producer"), address__iexact=notice.address)
    alike = {"notice__kind": notice.kind, "notice__address": notice.address, "notice__state": State.SENT}
    attempts = notice.attempts.select_related("site__producer").annotate(
        answer=F("site__permission__answer"),
        is_addressed=Exists(contact.exclude(works=False)),
        has_had_it=Exists(Attempt.objects.filter(site=OuterRef("site"), **alike)),
    )
    wanted: list[Attempt] = []
    readdressed: list[Attempt] = []
    dropped: list[Attempt] = []
    for each in attempts:
        is_settled = (each.answer and notice.kind not in ABOUT_ROBOTS) or (each.has_had_it and notice.kind in ASKING)
        if is_settled or each.site.state not in Site.COLLECTED:
            dropped.append(each)
        elif each.is_addressed:
            wanted.append(each)
        else:
            readdressed.append(each)
    if wanted:
        notice.subject, notice.text = writer.write(notice, wanted)
        notice.state = State.SENDING
        notice.claimed_at = timezone.now()
        for gone in dropped + readdressed:
            gone.delete()
    else:
        notice.state = State.CANCELLED
        notice.detail = _("The contact was changed, or no longer works.") if readdressed else _("No longer needed.")
    notice.save(update_fields=["subject", "text", "language", "state", "claimed_at", "detail"])
    if readdressed:
        delivery_status.try_next_contacts(notice, readdressed, None, step=0)
    return bool(wanted)


def _record(notice: Notice, handover: Handover) -> None:
    result, detail = handover
    ours = Notice.objects.filter(pk=notice.pk, state__in=[State.SENDING, State.UNKNOWN])
    now = timezone.now()
    if result in (Result.SENT, Result.FILED):
        state, at = (State.SENT, now) if result == Result.SENT else (State.FILED, None)
        ours.update(state=state, sent_at=at, detail="", is_to_be_settled=True)
    elif result == Result.UNKNOWN:
        delivery_status.mark_unknown(notice, detail)
    elif result == Result.OUTAGE:
        # Others go first next time, in case it is this message that makes the server hang up.
        ours.update(state=State.QUEUED, detail=detail, not_before=now + timedelta(seconds=30))
    elif result == Result.REFUSED or (result == Result.DEFERRED and notice.deferrals < MAX_DEFERRALS):
        pause = min(timedelta(minutes=2 ** min(notice.deferrals, 10)), MAX_PAUSE)
        deferrals = min(notice.deferrals + 1, MAX_DEFERRALS)
        ours.update(state=State.QUEUED, detail=detail, deferrals=deferrals, not_before=now + pause, delayed_at=now)
        if result == Result.REFUSED:
            refusals.count_refusal(notice, detail)
    elif result == Result.BAD_ADDRESS or is_about_recipient(detail):
        delivery_status.bounce(notice, detail)
    else:
        delivery_status.refuse(notice, detail)


def _report_outage(detail: str) -> bool:
    log.warning("Notices wait, because the mail server cannot be used: %s", detail)
    MailLink.report(MailLink.SMTP, detail or _("No answer."))
    return False
