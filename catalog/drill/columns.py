"""The columns of the results, and putting rows in the order of one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.drill.facets import Facet, OfField, OneOf
from catalog.models import Record
from catalog.records.languages import names_of
from core.db.id_lists import Lists, numbers
from core.languages.formats import date_format
from core.text import folded

if TYPE_CHECKING:
    from catalog.drill.rows import Rows

Values = dict[int, list[str]]  # by field


class Placing(NamedTuple):
    """What the collection that is searched says of a site, and the titles of all that show it."""

    values: Values
    producer_type: str
    collections: list[str]


_BY_TITLE = Record.objects.order_by("sort_title", "site")
_BY_DATE = Record.objects.filter(first_captured__isnull=False).order_by("first_captured", "site")


@dataclass
class Column:
    key: str
    label: str
    cell: Callable[[Record, Placing], str]
    facet: Facet | None = None  # whose order it has
    in_order: QuerySet[Record] | None = None  # or else the records that have a value

    def sort(self, rows: "Rows", *, is_descending: bool) -> "Rows":
        rows = rows.by_name()
        if self.facet:
            groups = list(self.facet.groups(rows).items())
            if isinstance(self.facet, OneOf):
                groups.sort(key=lambda group: folded(group[0].label))
            return rows.ordered(self.facet.kind, [group for _value, group in groups], is_descending=is_descending)
        if self.in_order is not None:
            return rows.as_listed(numbers(*Lists(self.in_order, "site")()), is_descending=is_descending)
        return rows.reversed() if is_descending else rows


def name_column() -> Column:
    return Column("name", _("Name"), lambda record, placing: record.name)


def column_of(facet: Facet) -> Column | None:
    if isinstance(facet, OfField):
        return Column(
            facet.key,
            facet.label,
            lambda _, placing: "; ".join(map(facet.shown, placing.values.get(facet.field.pk, []))),
            facet,
        )
    cells: dict[str, Callable[[Record, Placing], str]] = {
        "collection": lambda record, placing: "; ".join(placing.collections),
        "type": lambda record, placing: placing.producer_type,
        "language": lambda record, placing: names_of(record.languages),
    }
    return Column(facet.key, facet.label, cells[facet.key], facet) if facet.key in cells else None


def record_columns() -> list[Column]:
    return [
        Column("title", _("Title"), lambda record, placing: record.title, in_order=_BY_TITLE),
        Column("captured", _("Captured"), _dates, in_order=_BY_DATE),
    ]


def _dates(record: Record, placing: Placing) -> str:
    ends = (date_format(timezone.localtime(at), "M Y") for at in (record.first_captured, record.last_captured) if at)
    return " – ".join(dict.fromkeys(ends))
