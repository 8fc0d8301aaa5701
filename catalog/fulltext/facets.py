"""The ways to divide found pages: by their sites' collections, types and fields, and by their own languages and kinds.

A page counts once under each value that one of its matching versions has. So a count is what choosing the value finds.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from access.policy.decision import Viewer
from access.policy.listings import shown_columns
from catalog.drill.facets import FIELD_PREFIX
from catalog.fulltext.filters import facet_fields
from catalog.fulltext.index.copies import KINDS
from catalog.fulltext.index.lookup import Index
from catalog.fulltext.index.postings import distinct, spread
from catalog.fulltext.index.visibility import Sites, View
from catalog.models import Text
from catalog.records.languages import name_of
from collection.models import Collection, Field, FieldValue, ProducerType, Site, Term
from core.db.id_lists import IdList, among, numbers
from core.db.prepared import PreparedRows
from core.text import folded

MAX_OPTIONS = 60  # of a facet, until all are asked for
MAX_SITES = 10
UNKNOWN = "und"  # ISO 639-2's code for a language that cannot be told

_forms_by_view: WeakKeyDictionary[View, tuple[Index, np.ndarray]] = WeakKeyDictionary()


class Option(NamedTuple):
    value: str  # in an address
    label: str
    pages: int


class Counted(NamedTuple):
    key: str
    label: str
    options: list[Option]  # the commonest first, but years in order
    left_out: int


@dataclass
class Facet:
    """Each of a view's stretches has one trait, such as its site, and a trait has any number of a facet's values."""

    key: str
    label: str
    traits: np.ndarray  # of the stretches
    holders: np.ndarray  # each is a trait that has...
    held: np.ndarray  # ...the value at this index in `values`
    values: list[str]
    labels: Callable[[list[str]], list[str]] = list
    former_values: dict[str, str] | None = None  # folded

    def having(self, value: str) -> np.ndarray:
        """Return whether each stretch has a value."""
        spellings = [folded(each) for each in self.values]
        wanted = folded(value)
        if wanted not in spellings:
            wanted = (self.former_values or {}).get(wanted, wanted)
        indexes = [index for index, spelling in enumerate(spellings) if spelling == wanted]
        return np.isin(self.traits, self.holders[np.isin(self.held, indexes)], kind="table")


class Tally:
    """How many of some pages have each trait. The few pages that have several are kept apart."""

    def __init__(self, pages: np.ndarray, traits: np.ndarray) -> None:
        is_further = np.zeros(len(pages), bool)
        is_further[1:] = pages[1:] == pages[:-1]
        further = np.flatnonzero(is_further)
        mixed = pages[further[traits[further] != traits[further - 1]]]
        is_mixed = np.isin(pages, mixed, kind="table") if len(mixed) else np.zeros(len(pages), bool)
        self._plain = np.bincount(traits[~(is_further | is_mixed)] if len(further) else traits)
        self._pages = pages[is_mixed].astype(np.int64)
        self._traits = traits[is_mixed]

    def counts(self, facet: Facet) -> np.ndarray:
        """Return how many pages have each of a facet's values."""
        size = len(facet.values)
        holders, held = np.divmod(distinct(facet.holders.astype(np.int64) * size + facet.held), max(size, 1))
        is_met = holders < len(self._plain)
        counts = np.bincount(held[is_met], self._plain[holders[is_met]], size).astype(np.int64)
        starts = holders.searchsorted(self._traits)
        sizes = holders.searchsorted(self._traits, "right") - starts
        pairs = distinct(np.repeat(self._pages, sizes) * size + held[spread(starts, sizes)])
        return counts + np.bincount(pairs % max(size, 1), minlength=size)


class _Places(NamedTuple):
    """Where sites stand in collections: each at its home, and in those that list it. An id of 0 stands for none."""

    row: np.ndarray  # the site's id, or the listing's
    site: np.ndarray
    collection: np.ndarray
    producer: np.ndarray
    type: np.ndarray


class Facets:
    def __init__(self, viewer: Viewer, view: View, sites: Sites, index: Index, within: Collection | None) -> None:
        self._within = within
        self._viewer = viewer
        self._view = view
        self._sites = sites
        self._index = index
        self._made: dict[str, Facet] = {}

    def named(self, key: str) -> Facet:
        if key not in self._made:
            makers = {
                "collection": self._collection,
                "type": self._type,
                "site": self._site,
                "language": self._language,
                "kind": self._kind,
            }
            self._made[key] = makers[key]() if key in makers else self._of_fields(key)
        return self._made[key]

    def counted(self, stretches: np.ndarray, whole: str = "") -> list[Counted]:
        """Count the pages of these stretches by every facet. `whole` names one that is to have all its options."""
        pages = self._view.page.take(stretches)
        by_site = Tally(pages, self._view.site.take(stretches))
        by_form = Tally(pages, self._forms.take(stretches))
        tallies = {"collection": by_site, "type": by_site}
        tallies |= dict.fromkeys(self._field_keys(by_site), by_site)
        tallies |= {"site": by_site, "language": by_form, "kind": by_form}
        found = []
        for key, tally in tallies.items():
            most = None if key == whole else MAX_SITES if key == "site" else MAX_OPTIONS
            found.append(commonest(self.named(key), tally, most))
        return [each for each in (*found, self._by_year(pages, self._view.year.take(stretches))) if each.options]

    def _field_keys(self, by_site: Tally) -> list[str]:
        """Return the keys of the collection's own facets, if the pages are all of one collection."""
        collections = self.named("collection")
        slugs = {collections.values[index] for index in by_site.counts(collections).nonzero()[0]}
        fields = [field for field in self._fields if {field.producer_type.collection.slug} == slugs]
        return [FIELD_PREFIX + field.key for field in fields]

    def _by_year(self, pages: np.ndarray, years: np.ndarray) -> Counted:
        is_new = np.ones(len(pages), bool)  # a page's stretches are in order of time
        is_new[1:] = (pages[1:] != pages[:-1]) | (years[1:] != years[:-1])
        counts = np.bincount(years[is_new])
        options = [Option(str(year), str(year), int(counts[year])) for year in counts.nonzero()[0]]
        return Counted("year", _("Year captured"), options, 0)

    @cached_property
    def _places(self) -> _Places:
        """Return the places of the sites that have pages. Within a collection, only what that says of them counts."""
        ids = self._view.site_ids
        homes = np.stack([ids, ids, self._sites.collection[ids], self._sites.producer[ids], self._sites.type[ids]])
        places = np.concatenate([homes, np.stack(list(map(numbers, shown_columns(self._viewer))))], axis=1)
        if self._within:
            places = places[:, _Places(*places).collection == self._within.pk]
        return _Places(*places)

    def _collection(self) -> Facet:
        rows = list(Collection.objects.values_list("pk", "slug", "title"))
        return self._of_owners("collection", _("Collection"), self._places.collection, rows)

    def _type(self) -> Facet:
        used = ProducerType.objects.filter(pk__in=among(distinct(self._places.type).tolist()))
        return self._of_owners(
            "type", _("Kind of site"), self._places.type, list(used.values_list("pk", "slug", "name"))
        )

    def _of_owners(self, key: str, label: str, owners: np.ndarray, rows: list[tuple[int, str, str]]) -> Facet:
        """Make a facet from each place's owner, and the owners' ids, slugs and names. Owners may share a slug."""
        names = {slug: name for _pk, slug, name in rows}
        indexes = {slug: index for index, slug in enumerate(names)}
        ids = np.array([pk for pk, _slug, _name in rows], np.int64)
        places, at = _joined(owners, ids)
        sites = self._places.site[places]
        held = np.array([indexes[slug] for _pk, slug, _name in rows], np.int64)[at]
        return Facet(key, label, self._view.site, sites, held, list(names), lambda slugs: [names[s] for s in slugs])

    def _site(self) -> Facet:
        def labels(values: list[str]) -> list[str]:
            sites = Site.objects.select_related("producer").only("url", "producer__name")
            names = {str(site.pk): str(site) for site in sites.filter(pk__in=among(map(int, values)))}
            return [names.get(value, value) for value in values]

        ids = self._view.site_ids
        return Facet("site", _("Site"), self._view.site, ids, np.arange(len(ids)), list(map(str, ids.tolist())), labels)

    @cached_property
    def _forms(self) -> np.ndarray:
        """Return each stretch's language and kind as one number."""
        index, forms = _forms_by_view.get(self._view, (None, None))
        if forms is None or index is not self._index:
            forms = np.maximum(self._index.language_numbers(self._view.text), 0) * len(KINDS) + self._view.kind
            _forms_by_view[self._view] = self._index, forms
        return forms

    def _language(self) -> Facet:
        def labels(codes: list[str]) -> list[str]:
            return [_("Unknown") if code == UNKNOWN else name_of(code) for code in codes]

        forms = np.arange(len(self._index.languages) * len(KINDS))
        codes = [code or UNKNOWN for code in self._index.languages]
        return Facet("language", _("Language"), self._forms, forms, forms // len(KINDS), codes, labels)

    def _kind(self) -> Facet:
        def labels(kinds: list[str]) -> list[str]:
            return [str(Text.Kind(kind).label) for kind in kinds]

        forms = np.arange(len(self._index.languages) * len(KINDS))
        return Facet("kind", _("File type"), self._forms, forms, forms % len(KINDS), KINDS, labels)

    @cached_property
    def _fields(self) -> list[Field]:
        fields = facet_fields(self._viewer).select_related("producer_type__collection")
        return list(fields.only("key", "label", "vocabulary", "producer_type__collection__slug"))

    @cached_property
    def _by_owner(self) -> tuple[np.ndarray, np.ndarray]:
        """Return all who may own a value, in order and as `_owners_query` numbers them, and the site of each."""
        owners = np.concatenate([self._places.producer, -self._places.row])
        order = owners.argsort()
        return owners[order], np.tile(self._places.site, 2)[order]

    def _sites_of(self, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each pair of an index among these owners and a site of that owner's."""
        known, sites = self._by_owner
        order = owners.argsort()  # in order, they are found several times as quickly
        starts = known.searchsorted(owners[order])
        sizes = known.searchsorted(owners[order], "right") - starts
        return np.repeat(order, sizes), sites[spread(starts, sizes)]

    def _of_fields(self, key: str) -> Facet:
        """Make one facet of all fields with a key, such as the party of a candidate and that of a committee."""
        fields = [field for field in self._fields if FIELD_PREFIX + field.key == key]
        chosen = tuple(field.pk for field in fields if field.vocabulary_id)
        typed = tuple(field.pk for field in fields if not field.vocabulary_id)
        indexes: dict[str, int] = defaultdict(lambda: len(indexes))
        lists: list[tuple[int, str]] = []  # a value's index, and its owners
        former = {}
        if chosen:
            terms = list(_terms_query(tuple(field.vocabulary_id for field in fields if field.vocabulary_id))())
            former = {folded(alias): folded(label) for _pk, label, aliases in terms for alias in aliases}
            of_terms = {pk: indexes[label] for pk, label, _aliases in terms}
            lists += [(of_terms[pk], ids) for pk, ids in _owners_query(chosen, "term")() if pk in of_terms]
        if typed:
            lists += [(indexes[text], ids) for text, ids in _owners_query(typed, "text")() if text]
        owners = numbers(",".join(ids for _index, ids in lists))
        sizes = np.array([ids.count(",") + 1 for _index, ids in lists], np.int64)
        held = np.repeat(np.array([index for index, _ids in lists], np.int64), sizes)
        at, sites = self._sites_of(owners)
        label = fields[0].label if fields else key
        return Facet(key, label, self._view.site, sites, held[at], list(indexes), former_values=former)


@lru_cache(256)
def _terms_query(vocabularies: tuple[int, ...]) -> PreparedRows:
    """Like the next, this caches a query and never its result."""
    return PreparedRows(Term.objects.filter(vocabulary__in=vocabularies).values_list("pk", "label", "aliases"))


@lru_cache(256)
def _owners_query(fields: tuple[int, ...], column: str) -> PreparedRows:
    """Return the query for each value's owners: producers' ids, and sites' with a minus sign."""
    owner = Coalesce("producer", 0, output_field=Site._meta.pk) - Coalesce("site", 0, output_field=Site._meta.pk)
    return PreparedRows(
        FieldValue.objects.filter(field__in=fields).order_by().values_list(column).annotate(ids=IdList(owner))
    )


def commonest(facet: Facet, tally: Tally, most: int | None) -> Counted:
    counts = tally.counts(facet)
    found = counts.nonzero()[0]
    least = np.sort(counts[found])[-most:].min(initial=counts.max(initial=0)) if most else 0
    likely = found[counts[found] >= least]
    totals = dict(zip((facet.values[index] for index in likely.tolist()), counts[likely].tolist(), strict=True))
    values = sorted(totals, key=lambda value: (-totals[value], value.zfill(20) if value.isdigit() else value))[:most]
    options = [Option(value, label, totals[value]) for value, label in zip(values, facet.labels(values), strict=True)]
    return Counted(facet.key, facet.label, options, len(found) - len(options))


def _joined(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the indexes, in each array, of every pair of equal numbers."""
    order = right.argsort()
    starts = right[order].searchsorted(left)
    sizes = right[order].searchsorted(left, "right") - starts
    return np.repeat(np.arange(len(left)), sizes), order[spread(starts, sizes)]
