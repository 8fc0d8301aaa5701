"""A dataset's columns, and those that describe a site in several kinds."""

from collections.abc import Iterator
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from access.replay.links import replay_path
from collection.models import Field, Site
from collection.schema.values import values_of
from research.datasets.selection import Selection


class Type(StrEnum):
    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    TIME = "time"


class Column(NamedTuple):
    name: str
    type: Type
    description: Any


class Table(NamedTuple):
    columns: list[Column]
    rows: Iterator[tuple]  # made as they are read


_OF_SITES = [
    Column("collection", Type.TEXT, _("The collection's short name.")),
    Column("site_id", Type.INTEGER, _("The site's number, which is the same in every dataset.")),
    Column("site_url", Type.TEXT, _("The site's main address.")),
    Column("producer", Type.TEXT, _("The name of whoever makes the site.")),
    Column("producer_type", Type.TEXT, _("The producer type's short name.")),
]


class SiteColumns:
    """What a site's public record says of it. Notes, tags and contacts are no part of that."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        own = selection.known_sites().filter(collection__in=selection.subject.collection_ids).values("producer__type")
        listed = {listing.producer.type_id for listing in selection.listings.values()}
        fields = Field.objects.filter(Q(producer_type__in=own) | Q(producer_type__in=listed))
        self._fields: dict[str, list[Field]] = {}  # producer types may share one
        for field in fields.order_by("producer_type", "position", "pk"):
            self._fields.setdefault(_column_name(field), []).append(field)
        self._own = [_column(name, same) for name, same in self._fields.items()]
        self.columns = [*_OF_SITES, *self._own]

    def cells(self, sites: dict[int, Site]) -> dict[int, tuple]:
        places = {pk: self._selection.place_of(site) for pk, site in sites.items()}
        values = values_of(places.values()) if self._fields else {}
        cells = {}
        for pk, site in places.items():
            texts = {_column_name(field): "; ".join(each) for field, each in values.get(site.pk, {}).items()}
            own = [_cell(column, texts.get(column.name)) for column in self._own]
            kind = site.producer.type.slug if site.producer.type else None
            cells[pk] = (site.collection.slug, pk, sites[pk].url, site.producer.name or None, kind, *own)
        return cells


def replay_address(at: datetime, url: str) -> str:
    return settings.REPLAY_URL + replay_path(at, url)


def _column_name(field: Field) -> str:
    return "field_" + field.key.lower().replace("-", "_")


def _column(name: str, same: list[Field]) -> Column:
    is_number = all(field.kind == Field.Kind.NUMBER for field in same)
    pattern = _("%s. Semicolons separate several values.") if any(field.takes_several for field in same) else "%s."
    return Column(name, Type.NUMBER if is_number else Type.TEXT, pattern % same[0].label)


def _cell(column: Column, text: str | None) -> str | float | None:
    return float(text) if text and column.type == Type.NUMBER else text
