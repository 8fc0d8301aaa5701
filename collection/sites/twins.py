"""Twins: one site that several collections each capture and describe. Joining leaves one site, and a listing."""

from collections import defaultdict
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Collection, Event, Seed, Site
from collection.sites.counterparts import copy_contacts
from collection.sites.listing_actions import KEPT_APART, PUBLIC, SHAREABLE, make_listings, remove_listings
from collection.sites.merge import Merger, absorb_site
from collection.sites.moves import swap_holdings
from collection.sites.states import announce_change, described, lock, update
from collection.timeline import Actor
from core.db.id_lists import among


class Pair(NamedTuple):
    twin: Site  # which would become a listing
    home: Site


def pairs_in(collections: QuerySet[Collection]) -> list[Pair]:
    """Return each twin in these collections that is worth joining, with the site that would be the better home."""
    shared = Seed.objects.order_by().values("key").annotate(count=Count("*")).filter(count__gt=1).values("key")
    seeds = Seed.objects.filter(key__in=shared, site__listing_of=None, site__state__in=Site.COLLECTED)
    holders = defaultdict(set)
    for key, site_id in seeds.filter(collection__in=collections).values_list("key", "site"):
        holders[key].add(site_id)
    groups = [ids for ids in holders.values() if len(ids) > 1]
    if not groups:
        return []
    apart = Event.objects.filter(site=OuterRef("pk"), kind=KEPT_APART)
    offered = Site.objects.filter(SHAREABLE, ~Exists(apart), pk__in=among(list(set().union(*groups))))
    public = set(offered.filter(PUBLIC).values_list("pk", flat=True))
    sites = {site.pk: site for site in offered.select_related("collection", "producer")}

    def rank(pk: int) -> tuple[bool, bool, bool, int]:
        return pk not in public, not sites[pk].published_at, sites[pk].state != Site.State.APPROVED, pk

    home_of: dict[int, int] = {}
    for ids in groups:
        ranked = sorted(ids & sites.keys(), key=rank)
        for pk in ranked[1:]:
            home_of[pk] = min(ranked[0], home_of.get(pk, ranked[0]), key=rank)
    pairs = [Pair(sites[pk], sites[home]) for pk, home in home_of.items() if home not in home_of]
    return sorted(pairs, key=lambda pair: (pair.home.sort_name, pair.twin.pk))


def twins_of(site: Site) -> QuerySet[Site]:
    """Return the sites that other collections have collected at any of this one's seeds."""
    if site.listing_of_id or site.state not in Site.COLLECTED:
        return Site.objects.none()
    seeds = Seed.objects.filter(key__in=site.seeds.values("key")).exclude(site=site)
    return Site.objects.filter(pk__in=seeds.values("site"), state__in=Site.COLLECTED, listing_of=None)


@transaction.atomic
def join(twin: Site, home: Site, actor: Actor) -> tuple[Site, Merger]:
    """Merge a twin into the site at its home, and put a listing in its place. Return that, and what the merge did."""
    for site in sorted((twin, home), key=lambda site: site.pk):
        lock(site)
    if not twins_of(home).filter(pk=twin.pk).exists():
        raise ValidationError(_("Only approved or inactive sites that share a seed across collections can be joined."))
    added = _seeds_to_add(twin, home)
    own = ("collection", "producer", "url", "state", "profile", "bucket", "high_priority", "tags", "notes")
    listing = Site.objects.create(**{name: getattr(twin, name) for name in (*own, "created_at")})

    def put_listing_in_place(merger: Merger) -> None:
        swap_holdings(twin, listing)
        twin.seeds.update(site=listing)
        Seed.objects.bulk_create(added)
        merger.gained += [_("Seed: %s") % seed.url for seed in added]
        merger.gained += [_("Contact: %s") % address for address in copy_contacts(twin.producer, home.producer)]
        update([twin.pk], profile=None, bucket=None, high_priority=False, tags=[], notes="", moved_at=timezone.now())
        twin.refresh_from_db()

    merger = absorb_site(twin, home, actor, first=put_listing_in_place)
    make_listings({listing.pk: home.pk}, actor)
    remove_listings(home.listings.filter(collection=home.collection_id), actor)
    announce_change([listing.pk], actor)
    listing.refresh_from_db()
    return listing, merger


def _seeds_to_add(twin: Site, home: Site) -> list[Seed]:
    """Return copies, for the home, of the seeds that only the twin has."""
    lacking = twin.seeds.exclude(key__in=home.seeds.values("key"))
    others = Seed.objects.filter(Q(key__in=lacking.values("key")), collection=home.collection_id)
    if seed := others.first():
        message = _("In “%(collection)s”, %(url)s is a seed of %(site)s. Merge the two sites there first.")
        raise ValidationError(message % {"collection": home.collection, "url": seed.url, "site": described(seed.site)})
    kept = ("url", "key", "starts_on", "ends_on")
    return [Seed(site=home, collection_id=home.collection_id, **values) for values in lacking.values(*kept)]
