"""The records that a search has left, with their facts. Import it where it is used: numpy is slow to load."""

from binascii import a2b_base64
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from django.db.models import Case, Q, Value, When

from access.policy.decision import Viewer, unlisted
from access.policy.listings import shown_columns
from catalog.drill.facts import NUMBER_BYTES, Kind
from catalog.models import Record
from collection.models import Collection, Site
from core.db.id_lists import Joined, Lists, numbers

Group = Sequence[int]  # the numbers that stand for one value of a facet


class Table:
    """The facts of all records, public or not. A record is known by its index here."""

    def __init__(self, keywords: Q, viewer: Viewer) -> None:
        matches = {"matches": Joined(Case(When(keywords, then=Value("1")), default=Value("0")))} if keywords else {}
        found = Record.objects.exclude(facts="").aggregate(packed=Joined("facts"), **matches)
        self.matches = np.frombuffer((found.get("matches") or "").encode(), np.uint8) == ord("1")
        data = a2b_base64((found["packed"] or "") + "AAAA")  # padded, to be read by eights
        size = NUMBER_BYTES + 1
        self._words = np.ndarray(len(data) // size, "<i8", data, strides=size)
        self._kinds = np.frombuffer(data, np.uint8)[NUMBER_BYTES::size].copy()
        self._indexes = (self._kinds == Kind.SITE).cumsum(dtype=np.int32) - 1
        self._unpacked: dict[Kind, tuple[np.ndarray, np.ndarray]] = {}
        self.sites = self.facts(Kind.SITE)[1]
        _ids, self.listed, collections, _producers, types = map(numbers, shown_columns(viewer))
        if len(self.listed) and len(self.sites):
            self._add_listings(Kind.COLLECTION, collections)
            self._add_listings(Kind.TYPE, types)

    def _add_listings(self, kind: Kind, held: np.ndarray) -> None:
        """Give listed sites their further collections or types. These are not stored, since they may be dark."""
        index_of = np.full(max(self.sites.max(), self.listed.max()) + 1, -1)
        index_of[self.sites] = np.arange(len(self.sites))
        pairs = np.stack([index_of[self.listed], held])
        further = np.unique(pairs[:, (pairs[0] >= 0) & (held > 0)], axis=1)
        indexes, own = self.facts(kind)
        self._unpacked[kind] = np.append(indexes, further[0]), np.append(own, further[1])

    def facts(self, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
        """Return the record's index and the number of each fact of this kind."""
        if kind not in self._unpacked:
            at = np.flatnonzero(self._kinds == kind.value)
            self._unpacked[kind] = self._indexes[at], self._words[at] & (256**NUMBER_BYTES - 1)
        return self._unpacked[kind]


class Rows:
    def __init__(self, table: Table, indexes: np.ndarray) -> None:
        self._table = table
        self._indexes = indexes
        self._counted: dict[Kind, dict[int, int]] = {}

    @classmethod
    def public(cls, viewer: Viewer, collection: Collection | None, keywords: Q) -> "Rows":
        """Return the records that the viewer may list, in no order. `keywords` is the filter for `matching`."""
        table = Table(keywords, viewer)
        # Asked second, so that it covers a site that was added in between.
        (closed,) = _closed(viewer, collection.pk if collection else None)()
        rows = cls(table, np.flatnonzero(~np.isin(table.sites, numbers(closed))))
        return rows.within(Kind.COLLECTION, [collection.pk]) if collection else rows

    def __len__(self) -> int:
        return len(self._indexes)

    def __getitem__(self, part: slice) -> list[int]:
        """Return the ids of these records' sites."""
        return self._table.sites[self._indexes[part]].tolist()

    def listed(self, site_ids: list[int]) -> list[int]:
        """Return those of these sites that further collections show."""
        return np.intersect1d(self._table.listed, np.array(site_ids, np.int64)).tolist()

    def counts(self, kind: Kind) -> dict[int, int]:
        """Return how many rows have each number, in the order of the numbers."""
        if kind not in self._counted:
            distinct, counts = _tallied(self._facts(kind)[1])
            self._counted[kind] = dict(zip(distinct.tolist(), counts.tolist(), strict=True))
        return self._counted[kind]

    def examples(self, kind: Kind, wanted: Group) -> list[int]:
        """Return the ids of a few sites that have all of these numbers between them."""
        indexes, held = self._facts(kind)
        at = _positions(wanted, held)
        example = np.full(len(wanted) + 1, -1)
        example[at] = indexes
        return self._table.sites[np.unique(example[:-1][example[:-1] >= 0])].tolist()

    def within(self, kind: Kind, group: Group) -> "Rows":
        indexes, held = self._table.facts(kind)
        return self._kept(self._marked(indexes[np.isin(held, group)]))

    def matching(self) -> "Rows":
        return self._kept(self._table.matches) if len(self._table.matches) else self

    def by_name(self) -> "Rows":
        return self.as_listed(numbers(*_by_name()()), is_descending=False)

    def reversed(self) -> "Rows":
        return Rows(self._table, self._indexes[::-1])

    def as_listed(self, sites: np.ndarray, *, is_descending: bool) -> "Rows":
        """Return the rows in the order of these site ids. The rest come last, as they were."""
        index_of = np.full(max(sites.max(initial=0), self._table.sites.max(initial=0)) + 1, -1)
        index_of[self._table.sites[self._indexes]] = self._indexes
        first = index_of[sites[::-1] if is_descending else sites]
        first = first[first >= 0]
        return Rows(self._table, np.concatenate([first, self._indexes[~self._marked(first)[self._indexes]]]))

    def ordered(self, kind: Kind, groups: Sequence[Group], *, is_descending: bool) -> "Rows":
        """Sort the rows by the first group that each is in. Those in none come last, and equals keep their order."""
        indexes, held = self._facts(kind)
        last = len(groups)
        rank_of = np.array([*(rank for rank, group in enumerate(groups) for _number in group), last])
        ranks = np.full(len(self._table.sites), last)
        np.minimum.at(ranks, indexes, rank_of[_positions([number for group in groups for number in group], held)])
        ranks = ranks[self._indexes]
        keys = np.where(ranks == last, last, -ranks) if is_descending else ranks
        return Rows(self._table, self._indexes[keys.argsort(kind="stable")])

    def _facts(self, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
        indexes, held = self._table.facts(kind)
        is_ours = self._marked(self._indexes)[indexes]
        return indexes[is_ours], held[is_ours]

    def _marked(self, indexes: np.ndarray) -> np.ndarray:
        marks = np.zeros(len(self._table.sites), bool)
        marks[indexes] = True
        return marks

    def _kept(self, marks: np.ndarray) -> "Rows":
        return Rows(self._table, self._indexes[marks[self._indexes]])


@lru_cache(256)
def _closed(viewer: Viewer, collection: int | None) -> Lists:
    """Return the query for unlisted sites; only the query is cached. A launched collection needs no joins in it."""
    unpublished, unlaunched = unlisted(viewer)
    unlaunched &= Q(collection=collection) if collection else Q()
    sites = Site.objects.values_list("pk")
    return Lists(
        sites.filter(unpublished | Q(merged_into__isnull=False)).union(sites.filter(unlaunched), all=True), "pk"
    )


@cache
def _by_name() -> Lists:
    return Lists(Record.objects.order_by("sort_name", "pk"), "site")


def _tallied(held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each number, and how often it occurs. Small ones need no sorting."""
    if held.max(initial=0) > 2**16:
        return np.unique(held, return_counts=True)
    counts = np.bincount(held)
    return counts.nonzero()[0], counts[counts > 0]


def _positions(wanted: Group, held: np.ndarray) -> np.ndarray:
    """Return where each of `held` is in `wanted`, or else -1."""
    padded = np.array([*wanted, np.iinfo(np.int64).max])
    order = padded.argsort(kind="stable")
    at = order[padded[order].searchsorted(held)]
    return np.where(padded[at] == held, at, -1)
