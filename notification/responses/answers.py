"""Recording what owners say, through their page or through staff. It governs access at once."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from access.models import Answer, Permission
from access.policy import permissions
from access.policy.bulk import among
from access.policy.rules import today
from collection.audit.origins import By, acting_as
from collection.models import Contact, Producer, Site
from collection.sites.contacts import save_contact
from collection.sites.listings import require_home
from collection.timeline import Actor, note
from core.batches import batches
from core.languages.choice import in_english
from core.text import one_line, printable
from notification.contacts.recipients import contacts_behind, in_lower_case
from notification.models import Attempt, Basis, Decision, Incoming, Notice
from notification.models.notices import new_token
from notification.outgoing import delivery_status
from notification.outgoing.letters import Writer
from notification.preferences import first_letter
from notification.responses import permission_sync

MAX_COMMENT = 5000
MAX_EMBARGO = timedelta(36_600)
MAX_ANSWERS_PER_HOUR = 60  # through one link


class OwnerAnswer(NamedTuple):
    """What an owner says about some of their sites."""

    site_ids: Sequence[int]
    answer: str
    embargo_until: date | None = None
    lift_embargo: bool = False


@transaction.atomic
def decide(
    site_ids: Sequence[int],
    answer: str,
    basis: str,
    actor: Actor,
    *,
    source: str = "",
    comment: str = "",
    embargo_until: date | None = None,
    lift_embargo: bool = False,
    on: date | None = None,
    notice: Notice | None = None,
) -> None:
    """Record an answer. The owner's embargo stays as it is, unless `embargo_until` moves it or `lift_embargo` ends it.

    `source` names the licence or agreement, for all staff to read. `comment` is as private as contacts are.
    """
    if answer not in Answer.values:
        raise ValidationError({"answer": _("Choose an answer.")})
    if answer == Answer.REFUSED:
        embargo_until = None
    check_embargo(embargo_until, lift_embargo)
    if on and on > today():
        raise ValidationError({"on": _("This day is in the future. Enter today or an earlier day.")})
    words = ": ".join(filter(None, [str(Basis(basis).label), one_line(source)]))[:500]
    common: dict[str, object] = {"answer": answer, "basis": basis, "comment": printable(comment).strip()}
    common |= {"notice": notice, "answered_on": on or today()}
    common |= {"recorded_by": actor, "recorded_at": timezone.now()}
    for batch in batches(site_ids):
        if embargo_until or lift_embargo:
            permissions.set_owner_embargo(batch, embargo_until, actor)
        running = Permission.objects.filter(site__in=batch, owner_embargo_until__gt=today())
        embargoes = dict(running.values_list("site", "owner_embargo_until"))
        Decision.objects.bulk_create(Decision(site_id=pk, embargo_until=embargoes.get(pk), **common) for pk in batch)
        permissions.record_answer(batch, answer, actor, source=words, on=on)


def notice_behind(token: str) -> Notice | None:
    """Return the message that this link belongs to, if it can have reached anyone."""
    unsent = (Notice.State.DRAFT, Notice.State.CANCELLED)
    notices = Notice.objects.filter(token=token, link_is_closed=False).exclude(state__in=unsent).exclude(text="")
    return notices.select_related("collection").first()


def overridden(site_ids: Sequence[int]) -> QuerySet[Site]:
    """Return those of the sites where a curator's override stands in for the owner's answer."""
    return Site.objects.filter(pk__in=among(site_ids), permission__override__isnull=False).select_related("producer")


@in_english()
@transaction.atomic
def answer_as_owner(
    notice: Notice,
    site_ids: Sequence[int],
    owner_answers: Sequence[OwnerAnswer],
    *,
    comment: str = "",
    contact_name: str = "",
    contact_email: str = "",
) -> None:
    """Record what came through the owner's page. The comment and the contact are about all of `site_ids`."""
    since = timezone.now() - timedelta(hours=1)
    given = notice.decisions.filter(recorded_at__gt=since).order_by().values("recorded_at").distinct().count()
    if max(given, notice.incoming.filter(received_at__gt=since).count()) >= MAX_ANSWERS_PER_HOUR:
        raise ValidationError(_("This page has been submitted too often in the last hour. Please try again later."))
    with acting_as(By.OWNER, _("notice %d") % notice.pk):
        for each in owner_answers:
            decide(**each._asdict(), basis=Basis.PAGE, actor=None, comment=comment, notice=notice)
        if owner_answers and notice.state in (Notice.State.SENT, Notice.State.UNKNOWN):
            contacts_behind(notice).update(works=True, trouble="")
        delivery_status.confirm(Notice.objects.filter(pk=notice.pk), None)
    remarks = [printable(comment).strip()]
    if contact_email:
        _correct_contact(site_ids, one_line(contact_name), contact_email)
        remarks.append(_("The owner asks us to write to: %s") % f"{one_line(contact_name)} {contact_email}".strip())
    if overridden([pk for each in owner_answers for pk in each.site_ids]).exists():
        remarks.append(_("A curator's override applies instead of this answer. Check whether it should stay."))
    if any(remarks):
        said = "; ".join(dict.fromkeys(str(Answer(each.answer).label) for each in owner_answers)) or _("no new answer")
        _tell_staff(notice, site_ids, _("From the owner's page: %s") % said, "\n\n".join(filter(None, remarks)))


def _tell_staff(notice: Notice, site_ids: Sequence[int], subject: str, text: str) -> None:
    """Put an owner's remarks in the inbox, unless the same words wait there already."""
    if notice.incoming.filter(kind=Incoming.Kind.COMMENT, state=Incoming.State.PENDING, text=text).exists():
        return
    item = Incoming.objects.create(
        digest=new_token(),
        kind=Incoming.Kind.COMMENT,
        collection=notice.collection,
        notice=notice,
        sender=notice.address,
        sender_name=notice.name,
        subject=subject,
        text=text,
    )
    item.sites.add(*site_ids)


@transaction.atomic
def log_contact(
    site: Site, actor: Actor, *, channel: str, address: str, on: date | None = None, name: str = "", remark: str = ""
) -> Notice:
    """Record that staff told the owner themselves, which counts as notice. The letter is kept, with its link."""
    require_home(site)
    if on and not date(1990, 1, 1) < on <= today():
        raise ValidationError({"on": _("Enter today or an earlier day.")})
    at = datetime.combine(on, time(12), timezone.get_default_timezone()) if on and on != today() else timezone.now()
    address = in_lower_case(one_line(address)) if channel == Contact.Kind.EMAIL else one_line(address)
    notice = Notice(
        collection=site.collection,
        kind=first_letter(site.collection),
        channel=channel,
        address=address,
        name=one_line(name),
        state=Notice.State.SENT,
        detail=printable(remark).strip(),
        is_logged=True,
        logged_by=actor,
        sent_at=at,
    )
    notice.clean_fields(exclude=["round", "logged_by", "not_before", "claimed_at", "delayed_at", "failed_at"])
    attempt = Attempt(notice=notice, site=site, number=0)
    notice.subject, notice.text = Writer(site.collection).write(notice, [attempt])
    notice.save()
    attempt.save()
    if not site.producer.contacts.filter(kind=channel, address__iexact=address).exists():
        contact = Contact(producer=site.producer, kind=channel, address=address, name=notice.name)
        contact.source = _("Logged by staff")
        save_contact(contact, actor)
    if channel == Contact.Kind.PHONE:
        contacts_behind(notice).update(works=True, trouble="")
    note([site.pk], actor, "notice-logged", _("The owner was told by %s") % notice.get_channel_display().lower())
    permission_sync.follow_notices([site.pk], actor)
    return notice


def check_embargo(until: date | None, lift: bool) -> None:
    """Raise ValidationError unless an owner may ask for this."""
    if until and lift:
        raise ValidationError({"embargo_until": _("Either give a day or lift the embargo, not both.")})
    if until and not today() < until < today() + MAX_EMBARGO:
        raise ValidationError({"embargo_until": _("Choose a day after today, and within a hundred years.")})


def _correct_contact(site_ids: Sequence[int], name: str, address: str) -> None:
    """Make this the first address to try, ahead of any that the owner gave earlier."""
    for batch in batches(site_ids):
        for producer in Producer.objects.filter(sites__in=batch).distinct():
            contacts = producer.contacts.filter(kind=Contact.Kind.EMAIL)
            contact = contacts.filter(address__iexact=address).first() or Contact(producer=producer, address=address)
            contacts.filter(rank=Contact.Rank.OWNERS_CHOICE).exclude(pk=contact.pk).update(rank=Contact.Rank.KNOWN)
            contact.name = name or contact.name
            contact.source = _("The owner's page")
            contact.rank, contact.works = Contact.Rank.OWNERS_CHOICE, contact.works or None
            save_contact(contact, None)
