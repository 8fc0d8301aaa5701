"""What a collection's own MARC record and finding aid say of its records as a whole."""

from typing import NamedTuple

from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from access.policy.decision import visible_collections
from catalog.models import Record
from collection.models import Collection


class Overview(NamedTuple):
    sites: int
    days: list[str]  # the first and the last, in ISO 8601
    languages: list[str]  # the commonest first
    is_public: bool  # the collection's own page

    @property
    def access_condition(self) -> str:
        return "The description of each site says whether it is open" if self.is_public else "Not public yet"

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
    is_public = visible_collections().filter(pk=collection.pk).exists()
    return Overview(found["sites"], [day.isoformat() for day in days], languages, is_public)
