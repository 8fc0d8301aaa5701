"""Telling which known producer a name means."""

import re
from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from collection.models import Collection, FieldValue, Producer, ProducerType, Site, Term
from collection.schema.values import Values, name_key
from collection.sites.producers import universe
from core.batches import batches
from core.text import folded


def producer_key(name: str) -> str:
    """Return a key that is the same for "SMITH, Ann" and "Ann Smith"."""
    last, _comma, first = name.partition(",")
    return name_key(first + last) or name


def named_like(producers: QuerySet[Producer], name: str) -> QuerySet[Producer]:
    """Return those with these words in any order: lists write "Quill, Ada" where people type "Ada Quill"."""
    words = re.findall(r"\w{2,}", folded(name))[:6]
    for word in words:
        producers = producers.filter(sort_name__contains=word)
    return producers.select_related("type").order_by("sort_name", "pk") if words else producers.none()


class Namesakes:
    """The producers that have, or once had, any of these names.

    One that is neither listed nor of a type is left out: its name may be no more than a page's title, such as Home.
    """

    def __init__(self, collection: Collection, names: Iterable[str]) -> None:
        self._named: dict[str, set[int]] = defaultdict(set)
        self._producers: dict[int, Producer] = {}
        self._values: dict[tuple[int, int], set[int | str]] = defaultdict(set)
        self._collected: set[int] = set()
        keys = {producer_key(name) for name in names} - {""}
        if keys:
            self._load(collection, keys)

    def find(self, name: str, kind: ProducerType | None = None, values: Values | None = None) -> Producer | None:
        """Return the one producer that fits the name, type and values, or None if none does or several do."""
        named = [self._producers[pk] for pk in self._named.get(producer_key(name), ())]
        fitting = [producer for producer in named if self._fits(producer, kind, values or {})]
        return fitting[0] if len(fitting) == 1 else None

    def _fits(self, producer: Producer, kind: ProducerType | None, values: Values) -> bool:
        pairs: list[tuple[object, object]] = [(producer.type_id, kind.pk)] if kind else []
        for field, chosen in values.items():
            if chosen and field.about != field.About.SITE:
                given = {value.pk if isinstance(value, Term) else folded(value) for value in chosen}
                pairs.append((self._values.get((producer.pk, field.pk)), given))
        # A nomination must not add to what the archive already says of a producer, as that may be public.
        may_gain = producer.pk not in self._collected
        return all(stored == given or (may_gain and stored is None) for stored, given in pairs)

    def _load(self, collection: Collection, keys: set[str]) -> None:
        known = universe(collection.producers.filter(Q(listed=True) | Q(type__isnull=False)))
        for pk, name, former in known.values_list("pk", "name", "former_names__name"):
            for key in keys & {producer_key(name), producer_key(former or "")}:
                self._named[key].add(pk)
        has_collected_site = Exists(Site.objects.filter(producer=OuterRef("pk"), state__in=Site.COLLECTED))
        for batch in batches(set().union(*self._named.values())):
            for producer in Producer.objects.filter(pk__in=batch).annotate(is_collected=has_collected_site):
                self._producers[producer.pk] = producer
                if producer.is_collected:
                    self._collected.add(producer.pk)
            rows = FieldValue.objects.filter(producer__in=batch)
            for pk, field, term, text in rows.values_list("producer", "field", "term", "text"):
                self._values[pk, field].add(term or folded(text))
