"""The access decision, for the first few resources of a range of keys that may hold millions.

Asked for them in one query, a database puts the whole range to the decision before it sorts. Here the bare rows are
sorted, and only as many are put to the decision as the caller goes on to read.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import islice

from django.db.models import F, QuerySet, TextField

from access.policy.decision import Viewer, visible_resources
from access.policy.rules import today
from acquisition.models import Resource
from core.batches import batches
from core.db.id_lists import among
from core.db.prepared import LookedUp, PreparedRows, Slot
from core.db.walks import in_steps

_AT_ONCE = 2000


def visible_in_order(viewer: Viewer, rows: QuerySet[Resource], order: Sequence[str], wanted: int) -> Iterator[tuple]:
    """Yield the values of `order`, which ends with `pk`, for each of the rows that the viewer may replay.

    `wanted` is about how many of them the caller will read.
    """
    if viewer.only_capture:
        rows = rows.filter(capture=viewer.only_capture)
    decide = _statement(viewer, today())
    for step in in_steps(rows, order, wanted + 10):  # a few may be closed
        for batch in batches(step, _AT_ONCE):
            visible = {pk for (pk,) in decide(ids=json.dumps([row[-1] for row in batch]))}
            yield from (row for row in batch if row[-1] in visible)


def on_each_side(
    viewer: Viewer, rows: QuerySet[Resource], when: datetime, wanted: int
) -> tuple[Iterator[tuple], Iterator[tuple]]:
    """Return the time and id of the visible rows before a time, and of those from it on, both the nearest first."""
    earlier = visible_in_order(viewer, rows.filter(at__lt=when), ("-at", "-pk"), wanted)
    later = visible_in_order(viewer, rows.filter(at__gte=when), ("at", "pk"), wanted)
    return earlier, later


def visible_around(viewer: Viewer, rows: QuerySet[Resource], when: datetime, count: int) -> QuerySet[Resource]:
    """Return the visible rows that are nearest to a time: `count` on each side of it, in no order."""
    ids = [pk for side in on_each_side(viewer, rows, when, count) for _at, pk in islice(side, count)]
    return Resource.objects.filter(pk__in=among(ids) if ids else [])


@lru_cache(256)
def _statement(viewer: Viewer, day: date) -> PreparedRows:
    return PreparedRows(visible_resources(viewer).filter(LookedUp(F("pk"), Slot("ids", TextField()))).values_list("pk"))
