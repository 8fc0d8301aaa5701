"""How much of the universe has been found and captured."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from django.db.models import Exists, TextField
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _

from acquisition.models import Capture
from collection.models import Collection, Field
from collection.schema.groups import Group
from collection.sites.listings import home_of_outer
from collection.sites.producers import FOUND, universe
from core.text import folded

_UNKNOWN = ("",)


@dataclass
class Line:
    label: str
    query: str  # that narrows the lists of sites and producers to this line
    producer_ids: set[int] = field(default_factory=set)
    found_ids: set[int] = field(default_factory=set)  # the producers that have a site
    captured_ids: set[int] = field(default_factory=set)
    sites_found: int = 0
    sites_captured: int = 0

    @property
    def producers_known(self) -> int:
        return len(self.producer_ids)

    @property
    def producers_without_site(self) -> int:
        return len(self.producer_ids - self.found_ids)

    @property
    def percent_found(self) -> int:
        return self._percent(self.found_ids)

    @property
    def percent_captured(self) -> int:
        return self._percent(self.captured_ids)

    def count_sites(self, sites: list[tuple[int, int, bool]]) -> None:
        """Count sites, each given as its id, its producer's id, and whether it is captured."""
        captured = [producer_id for _pk, producer_id, is_captured in sites if is_captured]
        self.found_ids, self.captured_ids = {producer_id for _pk, producer_id, _is_captured in sites}, set(captured)
        self.sites_found, self.sites_captured = len(sites), len(captured)
        self.producer_ids |= self.found_ids

    def _percent(self, ids: set[int]) -> int:
        """Return their share of the producers, rounded down so that 100 means all."""
        return 100 * len(ids) // (self.producers_known or 1)


def coverage(collection: Collection, by: Field | None = None) -> tuple[list[Line], Line]:
    """Return a line for each producer type, or for each value of a field, and the total.

    What has several values counts under each, and once in the total.
    """
    producers, sites = universe(collection.producers.all()), collection.sites.filter(state__in=FOUND)
    if by:
        producers, sites = producers.filter(type=by.producer_type_id), sites.filter(producer__type=by.producer_type_id)
    type_of = dict(producers.values_list("pk", "type"))
    finished = Capture.objects.filter(site=home_of_outer(), state=Capture.State.FINISHED, is_test=False)
    found = list(sites.values_list("pk", "producer", Exists(finished)))
    total = Line(_("All"), urlencode({"type": by.producer_type.slug}) if by else "", set(type_of))
    total.count_sites(found)

    if by:
        text = Coalesce("term__label", "text", output_field=TextField())
        values = list(by.field_values.values_list("site", Coalesce("producer", "site__producer"), text))
    else:
        slugs = dict(collection.producer_types.values_list("pk", "slug"))
        values = [(None, pk, slugs[kind]) for pk, kind in type_of.items() if kind]
    of_producers = _keys_of((producer, key) for _site, producer, key in values)
    of_sites = _keys_of((site, key) for site, _producer, key in values) if by and by.about == Field.About.SITE else None
    counted: dict[str, Line] = defaultdict(lambda: Line("", ""))
    for pk in type_of:
        for key in of_producers.get(pk, _UNKNOWN):
            counted[key].producer_ids.add(pk)
    sites_under = defaultdict(list)
    for row in found:
        for key in of_producers.get(row[1], _UNKNOWN) if of_sites is None else of_sites.get(row[0], _UNKNOWN):
            sites_under[key].append(row)
    for key, rows in sites_under.items():
        counted[key].count_sites(rows)

    labels = _labels(collection, by, set(counted) - {""}) | ({"": _("Not known")} if "" in counted else {})
    for key, label in labels.items():
        counted[key].label = label
        counted[key].query = urlencode({"value": Group(by, key)} if by else {"type": key or "-"})
    return [counted[key] for key in labels], total


def _keys_of(pairs: Iterable[tuple[Any, str]]) -> dict[int, tuple[str, ...]]:
    """Group the keys by their owner's id, as tuples: so many sets would keep the garbage collector busy."""
    keys: dict[int, tuple[str, ...]] = {}
    for pk, key in pairs:
        if key not in (own := keys.get(pk, ())):
            keys[pk] = (*own, key)
    return keys


def _labels(collection: Collection, by: Field | None, used: set[str]) -> dict[str, str]:
    """Return each line's label. Types and terms that nothing has yet are listed too: they are the gaps."""
    if not by:
        return dict(collection.producer_types.values_list("slug", "name"))
    terms = by.vocabulary.terms.values_list("label", flat=True) if by.vocabulary else []
    order = float if by.kind == Field.Kind.NUMBER else _natural
    return {label: label for label in sorted(used | set(terms), key=order)}


def _natural(label: str) -> tuple[int, str]:
    """Return a sort key by which district 2 comes before district 10."""
    return len(label) if label.isdecimal() else 1000, folded(label)
