"""What is sent without a round: automatic notice, and reminders."""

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
from notification.outgoing.queue import Order, failed_attempts, lock_collection, queue
from notification.preferences import first_letter, settings_of
from notification.responses import outcomes, permission_sync

State = Notice.State
BATCH_SIZE = 5000
CHANGEABLE = ("automatic", "use_webmaster", "answer_days", "reminders", "last_resort", "refusal_stops_capture")


@transaction.atomic
def change_settings(collection: Collection, actor: Actor, **changes: Any) -> NoticeSettings:
    lock_collection(collection)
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
        if _needing_first_letter(collection).exists():
            _queue_first_letters(collection)


def queue_reminders() -> None:
    asked = Notice.objects.filter(collection=OuterRef("pk"), state=State.SENT, kind__in=ASKING)
    for collection in Collection.objects.filter(Exists(asked)):
        if _needing_reminder(collection).exists():
            _queue_reminders(collection)


def _needing_first_letter(collection: Collection) -> Any:
    """Return the sites to write to. A message that staff cancelled, or that was refused, is not made again."""
    held = outcomes.attempted(State.FILED, State.REFUSED) | outcomes.attempted(State.CANCELLED, where=Q(detail=""))
    sites = outcomes.unreached(collection.sites.filter(state=Site.State.APPROVED))
    tried = Exists(Progress.objects.filter(site=OuterRef("pk"), unguessable_url=OuterRef("url")))
    known = outcomes.has_contact(kind=Contact.Kind.EMAIL, rank__lt=Contact.Rank.GUESSED)
    return sites.filter(known | ~Q(tried), ~held, ~outcomes.attempted(State.SENT), ~outcomes.out_of_attempts())


@transaction.atomic
def _queue_first_letters(collection: Collection) -> None:
    lock_collection(collection)
    order = (F("producer__type__position").asc(nulls_last=True), "-high_priority", "pk")
    sites = list(_needing_first_letter(collection).order_by(*order).only(*TO_ADDRESS)[:BATCH_SIZE])
    addressed = _queue_letters(collection, first_letter(collection), sites)
    Progress.objects.bulk_create(
        (Progress(site=site, unguessable_url=site.url) for site in sites if site.pk not in addressed),
        update_conflicts=True,
        unique_fields=["site"],
        update_fields=["unguessable_url"],
    )


def _needing_reminder(collection: Collection) -> Any:
    """Return the sites whose owners have not answered a message that a person released. An unread reply counts."""
    options = settings_of(collection)
    if not options.reminders:
        return Site.objects.none()
    since = timezone.now() - timedelta(options.answer_days)
    released = Q(is_logged=False) & ~Q(round__state=Round.State.STOPPED)
    kinds = [*ASKING, LetterKind.REMINDER]
    reminders = outcomes.attempts_in(*set(State.values) - {State.DRAFT}, kinds=[LetterKind.REMINDER])
    counts = reminders.filter(site=OuterRef("pk")).order_by().values("site").annotate(count=Count("pk"))
    replied = Site.objects.filter(incoming__kind=Incoming.Kind.OTHER, incoming__state=Incoming.State.PENDING)
    return outcomes.collected(collection).filter(
        ~outcomes.answered(),
        outcomes.attempted(State.SENT, where=released),
        ~outcomes.attempted(State.SENT, kinds=kinds, where=Q(sent_at__gt=since)),
        ~outcomes.attempted(*Notice.ON_ITS_WAY, State.FILED, kinds=kinds),
        ~Exists(counts.filter(count__gte=options.reminders)),
        ~Q(pk__in=replied.values("pk")),
        outcomes.has_contact(kind=Contact.Kind.EMAIL),
    )


@transaction.atomic
def _queue_reminders(collection: Collection) -> None:
    lock_collection(collection)
    sites = list(_needing_reminder(collection).order_by("pk").only(*TO_ADDRESS)[:BATCH_SIZE])
    _queue_letters(collection, LetterKind.REMINDER, sites)


def _queue_letters(collection: Collection, kind: str, sites: list[Site]) -> set[int]:
    """Queue a letter for each site that has an address, and return the ids of those sites."""
    recipients = next_recipients(collection, sites)
    failed = failed_attempts([site.pk for site in sites])
    orders = [Order(site, recipients[site.pk], failed.get(site.pk, 0) + 1) for site in sites if site.pk in recipients]
    queue(collection, kind, orders)
    return set(recipients)
