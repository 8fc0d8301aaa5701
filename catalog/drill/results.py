"""A drill's records with their cells, for a page or a spreadsheet."""

from collections.abc import Iterator
from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from catalog.drill.facets import OfField
from catalog.drill.layouts import MOST_PER_PAGE
from catalog.drill.path import Drill
from catalog.models import Record
from collection.batches import batches
from collection.values import values_of

_READ = (
    *("names", "title", "language", "first_captured", "last_captured", "site__url"),
    *("site__collection__title", "site__collection__slug", "site__producer__name", "site__producer__type__name"),
)


class Result(NamedTuple):
    record: Record
    cells: list[str]  # one for each column, the name first


def per_page(drill: Drill) -> int:
    asked = drill.settings.get("per_page", "")
    is_possible = asked.isdecimal() and len(asked) < 9 and int(asked) > 0
    return min(int(asked), MOST_PER_PAGE) if is_possible else drill.levels[-1].layout.per_page


def results_of(drill: Drill, ids: list[int]) -> list[Result]:
    found = Record.objects.select_related("site__collection", "site__producer__type").only(*_READ).in_bulk(ids)
    has_fields = any(isinstance(column.facet, OfField) for column in drill.columns)
    values = values_of(record.site for record in found.values()) if has_fields else {}
    records = (found[pk] for pk in ids if pk in found)
    return [Result(one, [column.cell(one, values.get(one.site_id, {})) for column in drill.columns]) for one in records]


def spreadsheet(drill: Drill) -> Iterator[list[str]]:
    yield [*(column.label for column in drill.columns), _("Active site"), _("Record")]
    for batch in batches(drill.ordered()[:], 450):  # `values_of` takes two parameters for each
        for record, cells in results_of(drill, batch):
            yield [*cells, record.site.url, settings.APP_URL + record.get_absolute_url()]
