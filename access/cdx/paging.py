"""Pages of a CDX query. As in pywb they are made of blocks of lines, but here only what the viewer may replay counts.

Counting from the start would make each page of a long answer dearer than the last. So each process remembers for a
while where it has been, and a page that lies deep in an answer is counted from there.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import islice

from django.core.cache.backends.locmem import LocMemCache
from django.db.models import QuerySet

from access.policy.decision import Viewer
from access.policy.sifting import visible_in_order
from acquisition.models import Resource
from core.db.walks import beyond

BLOCK_LINES = 3000  # clients reckon with this many
USUAL_BLOCKS = 10  # on a page
MAX_BLOCKS = 33
STRIDE = 30_000  # lines between two bookmarks
ALWAYS_COUNTED = 100_000  # lines

_bookmarks = LocMemCache("cdx-bookmarks", {"TIMEOUT": 600, "OPTIONS": {"MAX_ENTRIES": 3000}})


class Walk:
    """The visible rows of a query, in order. `query` tells it from others."""

    def __init__(self, viewer: Viewer, rows: QuerySet[Resource], order: Sequence[str], query: object) -> None:
        self._viewer = viewer
        self._rows = rows
        self._order = order
        self._name = hashlib.sha256(ascii((viewer, order, query)).encode()).hexdigest()

    def ids(self, start: int, wanted: int) -> Iterator[int]:
        """Yield the ids from this position on. `wanted` is about how many the caller will read."""
        position, row = self._bookmark_before(start) if start > ALWAYS_COUNTED else (0, None)
        return islice(self._after(position, row, start - position + wanted), start - position, None)

    def count(self) -> int:
        counted = sum(1 for _pk in islice(self.ids(0, ALWAYS_COUNTED), ALWAYS_COUNTED))
        if counted < ALWAYS_COUNTED:
            return counted
        position, row = self._bookmark_before(2**62)
        return position + sum(1 for _pk in self._after(position, row, STRIDE))

    def _after(self, position: int, last: tuple | None, wanted: int) -> Iterator[int]:
        rows = self._rows.filter(beyond(self._order, last)) if last else self._rows
        for number, row in enumerate(visible_in_order(self._viewer, rows, self._order, wanted), position + 1):
            if number % STRIDE == 0:
                _bookmarks.set(f"{self._name}-{number}", row)
                _bookmarks.set(self._name, max(number, _bookmarks.get(self._name, 0)))
            yield row[-1]

    def _bookmark_before(self, start: int) -> tuple[int, tuple | None]:
        """Return how many rows are known to come before a position, and the last of them."""
        for position in range(min(start - start % STRIDE, _bookmarks.get(self._name, 0)), 0, -STRIDE):
            if row := _bookmarks.get(f"{self._name}-{position}"):
                return position, row
        return 0, None
