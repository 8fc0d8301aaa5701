"""Reading many rows in short queries, with no cursor open in between.

`QuerySet.iterator` keeps one open. While a download's reader stalls, that keeps SQLite from emptying its log, for which
writers then wait, and PostgreSQL from freeing the connection.
"""

from array import array
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from core.batches import BATCH, batches

LARGEST_STEP = 50_000


def ids_in_order(rows: QuerySet) -> Sequence[int]:
    """Return all of a queryset's ids, in eight bytes each."""
    return array("q", rows.values_list("pk", flat=True).iterator(10_000))


def in_batches(rows: QuerySet, size: int = BATCH) -> Iterator[list[Any]]:
    """Yield a queryset's rows in its order. Their ids are listed first, and a row that goes meanwhile is left out."""
    for batch in batches(ids_in_order(rows), size):
        yield list(rows.filter(pk__in=batch))


def each(rows: QuerySet) -> Iterator[Any]:
    """Yield the rows of `in_batches` one by one."""
    for batch in in_batches(rows):
        yield from batch


def in_steps(rows: QuerySet, order: Sequence[str], first_step: int) -> Iterator[list[tuple]]:
    """Yield the values of `order` for the rows, in ever longer lists, for a caller that may stop early.

    The fields are never null, and the last is `pk`.
    """
    rows = rows.order_by(*order).values_list(*(name.lstrip("-") for name in order))
    ahead = rows
    size = min(first_step, LARGEST_STEP)
    while found := list(ahead[:size]):
        yield found
        if len(found) < size:
            return
        ahead = rows.filter(beyond(order, found[-1]))
        size = min(size * 8, LARGEST_STEP)


def beyond(order: Sequence[str], values: Sequence[Any]) -> Q:
    """Return a filter for the rows that come after one with these values, in this order."""
    name = order[0].lstrip("-")
    direction = "lt" if order[0].startswith("-") else "gt"
    later = Q(**{f"{name}__{direction}": values[0]})
    if len(order) == 1:
        return later
    # The first test gives the database a place to start in an index.
    return Q(**{f"{name}__{direction}e": values[0]}) & (later | beyond(order[1:], values[1:]))
