"""What became of a message: it went out, it bounced, or nobody knows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Site
from collection.timeline import Actor, note
from core.batches import batches
from core.text import one_line
from notification.contacts.recipients import contacts_behind, next_recipients
from notification.models import ASKING, Attempt, LetterKind, Notice, Round
from notification.outgoing import refusals
from notification.outgoing.letters import ABOUT_ROBOTS
from notification.outgoing.queue import Order, lock_collection, queue
from notification.preferences import first_letter
from notification.responses import outcomes, permission_sync

State = Notice.State
CAN_GO_AGAIN = (State.FILED, State.UNKNOWN, State.REFUSED)
CAN_BE_CANCELLED = (State.QUEUED, *CAN_GO_AGAIN)
MAX_SEND_TIME = timedelta(minutes=3)  # well above the mail server's time limits


def site_ids_of(notices: Iterable[Notice]) -> list[int]:
    return list(Attempt.objects.filter(notice__in=notices).values_list("site", flat=True))


def settle() -> None:
    """Record on their sites the messages that went out. Doing it for many at once keeps a large round quick."""
    while Notice.objects.filter(is_to_be_settled=True).exists():
        with transaction.atomic():
            notices = list(Notice.objects.filter(is_to_be_settled=True).defer("text").select_for_update()[:200])
            _settle(notices)


@transaction.atomic
def bounce(notice: Notice, reason: str, actor: Actor = None) -> bool:
    """Mark the contact, take the notice back and write to the next contact. Return False if there was nothing to do."""
    reason = one_line(reason)[:500]
    if not _fail(notice, State.BOUNCED, reason):
        return False
    contacts_behind(notice).update(works=False, trouble=reason)
    site_ids = site_ids_of([notice])
    note(site_ids, actor, "bounce", _("%s could not be delivered") % notice.get_kind_display())
    permission_sync.follow_notices(site_ids, actor)
    try_next_contacts(notice, list(notice.attempts.select_related("site")), actor, step=1)
    return True


@transaction.atomic
def refuse(notice: Notice, reason: str) -> bool:
    """Take the notice back, but blame no contact and count no attempt. Return False if there was nothing to do."""
    reason = one_line(reason)[:500]
    if not _fail(notice, State.REFUSED, reason):
        return False
    site_ids = site_ids_of([notice])
    text = _("%s was refused, though no fault was found with the address")
    note(site_ids, None, "notice-refused", text % notice.get_kind_display())
    permission_sync.follow_notices(site_ids, None)
    refusals.count_refusal(notice, reason)
    return True


def _fail(notice: Notice, state: str, reason: str) -> bool:
    """Record that a message which was tried did not arrive. Return False if it was not tried, or did arrive."""
    lock_collection(notice.collection)
    tried = Q(state__in=[State.SENDING, State.SENT, State.UNKNOWN])
    if state == State.BOUNCED:  # a person, or a later bounce, may know more than a refusal said
        tried |= Q(state=State.REFUSED) | Q(state=State.QUEUED, refused_at__isnull=False)
    current = Notice.objects.select_for_update().filter(tried, pk=notice.pk).first()
    if not current or current.decisions.exists():  # an alias can fail for one of its people and reach another
        return False
    if current.is_to_be_settled:
        _settle([current])
    Notice.objects.filter(pk=notice.pk).update(state=state, failed_at=timezone.now(), detail=reason)
    return True


def try_next_contacts(notice: Notice, attempts: Sequence[Attempt], actor: Actor, step: int) -> None:
    """Write to each site's next contact. `step` is 0 if this message never went out, and so was no attempt."""
    collection, within = notice.collection, notice.round
    if within and Round.objects.filter(pk=within.pk, state=Round.State.STOPPED).exists():
        return
    kind = notice.kind
    if kind == LetterKind.REMINDER and step:  # the next contact has had nothing to be reminded of
        kind = first_letter(collection)
        within = None
    sites = Site.objects.filter(state__in=Site.COLLECTED)
    if kind not in ABOUT_ROBOTS:
        sites = sites.filter(~outcomes.answered(), ~outcomes.attempted(*Notice.ON_ITS_WAY))
    for batch in batches(attempts):
        ids = set(sites.filter(pk__in=[each.site_id for each in batch]).values_list("pk", flat=True))
        wanted = [each for each in batch if each.site_id in ids]
        # What staff did themselves is no release: its failure sends nothing.
        further = [] if notice.is_logged else [each for each in wanted if not (step and each.is_last)]
        recipients = next_recipients(collection, [each.site for each in further])
        orders = [
            Order(each.site, recipients[each.site_id], each.number + step, each.paths)
            for each in further
            if each.site_id in recipients
        ]
        queue(collection, kind, orders, within)
        if kind in ASKING and not notice.is_logged:
            lost = [each.site_id for each in wanted if each.site_id not in recipients and each.number + step > 1]
            permission_sync.exhaust(collection, lost, actor, _("Every attempt to reach the owner has failed"))


def abandon_stalled() -> None:
    """Mark as unknown the messages whose worker died. The server may have taken them, so only a person resends them."""
    stalled = Notice.objects.filter(state=State.SENDING, claimed_at__lt=timezone.now() - MAX_SEND_TIME)
    for notice in stalled:
        mark_unknown(notice, _("The worker stopped while it was handing this message to the mail server."))


@transaction.atomic
def mark_unknown(notice: Notice, reason: str) -> None:
    if Notice.objects.filter(pk=notice.pk, state=State.SENDING).update(state=State.UNKNOWN, detail=reason):
        text = _("%s may or may not have been sent, and does not count as notice")
        note(site_ids_of([notice]), None, "notice-unknown", text % notice.get_kind_display())


@transaction.atomic
def confirm(notices: QuerySet[Notice], actor: Actor) -> int:
    """Mark messages of unknown delivery as sent, because the mail server's log, a reply or an answer shows it."""
    unknown = Notice.objects.filter(pk__in=notices.values("pk"), state=State.UNKNOWN)
    found = list(unknown.select_for_update())
    unknown.update(state=State.SENT, sent_at=Coalesce(F("sent_at"), F("claimed_at")), detail="")
    for batch in batches(found):
        site_ids = site_ids_of(batch)
        note(site_ids, actor, "notice-sent", _("A message whose delivery was unknown is confirmed as sent"))
        permission_sync.follow_notices(site_ids, actor)
    return len(found)


@transaction.atomic
def send_again(notices: QuerySet[Notice], actor: Actor) -> int:
    """Queue filed, refused and unknown messages again. The owner may then get an unknown one twice."""
    chosen = Notice.objects.filter(pk__in=notices.values("pk"), state__in=CAN_GO_AGAIN)
    note(site_ids_of(chosen), actor, "notice-again", _("The message will be sent again"))
    reset = {"detail": "", "sent_at": None, "failed_at": None, "not_before": None, "deferrals": 0}
    return chosen.update(state=State.QUEUED, is_to_be_settled=False, **reset)


@transaction.atomic
def cancel(notices: QuerySet[Notice], actor: Actor) -> int:
    """Cancel those of the messages that are not known to have gone out."""
    chosen = Notice.objects.filter(pk__in=notices.values("pk"), state__in=CAN_BE_CANCELLED)
    note(site_ids_of(chosen), actor, "notice-cancelled", _("A message to the owner was cancelled"))
    return chosen.update(state=State.CANCELLED, detail="", is_to_be_settled=False)


@transaction.atomic
def close_link(notices: QuerySet[Notice], actor: Actor) -> bool:
    """Close the link of one message that reached the wrong person. Its answers stand until staff change them."""
    if notices.filter(link_is_closed=False).update(link_is_closed=True):
        note(site_ids_of(notices), actor, "link-closed", _("The link to the owner's page was closed"))
    return True


# What staff can do with a message. Each returns a false value if it does not apply.
ACTIONS: dict[str, Callable[[QuerySet[Notice], Actor], int]] = {
    "again": send_again,
    "arrived": confirm,
    "cancel": cancel,
    "returned": lambda notices, actor: bounce(notices.get(), _("Staff marked it as undeliverable."), actor),
    "close-link": close_link,
}


def _settle(notices: list[Notice]) -> None:
    by_pk = {notice.pk: notice for notice in notices}
    lines = defaultdict(list)
    sent = []
    for pk, site, number in Attempt.objects.filter(notice__in=notices).values_list("notice", "site", "number"):
        notice = by_pk[pk]
        if notice.state == State.FILED:
            text = _("%(letter)s was put in the outbox folder, and not sent")
        elif notice.kind == LetterKind.REMINDER:
            text = _("%(letter)s sent by e-mail")
        else:
            text = _("%(letter)s sent by e-mail (attempt %(number)d)")
        lines[text % {"letter": notice.get_kind_display(), "number": number}].append(site)
        if notice.state == State.SENT and notice.kind in ASKING:
            sent.append(site)
    Notice.objects.filter(pk__in=by_pk).update(is_to_be_settled=False)
    for text, site_ids in lines.items():
        note(site_ids, None, "notice-sent", text)
    permission_sync.follow_notices(sent, None)
