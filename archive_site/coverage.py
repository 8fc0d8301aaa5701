"""How much of the universe has been found and captured."""

from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from acquisition.models import Capture
from collection.groups import Group, labels_by_owner, labels_by_producer
from collection.models import Collection, Field
from collection.producers import FOUND, universe
from collection.text import folded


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
        """Each is its id, its producer's, and whether it is captured."""
        captured = [producer_id for _pk, producer_id, is_captured in sites if is_captured]
        self.found_ids, self.captured_ids = {producer_id for _pk, producer_id, _is_captured in sites}, set(captured)
        self.sites_found, self.sites_captured = len(sites), len(captured)
        self.producer_ids |= self.found_ids

    def _percent(self, ids: set[int]) -> int:
        """Rounded down, so that 100 means all."""
        return 100 * len(ids) // (self.producers_known or 1)


def coverage(collection: Collection, by: Field | None = None) -> tuple[list[Line], Line]:
    """A line for each producer type, or for each value of a field, and the total.

    What has several values counts under each, and once in the total.
    """
    producers, sites = universe(collection.producers.all()), collection.sites.filter(state__in=FOUND)
    if by:
        producers, sites = producers.filter(type=by.producer_type_id), sites.filter(producer__type=by.producer_type_id)
    type_of = dict(producers.values_list("pk", "type"))
    slugs = {pk: {slug} for pk, slug in collection.producer_types.values_list("pk", "slug")}
    keys_of = labels_by_producer(by) if by else {pk: slugs[kind] for pk, kind in type_of.items() if kind}
    site_keys_of = labels_by_owner(by, "site") if by and by.about == Field.About.SITE else None
    finished = Capture.objects.filter(site=OuterRef("pk"), state=Capture.State.FINISHED, is_test=False)

    counted: dict[str, Line] = defaultdict(lambda: Line("", ""))
    total = Line(_("All"), urlencode({"type": by.producer_type.slug}) if by else "", set(type_of))
    for pk in type_of:
        for key in keys_of.get(pk, [""]):
            counted[key].producer_ids.add(pk)
    rows, sites_under = list(sites.values_list("pk", "producer", Exists(finished))), defaultdict(list)
    for row in rows:
        for key in keys_of.get(row[1], [""]) if site_keys_of is None else site_keys_of.get(row[0], [""]):
            sites_under[key].append(row)
    total.count_sites(rows)
    for key, its in sites_under.items():
        counted[key].count_sites(its)

    labels = _labels(collection, by, set(counted) - {""}) | ({"": _("Not known")} if "" in counted else {})
    for key, label in labels.items():
        counted[key].label = label
        counted[key].query = urlencode({"value": Group(by, key)} if by else {"type": key or "-"})
    return [counted[key] for key in labels], total


def _labels(collection: Collection, by: Field | None, used: set[str]) -> dict[str, str]:
    """Types and terms that nothing has yet are listed too: they are the gaps."""
    if not by:
        return dict(collection.producer_types.values_list("slug", "name"))
    terms = by.vocabulary.terms.values_list("label", flat=True) if by.vocabulary else []
    order = float if by.kind == Field.Kind.NUMBER else _natural
    return {label: label for label in sorted(used | set(terms), key=order)}


def _natural(label: str) -> tuple[int, str]:
    """District 2 comes before district 10."""
    return len(label) if label.isdecimal() else 1000, folded(label)
