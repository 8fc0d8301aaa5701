"""Dividing producers and sites by the value of a field."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import Q, QuerySet

from collection.models import Field, FieldValue, Producer, Site


class Group(NamedTuple):
    """The producers or sites of the field's type that have this value or, if it is empty, that have none."""

    field: Field
    value: str

    def __str__(self) -> str:
        return f"{self.field.pk}:{self.value}"

    def producers(self, producers: QuerySet[Producer]) -> QuerySet[Producer]:
        owners = self._rows().values("site__producer" if self.field.about == Field.About.SITE else "producer")
        return producers.filter(self._test(Q(pk__in=owners)), type=self.field.producer_type_id)

    def sites(self, sites: QuerySet[Site]) -> QuerySet[Site]:
        if self.field.about == Field.About.SITE:
            among = Q(pk__in=self._rows().values("site"))
        else:
            among = Q(producer__in=self._rows().values("producer"))
        return sites.filter(self._test(among), producer__type=self.field.producer_type_id)

    def _rows(self) -> QuerySet[FieldValue]:
        rows = self.field.field_values.all()
        return rows.filter(Q(term__label=self.value) | Q(text=self.value)) if self.value else rows

    def _test(self, among: Q) -> Q:
        return among if self.value else ~among


def labels_by_producer(field: Field) -> dict[int, set[str]]:
    """Return a field's values as text, by producer id."""
    found = defaultdict(set)
    owner = "site__producer" if field.about == Field.About.SITE else "producer"
    for pk, term, text in field.field_values.values_list(owner, "term__label", "text"):
        found[pk].add(term or text)
    return dict(found)
