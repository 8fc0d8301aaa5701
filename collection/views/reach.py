"""The collections that a staff list covers: the one in its address, or else all of the person's."""

from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django_filters import FilterSet

from collection.filters import choice_filter
from collection.models import Collection
from collection.permissions import Ability, collection_for, collections_for, require
from core.text import some_of
from core.web.listing import Column

M = TypeVar("M", bound=Model)
_ACROSS = "works_across"  # in the session


class Reach:
    """`path` leads from the list's rows to their collections, in each of which the person has `ability`."""

    def __init__(self, request: HttpRequest, ability: Ability, slug: str | None, path: str = "collection") -> None:
        self._request = request
        self._ability = ability
        self._path = path
        self.collection = collection_for(request.user, ability, slug) if slug else None
        if not (self.collection or self.collections or request.user.is_superuser):
            raise PermissionDenied
        if works_across(request) != (not slug):
            request.session[_ACROSS] = not slug

    @cached_property
    def collections(self) -> list[Collection]:
        if self.collection:
            return [self.collection]
        return list(collections_for(self._request.user, self._ability).order_by("title", "pk"))

    @property
    def context(self) -> dict[str, Any]:
        frame = "frames/collection.html" if self.collection else "frames/all_collections.html"
        return {"collection": self.collection, "frame": frame}

    def rows(self, rows: QuerySet[M]) -> QuerySet[M]:
        if self.collection:
            return rows.filter(**{self._path: self.collection})
        return rows.filter(**{f"{self._path}__in": self.collections})

    def filters(self, filters: FilterSet) -> FilterSet:
        """Offer the collection as the second filter, unless the address names it."""
        if not self.collection:
            choices = [(each.slug, each.title) for each in self.collections]
            chooser = choice_filter(_("Collection"), choices, field_name=f"{self._path}__slug")
            chooser.parent = filters
            first, *rest = filters.filters.items()
            filters.filters = dict([first, ("collection", chooser), *rest])
        return filters

    def columns(self, columns: Sequence[Column], value: Any = None) -> list[Column]:
        """Show each row's collection in the second column, if there are several. It takes no query."""
        if len(self.collections) < 2:
            return list(columns)
        titles = {each.pk: each.title for each in self.collections}
        collection_id = attrgetter(f"{self._path.replace('__', '.')}_id")
        value = value or (lambda row: titles.get(collection_id(row)))
        return [
            columns[0],
            Column("collection", _("Collection"), value, f"{self._path}__title", style="where"),
            *columns[1:],
        ]

    def export_name(self, name: str) -> str:
        return f"{self.collection.slug}-{name}" if self.collection else name

    def permitted(self, chosen: QuerySet[M], ability: Ability) -> QuerySet[M]:
        """Return the chosen rows of the collections in which the person has `ability`, and name the other ones."""
        if self.collection:
            require(self._request.user, ability, self.collection)
            return chosen
        allowed = collections_for(self._request.user, ability)
        if not allowed.exists():
            raise PermissionDenied
        barred = Collection.objects.filter(pk__in=chosen.order_by().values(self._path)).exclude(pk__in=allowed)
        if titles := list(barred.values_list("title", flat=True)):
            messages.error(self._request, _("Left out, because your role does not allow this in: %s") % some_of(titles))
        return chosen.filter(**{f"{self._path}__in": allowed})


def works_across(request: HttpRequest) -> bool:
    """Return whether the last such list that the person opened covered all of their collections."""
    return request.session.get(_ACROSS, False)


def list_args(request: HttpRequest, collection: Collection) -> list[str]:
    """Return the arguments for the address of the list that the person came from."""
    return [] if works_across(request) else [collection.slug]
