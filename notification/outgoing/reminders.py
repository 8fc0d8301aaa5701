"""What is sent without a round: automatic notice, and reminders."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Collection, Contact, Site
from collection.timeline import Actor, note
from notification.contacts.recipients import TO_ADDRESS, next_recipients
from notification.models import ASKING, Incoming, LetterKind, Notice, NoticeSettings, Progress, Round
from notification.outgoing.queue import Order, failed_attempts, queue, take_turn
from notification.preferences import first_letter, settings_of
from notification.responses import outcomes, permission_sync

State = Notice.State
AT_ONCE = 5000
CHANGEABLE = ("automatic", "use_webmaster", "answer_days", "reminders", "last_resort", "refusal_stops_capture")


@transaction.atomic
def change_settings(collection: Collection, actor: Actor, **changes: Any) -> NoticeSettings:
    take_turn(collection)
    stored = settings_of(collection)
    before = {name: getattr(stored, name) for name in CHANGEABLE}
    vars(stored).update(changes)
    stored.full_clean()
    stored.save()
    if stored.automatic and not before["automatic"]:
        waiting = outcomes.unreached(collection.sites.all()).values_list("pk", flat=True)
        note(list(waiting), actor, "automatic-notice", _("Automatic notice was switched on"))
    elif before["automatic"] and not stored.automatic:
        collection.notices.filter(round=None, kind__in=ASKING, state=State.QUEUED).delete()
    if stored.use_webmaster != before["use_webmaster"]:
        Progress.objects.filter(site__collection=collection).update(unguessable_url="")
    if stored.last_resort != before["last_resort"]:
        permission_sync.change_last_resort(collection, actor)
    return stored


def queue_automatic() -> None:
    for collection in Collection.objects.filter(notice_settings__automatic=True):
        if _unwritten(collection).exists():
            _queue_first_letters(collection)


def queue_reminders() -> None:
    asked = Notice.objects.filter(collection=OuterRef("pk"), state=State.SENT, kind__in=ASKING)
    for collection in Collection.objects.filter(Exists(asked)):
        if _unreminded(collection).exists():
            _queue_reminders(collection)


def _unwritten(collection: Collection) -> Any:
    """A message that staff cancelled is not made again behind their backs, nor one that would be refused again."""
    held = outcomes.attempted(State.FILED, State.REFUSED) | outcomes.attempted(State.CANCELLED, where=Q(detail=""))
    sites = outcomes.unreached(collection.sites.filter(state=Site.State.APPROVED))
    tried = Exists(Progress.objects.filter(site=OuterRef("pk"), unguessable_url=OuterRef("url")))
    known = outcomes.has_contact(kind=Contact.Kind.EMAIL, rank__lt=Contact.Rank.GUESSED)
    return sites.filter(known | ~Q(tried), ~held, ~outcomes.attempted(State.SENT), ~outcomes.out_of_attempts())


@transaction.atomic
def _queue_first_letters(collection: Collection) -> None:
    take_turn(collection)
    order = (F("producer__type__position").asc(nulls_last=True), "-high_priority", "pk")
    sites = list(_unwritten(collection).order_by(*order).only(*TO_ADDRESS)[:AT_ONCE])
    recipients, failed = next_recipients(collection, sites), failed_attempts([site.pk for site in sites])
    orders = [Order(site, recipients[site.pk], failed.get(site.pk, 0) + 1) for site in sites if site.pk in recipients]
    queue(collection, first_letter(collection), orders)
    Progress.objects.bulk_create(
        (Progress(site=site, unguessable_url=site.url) for site in sites if site.pk not in recipients),
        update_conflicts=True,
        unique_fields=["site"],
        update_fields=["unguessable_url"],
    )


def _unreminded(collection: Collection) -> Any:
    """Only after a message that a person released. A reply that staff have still to read is no silence."""
    arranged = settings_of(collection)
    if not arranged.reminders:
        return Site.objects.none()
    since = timezone.now() - timedelta(arranged.answer_days)
    released = Q(is_logged=False) & ~Q(round__state=Round.State.STOPPED)
    kinds = [*ASKING, LetterKind.REMINDER]
    reminders = outcomes.attempts_in(*set(State.values) - {State.DRAFT}, kinds=[LetterKind.REMINDER])
    enough = (
        reminders.filter(site=OuterRef("pk"))
        .order_by()
        .values("site")
        .annotate(n=Count("pk"))
        .filter(n__gte=arranged.reminders)
    )
    replied = Site.objects.filter(incoming__kind=Incoming.Kind.OTHER, incoming__state=Incoming.State.PENDING)
    return outcomes.collected(collection).filter(
        ~outcomes.answered(),
        outcomes.attempted(State.SENT, where=released),
        ~outcomes.attempted(State.SENT, kinds=kinds, where=Q(sent_at__gt=since)),
        ~outcomes.attempted(*Notice.ON_ITS_WAY, State.FILED, kinds=kinds),
        ~Exists(enough),
        ~Q(pk__in=replied.values("pk")),
        outcomes.has_contact(kind=Contact.Kind.EMAIL),
    )


@transaction.atomic
def _queue_reminders(collection: Collection) -> None:
    take_turn(collection)
    sites = list(_unreminded(collection).order_by("pk").only(*TO_ADDRESS)[:AT_ONCE])
    recipients = next_recipients(collection, sites)
    failed: dict[int, int] = defaultdict(int, failed_attempts([site.pk for site in sites]))
    orders = [Order(site, recipients[site.pk], failed[site.pk] + 1) for site in sites if site.pk in recipients]
    queue(collection, LetterKind.REMINDER, orders)
