from collections.abc import Iterator

from django.db.models import Q

from access.policy.decision import Viewer
from access.policy.listings import shown_listings
from catalog.models import Record
from catalog.records.description import each_description
from collection.models import Collection
from core.db.id_lists import among
from core.web.spreadsheets import csv_text

_SITE_COLUMNS = ["Producer name", "Producer type", "Identifier", "First capture", "Last capture", "URL"]


def sites_csv(collection: Collection) -> Iterator[str]:
    return csv_text(_site_rows(collection))


def _site_rows(collection: Collection) -> Iterator[list[str]]:
    yield _SITE_COLUMNS
    shown = shown_listings(Viewer(staff_of=frozenset([collection.pk]))).filter(collection=collection)
    listings = {each.home_id: each for each in shown.select_related("producer__type").order_by("-pk")}
    belonging = Q(site__collection=collection) | Q(site__in=among(listings))
    for about in each_description(Record.objects.filter(belonging, site__merged_into=None)):
        site = listings.get(about.record.site_id, about.record.site)
        first, last = about.days_captured or ("", "")
        yield [site.producer.name, str(site.producer.type or ""), about.identifier, first, last, site.url]
