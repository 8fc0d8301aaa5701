"""Which facets and columns a drill page has, and in what order.

There is a layout for the search across collections, one for each collection's first step, and one for each producer
type. Whether a field is a facet or a column is kept on the field, so its own form and the layout cannot disagree.
"""

from collections.abc import Iterable
from functools import cached_property

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from catalog.drill.columns import Column, column_of, record_columns
from catalog.drill.facets import FIELD_PREFIX, Facet, Language, Letter, OfField, OneOf, Spellings, Subjects, Year
from catalog.drill.facts import Kind
from catalog.models import Layout
from collection.audit.watching import changing
from collection.models import Collection, Field, ProducerType

MAX_PER_PAGE = 100


class Level:
    """One layout, with all that it could show. With no collection, `collections` are those to choose from."""

    def __init__(
        self,
        collection: Collection | None,
        kind: ProducerType | None = None,
        *,
        types: Iterable[ProducerType] = (),
        collections: Iterable[Collection] = (),
        for_readers: bool = False,
    ) -> None:
        self.collection = collection
        self.kind = kind
        self._types = list(types)
        self.fields = {FIELD_PREFIX + field.key: field for field in kind.fields.all()} if kind else {}
        source = Spellings(self.fields.values())
        own: list[Facet] = [OfField(field, source) for field in self.fields.values()]
        if collection is None:
            own = [OneOf(Kind.COLLECTION, _("Collection"), collections)]
        elif kind is None:
            own = [OneOf(Kind.TYPE, _("Kind of site") if for_readers else _("Producer type"), self._types)]
        shared = [Language(), Subjects(), Year(), Letter()]
        self.possible_facets = {facet.key: facet for facet in [*own, *shared]}
        columns = [*filter(None, map(column_of, self.possible_facets.values())), *record_columns()]
        self.possible_columns = {column.key: column for column in columns}

    @cached_property
    def layout(self) -> Layout:
        stored = Layout.objects.filter(collection=self.collection, producer_type=self.kind).first()
        return stored or Layout(collection=self.collection, producer_type=self.kind, **self._defaults())

    @property
    def facets(self) -> list[Facet]:
        return [self.possible_facets[key] for key in self._shown(self.layout.facets, self.possible_facets, "is_facet")]

    @property
    def columns(self) -> list[Column]:
        keys = self._shown(self.layout.columns, self.possible_columns, "is_column")
        return [self.possible_columns[key] for key in keys]

    def _defaults(self) -> dict[str, list[str]]:
        if self.kind:
            return {"facets": ["letter"], "columns": []}
        if self._types:
            return {"facets": ["type", "letter"], "columns": ["type", "captured"]}
        if self.collection:
            return {"facets": ["type", "language", "subject", "year", "letter"], "columns": ["captured"]}
        return {"facets": list(self.possible_facets), "columns": ["collection", "captured"]}

    def _shown(self, stored: list[str], possible: Iterable[str], flag: str) -> list[str]:
        """Return the keys to show. A field that was switched on in its own form follows the other fields."""
        is_on = {key: getattr(field, flag) for key, field in self.fields.items()}
        kept = [key for key in stored if key in possible and is_on.get(key, True)]
        after = max((index for index, key in enumerate(kept, 1) if key in is_on), default=0)
        return [*kept[:after], *(key for key, on in is_on.items() if on and key not in kept), *kept[after:]]


def levels_of(collection: Collection) -> list[Level]:
    types = list(collection.producer_types.prefetch_related("fields"))
    return [Level(collection, types=types), *(Level(collection, kind) for kind in types)]


@transaction.atomic
def set_layout(level: Level, facets: list[str], columns: list[str], per_page: int) -> None:
    errors = {}
    for name, keys, possible in ("facets", facets, level.possible_facets), ("columns", columns, level.possible_columns):
        if unknown := [key for key in keys if key not in possible]:
            message = _("There is no “%(key)s” here. Choose from: %(possible)s.")
            errors[name] = message % {"key": unknown[0], "possible": ", ".join(possible)}
    if not 1 <= per_page <= MAX_PER_PAGE:
        errors["per_page"] = _("A page has from 1 to %(most)d results.") % {"most": MAX_PER_PAGE}
    if errors:
        raise ValidationError(errors)
    layout = level.layout
    layout.facets = list(dict.fromkeys(facets))
    layout.columns = list(dict.fromkeys(columns))
    layout.per_page = per_page
    layout.save()
    for key, field in level.fields.items():
        field.is_facet = key in facets
        field.is_column = key in columns
    with changing(Field.objects.filter(producer_type=level.kind)):
        Field.objects.bulk_update(level.fields.values(), ["is_facet", "is_column"])


def copy_layouts(source: Collection, collection: Collection) -> None:
    types = {kind.slug: kind for kind in collection.producer_types.all()}
    for old in Layout.objects.filter(collection=source).select_related("producer_type"):
        kind = types[old.producer_type.slug] if old.producer_type else None
        kept = {"facets": old.facets, "columns": old.columns, "per_page": old.per_page}
        Layout.objects.create(collection=collection, producer_type=kind, **kept)
