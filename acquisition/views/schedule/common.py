"""What the pages under Schedule share."""

from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from collection.models import Collection
from collection.permissions import Ability, collections_for, require
from collection.profiles import SHORTCUTS, Profile, shortcut_of
from collection.profiles.descriptions import describe

M = TypeVar("M", bound=Model)


def object_for(
    request: HttpRequest, ability: Ability, among: QuerySet[M], pk: int, path: str = "collection"
) -> tuple[M, Collection]:
    """Return an object and its collection, if the user has the ability there. `path` leads to the collection."""
    allowed = among.filter(**{f"{path}__in": collections_for(request.user, Ability.VIEW)})
    item = get_object_or_404(allowed, pk=pk)
    collection = Collection.objects.get(pk__in=allowed.filter(pk=pk).values(path))
    require(request.user, ability, collection)
    return item, collection


def profile_label(profile: Profile | None, default: Any) -> str:
    if not profile:
        return str(default)
    name = shortcut_of(profile)
    return str(SHORTCUTS[name].label) if name else describe(profile)
