"""Everything that a Web Archive Record says, gathered once for its page, its MODS and the API."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import Max, Min, QuerySet
from django.urls import reverse

from access.addresses import calendar_url
from access.decision import PUBLIC, Viewer, datable_captures, visible_captures
from access.statements import statement_of
from acquisition.models import Capture
from catalog.models import Record
from collection.models import Field
from collection.values import values_of


@dataclass
class Description:
    record: Record
    identifier: str
    collection_url: str
    values: dict[Field, list[str]]
    subjects: list[str]
    first_captured: datetime | None
    last_captured: datetime | None
    access_condition: str
    captures: QuerySet[Capture]  # those that the viewer may replay, newest first
    archived_url: str  # empty unless there is one


def description_of(record: Record, viewer: Viewer = PUBLIC) -> Description:
    site = record.site
    values = values_of([site])[site.pk]
    kept = datable_captures(viewer).filter(site=site)
    dates = kept.aggregate(first=Min("captured_at"), last=Max("captured_at"))
    captures = visible_captures(viewer).filter(site=site).order_by("-captured_at")
    entry_url = captures.values_list("entry_url", flat=True).first()
    return Description(
        record=record,
        identifier=settings.APP_URL + record.get_absolute_url(),
        collection_url=settings.APP_URL + reverse("catalog:collection", args=[site.collection.slug]),
        values=values,
        subjects=[term for field, terms in values.items() if field.is_facet and field.vocabulary_id for term in terms],
        first_captured=dates["first"],
        last_captured=dates["last"],
        access_condition=statement_of(site, viewer),
        captures=captures,
        archived_url=calendar_url(entry_url) if entry_url else "",
    )
