"""What each role may do in a collection. Views and API routes ask here; the action functions trust their callers."""

from enum import Enum
from typing import Any

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from collection.models import Collection, LimitedUser, Role, Site

Visitor = User | AnonymousUser


class Ability(Enum):
    KNOW = "know"  # that the collection exists, even before its launch
    VIEW = "view"  # its sites, captures and drafts, on the staff pages
    NOMINATE = "nominate"
    DECIDE = "decide"  # on nominations
    CURATE = "curate"  # edit sites, and see private notes and contacts
    SCHEDULE = "schedule"
    CAPTURE = "capture"
    REVIEW = "review"  # the quality of captures
    CATALOGUE = "catalogue"  # edit and publish records
    MANAGE = "manage"  # its settings and its launch
    DELIVER = "deliver"  # as an outside agent: fetch what is due in its buckets, and deliver WARC files
    RESEARCH = "research"  # take the datasets that the collection offers to researchers


_R = Role.Name
_HOLDERS = {
    Ability.KNOW: set(_R) - {_R.AGENT, _R.RESEARCHER},
    Ability.VIEW: set(_R) - {_R.PARTNER, _R.AGENT, _R.RESEARCHER},
    Ability.NOMINATE: {_R.NOMINATOR, _R.CURATOR, _R.ACQUISITION, _R.PARTNER},
    Ability.DECIDE: {_R.CURATOR, _R.ACQUISITION},
    Ability.CURATE: {_R.CURATOR, _R.ACQUISITION},
    Ability.SCHEDULE: {_R.CURATOR, _R.ACQUISITION},
    Ability.REVIEW: {_R.CURATOR, _R.REVIEWER},
    Ability.CAPTURE: {_R.CURATOR, _R.ACQUISITION, _R.REVIEWER},
    Ability.CATALOGUE: {_R.CURATOR, _R.CATALOGUER},
    Ability.MANAGE: {_R.CURATOR},
    Ability.DELIVER: {_R.AGENT},
    Ability.RESEARCH: {_R.RESEARCHER},
}


def collections_for(user: Visitor, ability: Ability) -> QuerySet[Collection]:
    if user.is_superuser:
        return Collection.objects.all()
    if isinstance(user, LimitedUser) and user.has_every_ability:
        return Collection.objects.filter(pk__in=user.within)
    if not isinstance(user, User):
        return Collection.objects.none()
    return Collection.objects.filter(pk__in=user.roles.filter(name__in=_HOLDERS[ability]).values("collection"))


def abilities(user: Visitor, collection: Collection) -> set[Ability]:
    """Return the abilities that pages offer. `require` lets a nomination to a closed collection reach its refusal."""
    return _by_role(user, collection) - ({Ability.NOMINATE} if collection.closed_at else set())


def abilities_anywhere(user: Visitor) -> set[Ability]:
    """Return the abilities that the user has in at least one collection."""
    if user.is_superuser:
        return set(Ability)
    return _of_roles(user.roles.all()) if isinstance(user, User) else set()


def require(user: Visitor, ability: Ability, collection: Collection) -> None:
    if ability not in _by_role(user, collection):
        raise PermissionDenied


def _by_role(user: Visitor, collection: Collection) -> set[Ability]:
    if user.is_superuser or (isinstance(user, LimitedUser) and user.has_every_ability and collection.pk in user.within):
        return set(Ability)
    if not isinstance(user, User):
        return set()
    return _of_roles(user.roles.filter(collection=collection))


def _of_roles(roles: QuerySet[Role]) -> set[Ability]:
    names = set(roles.values_list("name", flat=True))
    return {ability for ability, holders in _HOLDERS.items() if holders & names}


def may_curate(user: Visitor, collection_id: int) -> bool:
    """Return whether the user may read what is private in a collection: notes, contacts and reasons."""
    return collections_for(user, Ability.CURATE).filter(pk=collection_id).exists()


def is_limited(user: Visitor) -> bool:
    """Return whether a token limited to some collections is acting. It gets nothing that might concern another."""
    return isinstance(user, LimitedUser)


def require_administrator(user: Visitor) -> None:
    if not user.is_superuser:
        raise PermissionDenied


def require_manager(user: Visitor, collection: Collection | None) -> None:
    """Require the right to manage a collection or, without one, the whole archive."""
    if collection:
        require(user, Ability.MANAGE, collection)
    else:
        require_administrator(user)


def collection_for(user: Visitor, ability: Ability, slug: str) -> Collection:
    """Return the collection. Answer 404 to an outsider, who should not learn that it exists, and 403 to a colleague."""
    collection = get_object_or_404(collections_for(user, Ability.KNOW), slug=slug)
    require(user, ability, collection)
    return collection


def site_for(user: Visitor, ability: Ability, **lookup: Any) -> Site:
    sites = Site.objects.filter(collection__in=collections_for(user, Ability.VIEW))
    site = get_object_or_404(sites.select_related("collection", "producer__type"), **lookup)
    require(user, ability, site.collection)
    return site


def home_if_allowed(user: Visitor, ability: Ability, site: Site) -> Site:
    """Return a listing's home if the user has the ability there too, and otherwise the site itself."""
    if site.listing_of and ability in _by_role(user, site.listing_of.collection):
        return site.listing_of
    return site


def signed_in(request: HttpRequest) -> User:
    """Return the user of a request that is signed in, or has a token."""
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user
