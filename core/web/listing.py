"""A staff list that filters, sorts, pages, selects and exports. templates/pieces/listing.html shows it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.core.paginator import InvalidPage, Page, Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django_filters import FilterSet

from core.db import walks
from core.web.ids import ids_in
from core.web.spreadsheets import csv_response

PER_PAGE = 50


class Badge(NamedTuple):
    """A state, as a cell's value. The stylesheet colours it by `tone`: good, busy, bad or none."""

    text: str
    tone: str = ""

    def __str__(self) -> str:
        return str(self.text)


@dataclass(frozen=True)
class Column:
    key: str
    label: Any
    value: Callable[[Any], object]
    order: str = ""  # the field to sort by, if it can be sorted
    link: Callable[[Any], str] | None = None
    style: str = ""  # number, bytes, url or date: how the cell is shown


class Heading(NamedTuple):
    column: Column
    sort: str  # the value of `sort` that its link asks for
    direction: str  # for aria-sort


class Listing:
    def __init__(
        self,
        request: HttpRequest,
        filters: FilterSet,
        columns: Sequence[Column],
        sort: str,
        *,
        ids_first: bool = False,
        one_pass: bool = False,
    ) -> None:
        """Sort by the column with the key `sort` ("-" first for descending), unless the request asks for another.

        With `ids_first`, a long list is sorted as bare ids, and only one page's rows are joined and annotated.
        With `one_pass`, all of those ids are fetched, so that a slow test need not run again to count them.
        """
        self.request = request
        self.filters = filters
        self.columns = columns
        self._ids_first = ids_first or one_pass
        self._one_pass = one_pass
        orders = {column.key: column.order for column in columns if column.order}
        asked = request.GET.get("sort", "")
        self.sort = asked if asked.removeprefix("-") in orders else sort
        name = orders[self.sort.removeprefix("-")]
        descending = self.sort.startswith("-")
        matching = filters.qs.none() if filters.errors else filters.qs
        # Saying where nulls go keeps the database from using an index, so it is said only where there may be some.
        last = None if any(field.name == name and not field.null for field in matching.model._meta.fields) else True
        ordering = (F(name).desc(nulls_last=last), "-pk") if descending else (F(name).asc(nulls_last=last), "pk")
        self.queryset: QuerySet = matching.order_by(*ordering)

    @cached_property
    def page(self) -> Page:
        paged = self.queryset.values_list("pk", flat=True) if self._ids_first else self.queryset
        page = Paginator(list(paged) if self._one_pass else paged, PER_PAGE).get_page(self.request.GET.get("page"))
        if self._ids_first:
            ids = list(page)
            items = self.filters.queryset.in_bulk(ids)
            page.object_list = [items[pk] for pk in ids if pk in items]
        return page

    @property
    def is_filtered(self) -> bool:
        return any(self.request.GET.get(name) for name in self.filters.filters)

    @cached_property
    def _values(self) -> list[tuple[Any, list[tuple[Column, object]]]]:
        return [(item, [(column, column.value(item)) for column in self.columns]) for item in self.page]

    @cached_property
    def blank_keys(self) -> set[str]:
        """The columns that are empty on this page, and so are not worth their width. The sorted one stays."""
        used = {c.key for _item, values in self._values for c, value in values if value not in (None, "", [])}
        return {column.key for column in self.columns} - used - {self.sort.removeprefix("-")}

    def headings(self) -> Iterator[Heading]:
        for column in self.columns:
            direction = {column.key: "ascending", f"-{column.key}": "descending"}.get(self.sort, "")
            yield Heading(column, f"-{column.key}" if direction == "ascending" else column.key, direction)

    def rows(self) -> Iterator[tuple[Any, list[tuple[Column, object, str]]]]:
        for item, values in self._values:
            yield item, [(c, value, c.link(item) if c.link else "") for c, value in values]

    def selected(self) -> QuerySet:
        """Return the rows that a POST ticked, or every row that matches the filters."""
        if self.request.POST.get("everything"):
            return self.queryset
        return self.queryset.filter(pk__in=ids_in(self.request.POST.getlist("id")))

    def respond(self, template: str, context: dict[str, Any], export_name: str) -> HttpResponseBase:
        """Render the page, or with `?export=csv` return all of its rows as CSV."""
        if self.request.GET.get("export") == "csv":
            return csv_response(export_name, self._exported())
        return render(self.request, template, context | {"listing": self})

    def _exported(self) -> Iterator[list[object]]:
        yield [str(column.label) for column in self.columns]
        for item in walks.each(self.queryset):
            yield [_plain(column.value(item)) for column in self.columns]


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return timezone.localtime(value).strftime("%Y-%m-%d %H:%M:%S")
    return value if value is None or isinstance(value, int | float) else str(value)


def page_of(items: Any, size: int, asked: str | None) -> tuple[Page, str]:
    """Return the requested page, or else the nearest one with a message for the reader."""
    paginator = Paginator(items, size)
    asked = asked or "1"
    try:
        return paginator.page(asked), ""
    except InvalidPage:
        page = paginator.get_page(asked if asked.isdecimal() and asked.strip("0") else 1)
    message = _("There is no page “%(asked)s”, so this is page %(number)d of %(pages)d.")
    return page, message % {"asked": Truncator(asked).chars(20), "number": page.number, "pages": paginator.num_pages}
