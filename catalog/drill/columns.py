"""The columns of the results, and putting rows in the order of one."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from django.db.models import Expression, TextField
from django.db.models.functions import Cast, Lower
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from catalog.drill.facets import ROW, Facet, OfField, Row
from catalog.languages import name_of
from catalog.models import Record
from collection.models import Field

Values = dict[Field, list[str]]
_NEAR_AN_END = 500  # rows; picking these out is quicker than sorting them all


@dataclass
class Column:
    key: str
    label: str
    cell: Callable[[Record, Values], str]
    facet: Facet | None = None  # whose order it has
    sorted_by: Expression | None = None  # or else this, which is added to each row


def name_column() -> Column:
    return Column("name", _("Name"), lambda record, values: record.name)


def column_of(facet: Facet) -> Column | None:
    if isinstance(facet, OfField):
        field, shown = facet.field, facet.shown
        return Column(facet.key, facet.label, lambda r, values: "; ".join(map(shown, values.get(field, []))), facet)
    cells: dict[str, Callable[[Record, Values], str]] = {
        "collection": lambda record, values: record.site.collection.title,
        "type": lambda record, values: str(record.site.producer.type or ""),
        "language": lambda record, values: name_of(record.language),
    }
    return Column(facet.key, facet.label, cells[facet.key], facet) if facet.key in cells else None


def record_columns() -> list[Column]:
    return [
        Column("title", _("Title"), lambda record, values: record.title, sorted_by=Lower("title")),
        Column("captured", _("Captured"), _dates, sorted_by=Cast("first_captured", TextField())),
    ]


def _dates(record: Record, values: Values) -> str:
    ends = (date_format(timezone.localtime(at), "M Y") for at in (record.first_captured, record.last_captured) if at)
    return " – ".join(dict.fromkeys(ends))


class Ordered:
    """Rows in a column's order, for a Paginator. Those with no value come last, and equals go by name."""

    def __init__(self, rows: list[Row], column: Column, is_descending: bool) -> None:
        self._rows, self._column, self._is_descending = rows, column, is_descending

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, part: slice) -> list[Row]:
        start, stop, _step = part.indices(total := len(self._rows))
        if (ranks := self._ranks()) is None:
            if self._is_descending:
                return _part(self._rows, total - stop, total - start)[::-1]
            return _part(self._rows, start, stop)
        sign = -1 if self._is_descending else 1
        keys = [sign * rank if rank else float("inf") for rank in ranks]
        return [row for _key, row in _part(list(zip(keys, self._rows, strict=True)), start, stop)]

    def _ranks(self) -> Iterable[int] | None:
        if self._column.facet:
            return self._column.facet.ranks(self._rows)
        if self._column.sorted_by is None:
            return None
        held = list(map(itemgetter(len(ROW)), self._rows))
        places = {text: rank for rank, text in enumerate(sorted(filter(None, set(held))), 1)}
        return [places.get(text, 0) for text in held]


def _part(items: list[Any], start: int, stop: int) -> list[Any]:
    if stop <= _NEAR_AN_END:
        return heapq.nsmallest(stop, items)[start:]
    if len(items) - start <= _NEAR_AN_END:
        return heapq.nlargest(len(items) - start, items)[::-1][: stop - start]
    return sorted(items)[start:stop]
