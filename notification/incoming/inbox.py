"""The inbox: replies, comments, unmatched mail and takedown requests, on which only a person decides."""

from collections.abc import Sequence
from datetime import timedelta
from ipaddress import IPv4Address, IPv6Address, ip_network
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from access.models import Answer, Takedown
from access.policy import takedowns
from access.policy.rules import today
from access.replay.links import typed_url
from acquisition.models import Resource
from collection.models import Collection, Seed, Site
from collection.permissions import Ability, Visitor, collections_for
from collection.sites.seed_keys import at_address
from collection.timeline import Actor, note
from core.text import one_line, printable
from crawler.surt import url_key
from notification.incoming import waiting_replies
from notification.models import Basis, Incoming
from notification.responses.answers import decide

PER_SENDER = 20  # takedown requests in an hour
PER_ARCHIVE = 500


def visible_to(user: Visitor) -> QuerySet[Incoming]:
    """Return the messages of the user's collections. Unmatched ones could concern any, so are for administrators."""
    items = Incoming.objects.defer("original")
    return items if user.is_superuser else items.filter(collection__in=collections_for(user, Ability.CURATE))


def inbox_of(collection: Collection, user: Visitor) -> QuerySet[Incoming]:
    return visible_to(user).filter(Q(collection=collection) | Q(collection=None))


@transaction.atomic
def request_takedown(
    network: IPv4Address | IPv6Address | None, *, url: str, name: str, email: str, reason: str, extent: str = ""
) -> None:
    """File a request with each collection that holds the address. The sender is not told whether any does."""
    try:
        url = typed_url(url)
    except ValidationError as error:
        raise ValidationError({"url": error}) from None
    block = network and ip_network((network, 64 if network.version == 6 else 32), strict=False)
    sender = _keyed(str(block))
    since = timezone.now() - timedelta(hours=1)
    recent = Incoming.objects.filter(kind=Incoming.Kind.TAKEDOWN, received_at__gt=since).values("url", "text")
    if recent.filter(network=sender).distinct().count() >= PER_SENDER or recent.distinct().count() >= PER_ARCHIVE:
        raise ValidationError(_("We have had too many requests in the last hour. Please try again later."))
    holders: dict[int | None, list[int]] = {}
    for site, collection in sites_holding(url).values_list("pk", "collection")[:200]:
        holders.setdefault(collection, []).append(site)
    fields: dict[str, object] = {"kind": Incoming.Kind.TAKEDOWN, "url": url, "subject": url[:500]}
    fields["text"] = printable(reason).strip()
    fields |= {"sender": email.lower(), "sender_name": one_line(name), "network": sender}
    fields["is_for_whole_site"] = extent == Takedown.Extent.SITE
    for holder, site_ids in (holders or {None: []}).items():
        digest = _keyed(repr([holder, url, extent, email, reason, today()]))  # a double click counts once
        item, is_new = Incoming.objects.get_or_create(digest=digest, defaults=fields | {"collection_id": holder})
        if is_new:
            item.sites.add(*site_ids)
            note(site_ids, None, "takedown-requested", _("Someone asked us to take down %s") % url)


def sites_holding(url: str) -> QuerySet[Site]:
    captured = Resource.objects.filter(key=url_key(url)).values("capture__site")
    seeded = Seed.objects.filter(at_address(url), collection__in=Collection.objects.all()).values("site")
    return Site.objects.filter(Q(pk__in=captured) | Q(pk__in=seeded))


@transaction.atomic
def file_under(item: Incoming, site: Site, actor: Actor) -> None:
    """File a message under a site, because no notice matched it or it concerns a further site."""
    if item.collection_id not in (None, site.collection_id):
        raise ValidationError({"site": _("This message belongs to another collection.")})
    item.collection = site.collection
    item.save(update_fields=["collection"])
    item.sites.add(site)
    note([site.pk], actor, "reply", _("A message in the inbox was filed under this site"))


@transaction.atomic
def record_decision(item: Incoming, site_ids: Sequence[int], answer: str, actor: Actor, **options: Any) -> None:
    """Record a message's answer, with the `options` of `decide`. Close it once all of its sites have one from it."""
    if not site_ids or not set(site_ids) <= set(item.sites.values_list("pk", flat=True)):
        raise ValidationError({"sites": _("Choose at least one of the sites that the message is filed under.")})
    basis = Basis.REPLY if item.kind == Incoming.Kind.OTHER else Basis.STAFF
    on = timezone.localdate(item.received_at, timezone.get_default_timezone())
    decide(site_ids, answer, basis, actor, on=on, notice=item.notice, **options)
    if not item.sites.exclude(decisions__recorded_at__gte=item.received_at).exists():
        _finish(Incoming.objects.filter(pk=item.pk), _("Recorded: %s") % Answer(answer).label, actor)


@transaction.atomic
def grant_takedown(item: Incoming, collection: Collection, actor: Actor, *, url: str, extent: str) -> Takedown:
    takedown = takedowns.take_down(collection, actor, url=url, extent=extent, reason=reason_for(item))
    this = Incoming.objects.filter(pk=item.pk)
    this.filter(collection=None).update(collection=collection)
    _finish(this, _("Taken down: %s") % takedown.get_extent_display().lower(), actor)
    return takedown


def reason_for(item: Incoming) -> str:
    return _("Requested through the inbox (message %d)") % item.pk


@transaction.atomic
def close(items: QuerySet[Incoming], outcome: str, actor: Actor) -> int:
    """Close messages with no decision. A site that waited only for them can then open."""
    chosen = Incoming.objects.filter(pk__in=items.values("pk"), state=Incoming.State.PENDING)
    sites = Site.objects.filter(incoming__in=chosen).values_list("pk", flat=True).distinct()
    note(list(sites), actor, "reply-closed", _("A message in the inbox was closed with no decision"))
    return _finish(chosen, one_line(outcome) or _("No decision needed"), actor)


def _finish(items: QuerySet[Incoming], outcome: str, actor: Actor) -> int:
    waiting_replies.release(items, actor)
    return items.update(state=Incoming.State.DONE, outcome=outcome[:500], closed_by=actor, closed_at=timezone.now())


def _keyed(text: str) -> str:
    return salted_hmac("takedown-request", text, algorithm="sha256").hexdigest()
