"""Sites that are listed in several collections. These queries are for staff: see also access.policy.listings."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from collection.models import Collection, Site
from core.batches import batches


def listings() -> QuerySet[Site]:
    """Return every listing. Each is approved, or else inactive: still listed, but not captured for its collection."""
    return Site.objects.filter(listing_of__gt=0)  # for IS NOT NULL, SQLite would read every site


def belonging_to(collection: Collection | int, via: str = "") -> Q:
    """Return a filter for the sites that are at home in a collection, and the homes of those that it lists.

    `via` leads from the queried model to the site, such as "site__". On Site itself, the listings match too.
    """
    homes = listings().filter(collection=collection).values("listing_of")
    return Q(**{f"{via}collection": collection}) | Q(**{f"{via}pk__in": homes})


def homes_of(site_ids: Iterable[int]) -> dict[int, int]:
    """Return, for those of the sites that are listings, the id of each one's home by its own."""
    pairs = listings().values_list("pk", "listing_of")
    return {pk: home for batch in batches(site_ids) for pk, home in pairs.filter(pk__in=batch)}


def once_each(sites: QuerySet[Site]) -> QuerySet[Site]:
    """Leave out the listings of a site that is among these already, at its home or by an earlier listing."""
    same = Q(pk=OuterRef("listing_of")) | Q(listing_of=OuterRef("listing_of"), pk__lt=OuterRef("pk"))
    return sites.filter(Q(listing_of=None) | ~Exists(sites.filter(same)))


def home_of_outer() -> Coalesce:
    """Return, for a subquery of one on Site, the id of the site that holds the outer one's captures."""
    return Coalesce(OuterRef("listing_of"), OuterRef("pk"))


def require_home(site: Site) -> None:
    """Refuse a change that only the site's home collection can make."""
    if site.listing_of_id:
        raise ValidationError(
            _("This site is only listed here. Do this in its home collection, or move the site here.")
        )


def collections_with(sites: QuerySet) -> QuerySet:
    """Return a subquery for the ids of the collections that hold or list these sites, given as a subquery of ids."""
    return Site.objects.filter(Q(pk__in=sites) | Q(listing_of__in=sites)).values("collection")
