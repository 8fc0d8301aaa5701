"""A collection's sites as a seed list."""

from collections.abc import Iterator

from collection.models import Collection
from collection.spreadsheets import csv_text


def seeds_csv(collection: Collection) -> Iterator[str]:
    rows = collection.sites.order_by("pk").values_list("url", "producer__name", "producer__type__name")
    return csv_text([("URL", "Name", "Producer type"), *rows])
