"""The records that a search has left, as columns of numbers. Import it where it is used: numpy is slow to load."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from django.db.models.functions import Coalesce, Ord

from access.decision import Viewer, listed
from catalog.idlists import Lists, numbers
from catalog.models import Record
from collection.models import Collection, Site


class Rows:
    """Its columns: record, site, producer, collection, type (or 0), and initial, the code of the name's first letter.

    A group is a text such as "3,1,2": the numbers, in one column, of the rows that share some value.
    """

    def __init__(self, columns: dict[str, np.ndarray], chosen: np.ndarray) -> None:
        self._columns, self._chosen = columns, chosen

    @classmethod
    def public(cls, viewer: Viewer, collection: Collection | None) -> "Rows":
        """In order of name."""
        sites, records = _statements(viewer, collection.pk if collection else None)
        site, *of_site = map(numbers, sites())
        record, its_site, initial = map(numbers, records())
        places = _spread(site, np.arange(1, len(site) + 1), its_site)
        is_public = places > 0
        columns = {"record": record[is_public], "site": its_site[is_public], "initial": initial[is_public]}
        for name, column in zip(("producer", "collection", "type"), of_site, strict=True):
            columns[name] = column[places[is_public] - 1]
        return cls(columns, np.arange(is_public.sum()))

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, part: slice) -> list[int]:
        """The ids of these records."""
        return self._columns["record"][self._chosen[part]].tolist()

    def distinct(self, column: str) -> list[int]:
        return np.flatnonzero(np.bincount(self._held(column))).tolist()

    def counts(self, column: str, groups: Sequence[str]) -> list[int]:
        """How many rows each group has. A producer may have several."""
        if not groups:
            return []
        members, sizes = _members(groups)
        rows_of = np.bincount(self._held(column), minlength=members.max() + 1)
        return np.add.reduceat(rows_of[members], sizes.cumsum() - sizes).tolist()

    def within(self, column: str, group: str) -> "Rows":
        return Rows(self._columns, self._chosen[np.isin(self._held(column), numbers(group))])

    def reversed(self) -> "Rows":
        return Rows(self._columns, self._chosen[::-1])

    def ordered(self, column: str, groups: Sequence[str], *, is_descending: bool) -> "Rows":
        """By the first group that each is in. Those in none come last, and equals keep their order."""
        if not groups:
            return self
        members, sizes = _members(groups)
        members, firsts = np.unique(members, return_index=True)
        ranks = _spread(members, np.repeat(np.arange(1, len(groups) + 1), sizes)[firsts], self._held(column))
        return Rows(self._columns, self._chosen[np.lexsort((-ranks if is_descending else ranks, ranks == 0))])

    def _held(self, column: str) -> np.ndarray:
        return self._columns[column][self._chosen]


@lru_cache(256)
def _statements(viewer: Viewer, collection: int | None) -> tuple[Lists, Lists]:
    """Only the questions are kept, never an answer."""
    sites = Site.objects.filter(listed(viewer), merged_into=None)
    sites = sites.filter(collection=collection) if collection else sites
    by_name = Record.objects.order_by("sort_name", "pk")  # read from an index alone, which a join would spoil
    return (
        Lists(sites, "pk", "producer", "collection", Coalesce("producer__type", 0)),
        Lists(by_name, "pk", "site", Coalesce(Ord("sort_name"), 0)),
    )


def _members(groups: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    return numbers(",".join(groups)), np.array([group.count(",") + 1 for group in groups])


def _spread(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The value of each wanted key, or 0."""
    table = np.zeros(max(keys.max(initial=0), wanted.max(initial=0)) + 1, np.int64)
    table[keys] = values
    return table[wanted]
