"""Telling which site and which producer a row means, among those stored and those on earlier rows."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.models import Collection, FieldValue, Producer
from collection.seedlists.columns import FIELD, heading_key
from collection.seedlists.entries import Entry
from collection.seedlists.value_mapping import Fact, fact_of
from collection.sites.namesakes import producer_key
from core.batches import batches

MAX_NAMESAKES = 200  # each row is compared with all of them


class KnownSite(NamedTuple):
    pk: int
    producer_id: int
    type_id: int | None
    name: str


def sites_by_key(collection: Collection) -> dict[str, KnownSite]:
    seeds = collection.seeds.order_by().values_list(
        "key", "site", "site__producer", "site__producer__type", "site__producer__name"
    )
    return {key: KnownSite(pk, producer, kind, name) for key, pk, producer, kind, name in seeds.iterator(5000)}


@dataclass(slots=True, eq=False)
class Maker:
    """A producer, with all that the collection and the rows so far say of it."""

    producer: Producer  # unsaved, if the list brings it
    type_id: int | None = None
    facts: dict[str, Fact] = field(default_factory=dict)
    has_site: bool = False
    number: str = ""
    rest: Fact | None = None
    first_row: Entry | None = None

    def may_be(self, entry: Entry) -> bool:
        kind = entry.proposal.producer_type
        pairs = [(self.type_id, kind and kind.pk), (self.number or None, entry.number or None), (self.rest, entry.rest)]
        pairs += [(self.facts.get(part), fact) for part, fact in entry.facts.items()]
        return all(own is None or said is None or own == said for own, said in pairs)

    def learn(self, entry: Entry) -> None:
        kind = entry.proposal.producer_type
        self.type_id = self.type_id or (kind.pk if kind else None)
        self.facts = entry.facts | self.facts
        self.number = self.number or entry.number
        self.first_row = self.first_row or entry
        self.rest = entry.rest if self.rest is None else self.rest


class Makers:
    """Rows have one producer if they have one name, and no field or type in which they differ."""

    def __init__(self, collection: Collection, entries: list[Entry], sites: dict[str, KnownSite], update: bool) -> None:
        self._collection, self._update = collection, update
        self._named: dict[str, list[Maker]] = defaultdict(list)
        self._numbered: dict[tuple[str, str], Maker] = {}
        self._stored: dict[int, Maker] = {}
        unsettled = (entry.proposal for entry in entries if not _agrees(entry, sites.get(entry.proposal.key)))
        names = {producer_key(proposal.name) for proposal in unsettled} - {""}
        if names:
            self._load_namesakes(names, {site.producer_id for site in sites.values()})

    def owner_of(self, site: KnownSite) -> Maker:
        if site.producer_id not in self._stored:
            producer = Producer(pk=site.producer_id, type_id=site.type_id, name=site.name)
            self._stored[site.producer_id] = Maker(producer, site.type_id, has_site=True)
        return self._stored[site.producer_id]

    def of_site(self, site: KnownSite, entry: Entry) -> Maker:
        maker = self.owner_of(site)
        if entry.number:
            maker.number = maker.number or entry.number
            self._numbered.setdefault((entry.number, producer_key(entry.proposal.name)), maker)
        return maker

    def is_called(self, maker: Maker, name: str) -> bool:
        """Return whether this is the producer's name, or a former one."""
        if name == maker.producer.name:
            return True
        key = producer_key(name)
        return key == producer_key(maker.producer.name) or maker in self._named.get(key, ())

    def is_stored(self, name: str) -> bool:
        return any(maker.producer.pk for maker in self._named.get(producer_key(name), ()))

    def give_name(self, maker: Maker, name: str) -> None:
        """Name a new producer whose first row had no name."""
        maker.producer.name = name
        self._named[producer_key(name)].append(maker)

    def of_row(self, entry: Entry) -> Maker:
        """Return the row's producer, known or new. Raise ValidationError if the row could mean either of two."""
        proposal = entry.proposal
        key = producer_key(proposal.name)
        named = self._named[key]
        is_crowded = len(named) >= MAX_NAMESAKES  # such as Home: no name to know a producer by
        maker = self._numbered.get((entry.number, key))
        if not maker and key and not (is_crowded and proposal.url):
            maker = self._namesake(entry, named[:MAX_NAMESAKES])
        if not maker:
            if is_crowded and not proposal.url:
                raise ValidationError(_("Too many producers are called “%s”.") % proposal.name)
            maker = Maker(Producer(collection_id=self._collection.pk, name=proposal.name, listed=not proposal.url))
            named.append(maker)
        if entry.number:
            self._numbered[entry.number, key] = maker
        maker.learn(entry)
        maker.has_site |= bool(proposal.url)
        return maker

    def _namesake(self, entry: Entry, named: list[Maker]) -> Maker | None:
        possible = [maker for maker in named if maker.may_be(entry)]
        if not possible:
            # In an export that was edited, each row is one producer, so a different value is a correction.
            is_edited = self._update and entry.number and len(named) == 1 and named[0].producer.pk
            return named[0] if is_edited and not named[0].number and not named[0].has_site else None
        agreed = {maker: len(entry.facts.keys() & maker.facts.keys()) for maker in possible}
        most = max(agreed.values())
        best = [maker for maker in possible if agreed[maker] == most]
        best = [maker for maker in best if len(maker.facts) == most] or best
        if kind := entry.proposal.producer_type:
            best = [maker for maker in best if maker.type_id == kind.pk] or best
        else:
            best = [maker for maker in best if not maker.type_id] or best
        if any((maker.facts, maker.type_id) != (best[0].facts, best[0].type_id) for maker in best):
            message = _("There are %(count)d producers called “%(name)s”. Give a field or type that tells them apart.")
            raise ValidationError(message % {"count": len(best), "name": entry.proposal.name})
        return min(best, key=lambda maker: maker.has_site)

    def _load_namesakes(self, names: set[str], with_sites: set[int]) -> None:
        producers = self._collection.producers.filter(merged_into=None).exclude(name="").order_by("pk")
        for pk, type_id, name, former in producers.values_list("pk", "type", "name", "former_names__name"):
            for key in names.intersection((producer_key(name), producer_key(former or ""))):
                fresh = Maker(Producer(pk=pk, type_id=type_id, name=name), type_id, has_site=pk in with_sites)
                maker = self._stored.setdefault(pk, fresh)
                if maker not in self._named[key][-1:]:
                    self._named[key].append(maker)
        for batch in batches(self._stored):
            values = FieldValue.objects.filter(producer__in=batch)
            for pk, label, term, text in values.values_list("producer", "field__label", "term__label", "text"):
                facts = self._stored[pk].facts
                part = FIELD + heading_key(label)
                facts[part] = fact_of(*facts.get(part, ()), term or text)


def _agrees(entry: Entry, site: KnownSite | None) -> bool:
    return site is not None and site.name == entry.proposal.name
