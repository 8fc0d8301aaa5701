"""WASAPI's query parameters."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from dateutil.parser import isoparse
from django.db.models import BigIntegerField, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from rest_framework import serializers

from acquisition.models import Capture, Crawl, CrawlEntry, Resource, WarcFile
from collection.models import Collection
from core.db.id_lists import Lists, among, ids_of, numbers
from core.web.ids import MAX_ID, ids_in
from preservation.wasapi.files import public_name

PAGE_SIZE, MAX_PAGE_SIZE = 100, 2000
_FEW = 2000  # files, which are quicker to look up one by one

_BOUNDS = {
    f"crawl-{what}-{side}": f"crawl_{what}__{test}"
    for what in ("time", "start")
    for side, test in (("after", "gte"), ("before", "lt"))
}
_UNESCAPED_PLUS = re.compile(r"(?<=:\d\d) (?=\d\d:?\d\d$)")  # in a URL, the + of a time zone reads as a space


class _Moment(serializers.CharField):
    """A year, a month or a day stands for its start, in UTC."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            at: datetime = isoparse(_UNESCAPED_PLUS.sub("+", super().to_internal_value(data)))
            return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            raise serializers.ValidationError(
                _("Give a year, month, day or time, such as 2026, 2026-11, 2026-11-03 or 2026-11-03T20:00:00Z.")
            ) from None


class Query(serializers.Serializer):
    filename = serializers.CharField(required=False, max_length=600)
    filetype = serializers.CharField(required=False)
    collection = serializers.ListField(child=serializers.CharField(), required=False, max_length=500)
    crawl = serializers.IntegerField(required=False, min_value=0, max_value=MAX_ID)
    page = serializers.IntegerField(default=1, min_value=1)
    page_size = serializers.IntegerField(default=PAGE_SIZE, min_value=1)

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {name: _Moment(required=False) for name in _BOUNDS}


def with_crawls(files: QuerySet[WarcFile]) -> QuerySet:
    return files.annotate(
        site_id=F("capture__site"),
        collection_id=Coalesce("capture__site__collection", "source__collection"),
        collection_slug=Coalesce("capture__site__collection__slug", "source__collection__slug"),
        crawl=Coalesce("source__crawl", _of_first_entry("crawl"), output_field=BigIntegerField()),
        **_times(),
    )


def _times() -> dict[str, Coalesce]:
    """Return the times to filter by. A file's is its first record's, so a later patch is news to harvesters."""
    first = Subquery(Resource.objects.filter(file=OuterRef("pk")).order_by("at").values("at")[:1])
    # This spares a filter on `crawl_time` a join. For `crawl_start`, PostgreSQL plans worse without one.
    began = Subquery(Capture.objects.filter(pk=OuterRef("capture")).values("started_at"))
    return {
        "crawl_time": Coalesce(first, began),
        "crawl_start": Coalesce(_of_first_entry("crawl__started_at"), "capture__started_at", first),
    }


def _of_first_entry(field: str) -> Subquery:
    return Subquery(CrawlEntry.objects.filter(capture=OuterRef("capture")).order_by("crawl").values(field)[:1])


def asked_for(collections: QuerySet[Collection], asked: dict[str, Any]) -> QuerySet[Collection]:
    """Return those of the collections that a query names, or all if it names none."""
    names = asked.get("collection")
    return collections.filter(Q(slug__in=names) | Q(pk__in=ids_in(names))) if names else collections


def matching(files: QuerySet[WarcFile], asked: dict[str, Any], listed: Iterable[int] = ()) -> list[int]:
    """Return the ids of the files that match. A test's file must be asked for by name.

    `listed` are the other collections' sites that the named collections show.
    """
    if "warc" not in re.split(r"[\s,]+", asked.get("filetype", "warc").lower()):
        return []
    bounds = {test: asked[name] for name, test in _BOUNDS.items() if name in asked}
    of_start = {test: bounds.pop(test) for test in list(bounds) if test.startswith("crawl_start")}
    found = files.alias(crawl_time=_times()["crawl_time"]).filter(**bounds) if bounds else files
    if asked.get("collection"):
        chosen = asked_for(Collection.objects.all(), asked)
        theirs = Q(capture__site__collection__in=chosen) | Q(source__collection__in=chosen)
        found = found.filter(theirs | Q(capture__site__in=among(listed)) if listed else theirs)
    if "crawl" in asked:
        ours = Q(capture__in=CrawlEntry.objects.filter(crawl=asked["crawl"]).values("capture"))
        found = found.filter(ours | Q(source__crawl=asked["crawl"]))
    if name := asked.get("filename"):
        named = found.filter(name__endswith=name.partition("-")[2] or name)
        named = named.alias(**_times()).filter(**of_start)
        return [file.pk for file in named.values_list("pk", "name", "source_id", named=True) if _is(file, name)]
    found = found.exclude(capture__in=Capture.objects.filter(is_test=True))
    return _started_within(found, of_start) if of_start else ids_of(found)


def _started_within(files: QuerySet[WarcFile], bounds: dict[str, datetime]) -> list[int]:
    """Filter by `crawl_start`. Reading all the crawls' entries once is quicker than looking up each file's."""
    ids, captures = map(numbers, Lists(files, "pk", Coalesce("capture", 0))())
    if len(ids) < _FEW:
        doubtful = ids.tolist()
        certain = []
    else:
        import numpy as np

        entered, crawls = map(numbers, Lists(CrawlEntry.objects.exclude(capture=None), "capture", "crawl")())
        order = np.lexsort((crawls, entered))
        entered, first = np.unique(entered[order], return_index=True)
        wanted = ids_of(Crawl.objects.alias(crawl_start=F("started_at")).filter(**bounds))
        certain = ids[np.isin(captures, entered[np.isin(crawls[order][first], wanted)])].tolist()
        doubtful = ids[~np.isin(captures, entered)].tolist()
    return certain + ids_of(WarcFile.objects.filter(pk__in=among(doubtful)).alias(**_times()).filter(**bounds))


def _is(row: Any, name: str) -> bool:
    return public_name(WarcFile(pk=row.pk, name=row.name, source_id=row.source_id)) == name
