"""What a collection's own MARC record and finding aid say of its records as a whole."""

from typing import NamedTuple

from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from catalog.models import Record
from collection.models import Collection


class Overview(NamedTuple):
    sites: int
    days: list[str]  # the first and the last, in ISO 8601
    languages: list[str]  # the commonest first

    @property
    def years(self) -> str:
        return "-".join(dict.fromkeys(day[:4] for day in self.days))


def overview_of(collection: Collection, records: QuerySet[Record]) -> Overview:
    """Sum up the records. Until a capture may be dated in public, the day is that on which the collection began."""
    found = records.aggregate(sites=Count("pk"), first=Min("first_captured"), last=Max("last_captured"))
    begun = collection.starts_on or timezone.localdate(collection.created_at)
    days = [timezone.localdate(found[end]) if found[end] else begun for end in ("first", "last")]
    counted = records.exclude(language="").values_list("language").annotate(uses=Count("pk"))
    languages = [code for code, _uses in counted.order_by("-uses", "language")]
    return Overview(found["sites"], [day.isoformat() for day in days], languages)
