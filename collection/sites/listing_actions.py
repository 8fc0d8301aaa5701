"""Making a listing of a site that another collection has already, and ending one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Collection, Nomination, Seed, Site
from collection.permissions import Ability, collections_for, is_limited
from collection.signals import listings_changed, sites_approved, sites_deactivated
from collection.sites.listings import listings
from collection.sites.states import lock, locked_ids, update
from collection.timeline import Actor, note
from core.batches import batches
from core.db import writers

KEPT_APART = "kept-apart"  # on the timeline of a site that is not to be joined with its twins

# What is captured behind a password, or for staff alone, is not what another collection asked for.
SHAREABLE = Q(password=None) & ~Q(listed__is_private=True)
PUBLIC = Q(published_at__isnull=False) & (
    Q(collection__launched_at__isnull=False) | Q(producer__type__launched_at__isnull=False)
)


def possible_homes(actor: Actor) -> QuerySet[Site]:
    """Return the sites that this person's approval may list: they must not learn of any other, nor depend on it."""
    sites = Site.objects.filter(SHAREABLE, state__in=Site.COLLECTED, listing_of=None)
    if not actor:
        return sites
    known = Q(collection__in=collections_for(actor, Ability.VIEW))
    return sites.filter(known if is_limited(actor) else known | PUBLIC)


def find_homes(collection_id: int, keys: Mapping[int, set[str]], among: QuerySet[Site]) -> dict[int, int]:
    """Return, for each set of seed keys, the id of a site in another collection that is captured from them all."""
    others = list(Collection.objects.exclude(pk=collection_id).values_list("pk", flat=True))
    holders: dict[str, set[int]] = defaultdict(set)
    for batch in batches(set().union(*keys.values()) if others else ()):
        seeds = Seed.objects.current().filter(collection__in=others, key__in=batch)
        for key, site_id in seeds.values_list("key", "site"):
            holders[key].add(site_id)
    rank = {}
    for ids in batches(set().union(*holders.values())):
        for pk, published_at in among.filter(pk__in=ids).values_list("pk", "published_at"):
            rank[pk] = (published_at is None, pk)
    found = {}
    for number, own in keys.items() if rank else ():
        if own and (homes := set.intersection(*(holders[key] for key in own)) & rank.keys()):
            found[number] = min(homes, key=rank.__getitem__)
    return found


def list_where_collected(site_ids: Iterable[int], actor: Actor, among: QuerySet[Site] | None = None) -> None:
    """Make listings of those sites, which are being approved, that another collection has. Call it in a transaction."""
    if not Collection.objects.all()[1:].exists():
        return
    for batch in batches(site_ids):
        # One about which something has been decided or captured already would lose that.
        fresh = Site.objects.filter(SHAREABLE, pk__in=batch, listing_of=None, permission=None)
        seeds = Seed.objects.filter(site__in=fresh.exclude(captures__is_test=False))
        keys: dict[int, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        for collection_id, site_id, key in seeds.values_list("collection", "site", "key"):
            keys[collection_id][site_id].add(key)
        for collection_id, own in keys.items():
            make_listings(find_homes(collection_id, own, possible_homes(actor) if among is None else among), actor)


def make_listings(home_of: Mapping[int, int], actor: Actor) -> None:
    """Point each site, by id, to its home. Neither timeline names the other's collection, which may be private."""
    if not home_of:
        return
    writers.update([Site(pk=pk, listing_of_id=home) for pk, home in home_of.items()], {"listing_of"})
    note(home_of, actor, "listed", _("Listed here. Its captures, record and owner's answer are another collection's"))
    homes = sorted(set(home_of.values()))
    note(homes, actor, "listed", _("Listed in another collection too"))
    listings_changed.send(Site, site_ids=homes, actor=actor)


@transaction.atomic
def remove_listings(sites: QuerySet[Site], actor: Actor) -> int:
    """Take those of the sites that are listings out of their collections, and count them. Their homes lose nothing.

    Each stays as a rejected site, so that its crawls keep their history and a second import does not bring it back.
    """
    site_ids = locked_ids(sites, listing_of__isnull=False)
    text = _("Taken out of this collection")
    for batch in batches(site_ids):
        homes = sorted(set(listings().filter(pk__in=batch).values_list("listing_of", flat=True)))
        sites_deactivated.send(Site, site_ids=batch, actor=actor)
        update(batch, state=Site.State.REJECTED, listing_of=None)
        approved = Nomination.objects.filter(site__in=batch, state=Nomination.State.APPROVED)
        approved.update(state=Nomination.State.REJECTED, answer=text, decided_at=timezone.now())
        note(batch, actor, "unlisted", text)
        note(homes, actor, "unlisted", _("No longer listed in another collection"))
        listings_changed.send(Site, site_ids=homes, actor=actor)
    return len(site_ids)


@transaction.atomic
def keep_apart(site: Site, actor: Actor) -> None:
    """Give a listing captures and a record of its own from now on, or stop offering to join a site with its twins."""
    lock(site)
    if site.state not in Site.COLLECTED:
        raise ValidationError(_("Only an approved or inactive site can be kept apart."))
    note([site.pk], actor, KEPT_APART, _("Kept apart from the same site in other collections"))
    if home_id := site.listing_of_id:
        site.listing_of = None
        site.save(update_fields=["listing_of"])
        note([home_id], actor, "unlisted", _("No longer listed in another collection"))
        listings_changed.send(Site, site_ids=[home_id], actor=actor)
        sites_approved.send(Site, site_ids=[site.pk], actor=actor)
