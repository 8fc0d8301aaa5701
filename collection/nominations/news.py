"""Telling nominators of decisions and changes, on their pages and in one message for all that is new."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.models import Bucket, Nomination, NominationMessage, Site
from collection.profiles.crawl_settings import bucket_id_of, profile_of
from collection.profiles.descriptions import describe
from collection.signals import site_merged, sites_adjusted, sites_deactivated, sites_reactivated
from collection.sites.states import described
from collection.timeline import Actor
from core.batches import batches
from core.jobs import enqueue_on_commit, periodic
from core.languages.catalogues import ENGLISH, origin_of_letter, speaking
from core.leases import Lease
from core.mail import send_to_each

REACHABLE = Q(nominator__isnull=False) | Q(guest__isnull=False)
_STANDING = (*Nomination.UNDECIDED, Nomination.State.APPROVED)


def tell(nomination_ids: Iterable[int], actor: Actor, text: str, *, even_the_actor: bool = False) -> None:
    """Send a message to the nominators, by default leaving out the actor."""
    told = 0
    for batch in batches(nomination_ids):
        chosen = _of_others(Nomination.objects.filter(pk__in=batch), None if even_the_actor else actor)
        told += _store(dict.fromkeys(chosen.values_list("pk", flat=True), text))
    if told:
        enqueue_on_commit(mail_nominators)


def with_news(user: User) -> QuerySet[Nomination]:
    """Return the user's nominations that have an unread message, or a question to answer."""
    unread = NominationMessage.objects.filter(unread=True).values("nomination")
    return user.nominations.filter(Q(pk__in=unread) | Q(state=Nomination.State.RETURNED))


def mark_read(nominations: QuerySet[Nomination]) -> None:
    NominationMessage.objects.filter(unread=True, nomination__in=nominations.values("pk")).update(unread=False)


def profile_in_words(site: Site) -> str:
    return describe(profile_of(site), site.url)


def tell_the_merged(site_ids: list[int], actor: Actor, text: str) -> None:
    """Tell the nominators whose nominations were merged into these sites, as they await the decision too."""
    for batch in batches(site_ids):
        merged = Nomination.objects.filter(site__merged_into__in=batch, state=Nomination.State.MERGED)
        tell(merged.values_list("pk", flat=True), actor, text)


@receiver(sites_adjusted)
def _tell_of_changes(site_ids: list[int], actor: Actor, **_details: Any) -> None:
    told = 0
    for batch in batches(site_ids):
        standing = _of_others(Nomination.objects.filter(site__in=batch, state__in=_STANDING), actor)
        found = list(standing.select_related("site__collection", "site__producer__type"))
        if found:
            buckets = Bucket.objects.in_bulk({bucket_id_of(nomination.site) or 0 for nomination in found})
            # An edit is often several changes in a row, and the last says it all.
            NominationMessage.objects.filter(nomination__in=found, unread=True, is_summary=True).delete()
            told += _store({each.pk: _summary(each.site, buckets) for each in found}, is_summary=True)
    if told:
        enqueue_on_commit(mail_nominators)


@receiver(site_merged)
def _close_merged(merged: Site, kept: Site, actor: Actor, **_details: Any) -> None:
    undecided = merged.nominations.filter(state__in=Nomination.UNDECIDED)
    undecided.update(state=Nomination.State.MERGED, answer="", decided_at=timezone.now())
    text = _("Merged with %(site)s, which is %(state)s")
    details = {"site": described(kept), "state": kept.get_state_display().lower()}
    tell(merged.nominations.values_list("pk", flat=True), actor, text % details)


@receiver(sites_deactivated)
@receiver(sites_reactivated)
def _tell_of_standing(signal: Any, site_ids: list[int], actor: Actor, **_details: Any) -> None:
    text = _("No longer being captured") if signal is sites_deactivated else _("Being captured again")
    ids = (Nomination.objects.filter(site__in=batch).values_list("pk", flat=True) for batch in batches(site_ids))
    tell([pk for some in ids for pk in some], actor, text)


def _of_others(nominations: QuerySet[Nomination], actor: Actor) -> QuerySet[Nomination]:
    reachable = nominations.filter(REACHABLE)
    return reachable.exclude(nominator=actor) if actor else reachable


def _store(texts: dict[int, str], *, is_summary: bool = False) -> int:
    now = timezone.now()
    NominationMessage.objects.bulk_create(
        NominationMessage(nomination_id=pk, at=now, text=text, is_summary=is_summary, unread=True, mail_after=now)
        for pk, text in texts.items()
    )
    return len(texts)


def _summary(site: Site, buckets: dict[int, Bucket]) -> str:
    bucket = buckets.get(bucket_id_of(site) or 0)
    return _("Changed by staff. It now reads: %(site)s. %(profile)s Frequency: %(bucket)s.") % {
        "site": described(site),
        "profile": profile_in_words(site),
        "bucket": bucket or _("Once"),
    }


LEASE = Lease(timedelta(minutes=15), "mail_after")  # mail that fails is tried again when it expires
GIVE_UP_AFTER = timedelta(days=7)
MAX_LISTED = 50


@periodic(seconds=300)
def mail_nominators() -> None:
    now = timezone.now()
    due = LEASE.expired(NominationMessage.objects.all())
    if not due.exists():
        return
    LEASE.release(due.filter(at__lt=now - GIVE_UP_AFTER))
    expiry = now + LEASE.duration  # which also tells this claim from any other
    LEASE.claim(due, mail_after=expiry)
    claimed = NominationMessage.objects.filter(mail_after=expiry)
    by_address = defaultdict(list)
    columns = ("pk", "nomination__nominator__email", "nomination__nominator__is_active", "nomination__guest__email")
    for pk, user, active, guest, language in claimed.values_list(*columns, "nomination__guest__language"):
        by_address[(user if active else guest) or "", language or ENGLISH].append(pk)
    for (address, language), ids in by_address.items():
        if not address or send_to_each([address], *_letter(ids, language)):
            for batch in batches(ids):
                LEASE.release(NominationMessage.objects.filter(pk__in=batch))


def _letter(ids: list[int], language: str) -> tuple[str, str]:
    with speaking(language):
        subject, text = _news(ids)
        return subject, text + origin_of_letter()


def _news(ids: list[int]) -> tuple[str, str]:
    listed = NominationMessage.objects.filter(pk__in=ids[:MAX_LISTED])
    texts: dict[Nomination, list[str]] = defaultdict(list)
    related = ("nomination__guest", "nomination__site__producer", "nomination__site__collection")
    for message in listed.select_related(*related):
        texts[message.nomination].append(message.translated_text)
    parts = ["\n".join([described(each.site), *said, _link(each)]) for each, said in texts.items()]
    collections = dict.fromkeys(nomination.site.collection for nomination in texts)
    if more := len(ids[MAX_LISTED:]):
        parts.append(ngettext("There is %d more update.", "There are %d more updates.", more) % more)
        if any(nomination.nominator_id for nomination in texts):
            parts += [settings.APP_URL + reverse("collection:own_nominations", args=[c.slug]) for c in collections]
    subject = ngettext("News of your nomination to %s", "News of your nominations to %s", len(texts))
    return subject % ", ".join(map(str, collections)), "\n\n".join(parts) + "\n"


def _link(nomination: Nomination) -> str:
    page = nomination.guest if hasattr(nomination, "guest") else nomination
    words = _("Answer here: %s") if nomination.state == Nomination.State.RETURNED else "%s"
    return words % (settings.APP_URL + page.get_absolute_url())
