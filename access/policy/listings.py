"""Which collections show a site besides its home. Whether a capture is open is decided at the home alone."""

from datetime import date
from functools import lru_cache

from django.db.models import Case, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from access.policy import rules
from access.policy.decision import PUBLIC, Condition, Viewer, none_of
from collection.models import Collection, Site
from collection.sites.listings import listings
from core.db.id_lists import Lists, ids_of


def shown_listings(viewer: Viewer = PUBLIC) -> QuerySet[Site]:
    """Return the listings that the viewer may know of. The home of each has a public record."""
    return _shown(viewer, rules.today()).all()


@lru_cache(256)
def _shown(viewer: Viewer, day: date) -> QuerySet[Site]:
    """Build the query once a day, which is far quicker."""
    closing = rules.listing_rules(viewer)
    if viewer.staff_of:  # who need not wait for their own launch
        closing[Condition.DARK] &= ~Q(collection__in=viewer.staff_of)
    return listings().filter(none_of(closing.values()))


def shown_homes(collection: Collection | int, viewer: Viewer = PUBLIC) -> list[int]:
    """Return the ids of the other collections' sites that this one shows. Mostly there are none."""
    return sorted(set(ids_of(shown_listings(viewer).filter(collection=collection), "listing_of")))


def shown_columns(viewer: Viewer) -> list[str]:
    """Return id lists of the shown listings: their own ids, homes, collections, producers and types (or 0)."""
    return _columns_query(viewer, rules.today())()


@lru_cache(256)
def _columns_query(viewer: Viewer, day: date) -> Lists:
    """Only the query is cached, never its result."""
    kind = Coalesce("producer__type", 0, output_field=Site._meta.pk)
    return Lists(shown_listings(viewer).order_by(), "pk", "listing_of", "collection", "producer", kind)


def shown_in(collection: Collection | int, viewer: Viewer = PUBLIC, via: str = "") -> Q:
    """Return a filter to use in place of `collection=`: the collection's own sites, and the homes of those it shows.

    It only says what belongs to the collection. Use it together with the access decision.
    """
    homes = shown_listings(viewer).filter(collection=collection).values("listing_of")
    return Q(**{f"{via}collection": collection}) | Q(**{f"{via}pk__in": homes})


def other_collections(site: Site, viewer: Viewer = PUBLIC) -> QuerySet[Collection]:
    """Return the collections that show a site, apart from its home."""
    return Collection.objects.filter(pk__in=shown_listings(viewer).filter(listing_of=site).values("collection"))


def listing_condition(viewer: Viewer = PUBLIC) -> Case:
    """Return an expression on a listing: the first thing that keeps it from the viewer, or `Condition.OPEN`."""
    cases = (When(test, then=Value(reason.value)) for reason, test in rules.listing_rules(viewer).items())
    return Case(*cases, default=Value(Condition.OPEN.value))
