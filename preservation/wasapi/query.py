"""WASAPI's query parameters."""

import re
from datetime import UTC, datetime
from typing import Any

from dateutil.parser import isoparse
from django.db.models import BigIntegerField, Case, Exists, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact, LessThan
from django.utils.translation import gettext as _
from rest_framework import serializers

from acquisition.models import Capture, CrawlEntry, Resource, WarcFile
from collection.ids import MAX_ID, ids_in
from collection.models import Collection
from preservation.wasapi.files import public_name

PAGE_SIZE, MAX_PAGE_SIZE = 100, 2000

_BOUNDS = ("crawl-time-after", "crawl-time-before", "crawl-start-after", "crawl-start-before")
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
        collection_id=Coalesce("capture__site__collection", "source__collection"),
        collection_slug=Coalesce("capture__site__collection__slug", "source__collection__slug"),
        crawl=Coalesce("source__crawl", _of_first_entry("crawl"), output_field=BigIntegerField()),
        crawl_time=Coalesce(_first_record(), _capture_start()),
        crawl_start=Coalesce(_of_first_entry("crawl__started_at"), _capture_start(), _first_record()),
    )


def _first_record() -> Subquery:
    """This is a file's time, so that a later patch is news to those who harvest by date."""
    return Subquery(Resource.objects.filter(file=OuterRef("pk")).order_by("at").values("at")[:1])


def _capture_start() -> Subquery:
    """Few files need it, and a join would cost them all."""
    return Subquery(Capture.objects.filter(pk=OuterRef("capture")).values("started_at"))


def _of_first_entry(field: str) -> Subquery:
    entries = CrawlEntry.objects.filter(capture=OuterRef("capture"))
    return Subquery(entries.order_by("crawl__started_at", "crawl").values(field)[:1])


def _before(bound: str, at: datetime) -> Case | LessThan:
    """Whether `crawl_time` or `crawl_start` is earlier, or null if it is unknown. To find each first crawl is slow."""
    if bound.startswith("crawl-time"):
        return LessThan(Coalesce(_first_record(), _capture_start()), at)
    entries = CrawlEntry.objects.filter(capture=OuterRef("capture"))
    return Case(
        When(Exists(entries.filter(crawl__started_at__lt=at)), then=True),
        When(Exists(entries), then=False),
        default=LessThan(Coalesce(_capture_start(), _first_record()), at),
    )


def matching(files: QuerySet[WarcFile], asked: dict[str, Any]) -> list[int]:
    """Their ids. A test's file must be asked for by name."""
    if "warc" not in re.split(r"[\s,]+", asked.get("filetype", "warc").lower()):
        return []
    found = files.filter(*(Exact(_before(n, asked[n]), n.endswith("before")) for n in _BOUNDS if n in asked))
    if names := asked.get("collection"):
        chosen = Collection.objects.filter(Q(slug__in=names) | Q(pk__in=ids_in(names)))
        found = found.filter(Q(capture__site__collection__in=chosen) | Q(source__collection__in=chosen))
    if "crawl" in asked:
        ours = Q(capture__in=CrawlEntry.objects.filter(crawl=asked["crawl"]).values("capture"))
        found = found.filter(ours | Q(source__crawl=asked["crawl"]))
    if name := asked.get("filename"):
        named = found.filter(name__endswith=name.partition("-")[2] or name)
        return [file.pk for file in named.values_list("pk", "name", "source_id", named=True) if _is(file, name)]
    return list(found.exclude(capture__in=Capture.objects.filter(is_test=True)).values_list("pk", flat=True))


def _is(row: Any, name: str) -> bool:
    return public_name(WarcFile(pk=row.pk, name=row.name, source_id=row.source_id)) == name
