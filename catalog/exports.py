from collections.abc import Iterator

from catalog.models import Record
from catalog.records.description import each_description
from collection.models import Collection
from core.web.spreadsheets import csv_text

_SITE_COLUMNS = ["Producer name", "Producer type", "Identifier", "First capture", "Last capture", "URL"]


def sites_csv(collection: Collection) -> Iterator[str]:
    return csv_text(_site_rows(collection))


def _site_rows(collection: Collection) -> Iterator[list[str]]:
    yield _SITE_COLUMNS
    for about in each_description(Record.objects.filter(site__collection=collection, site__merged_into=None)):
        site = about.record.site
        first, last = about.days_captured or ("", "")
        yield [site.producer.name, str(site.producer.type or ""), about.identifier, first, last, site.url]
