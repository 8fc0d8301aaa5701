"""What the routes for captures and the monitor take and give."""

from typing import Any

from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.serializers import Serializer

from acquisition.capture_forms import EXCLUSION_KINDS
from acquisition.crawl_log import Fate
from collection.api.conventions import VisibleSite
from crawler.urls import MAX_SEED_LENGTH


def checked(shape: type[Serializer], data: Any, request: Request) -> dict[str, Any]:
    (given := shape(data=data, context={"request": request})).is_valid(raise_exception=True)
    return given.validated_data


def _rows(description: str) -> fields.ListField:
    return fields.ListField(child=fields.DictField(), help_text=description)


class Exclusion(Serializer):
    kind = fields.ChoiceField(EXCLUSION_KINDS)
    value = fields.CharField(max_length=MAX_SEED_LENGTH)
    keep = fields.BooleanField(default=False, help_text="Add it to the site's profile too.")


class Adoption(Serializer):
    pattern = fields.CharField(trim_whitespace=False)


class Reports(Serializer):
    seeds = _rows("status, crawled, seed, redirect")
    hosts = _rows("host, urls, bytes, robots, remaining, novel_urls, novel_bytes, duplicate_urls, duplicate_bytes")
    types = _rows("mime, urls, bytes")
    statuses = _rows("status, urls")
    traps = _rows("name, pattern, example, fetched, useful, dropped")


class LogQuery(Serializer):
    q = fields.CharField(default="", allow_blank=True, max_length=MAX_SEED_LENGTH)
    fate = fields.ChoiceField(Fate.choices, default="", allow_blank=True)
    offset = fields.IntegerField(default=0, min_value=0, max_value=100_000_000)
    limit = fields.IntegerField(default=100, min_value=1, max_value=5000)


class LogLine(Serializer):
    time = fields.CharField()
    status = fields.IntegerField(help_text="Below 0, one of Heritrix's codes.")
    url = fields.CharField()
    size = fields.IntegerField()
    mime = fields.CharField()
    hops = fields.CharField()
    via = fields.CharField()
    fate = fields.ChoiceField(Fate.choices)
    rule = fields.CharField()
    reason = fields.CharField()


class LogLines(Serializer):
    results = LogLine(many=True)
    has_more = fields.BooleanField()


class ScopeQuery(Serializer):
    site = VisibleSite()
    url = fields.CharField(max_length=MAX_SEED_LENGTH)


class ScopeVerdict(Serializer):
    url = fields.CharField()
    in_scope = fields.BooleanField()
    rule = fields.CharField()
    reason = fields.CharField()
    as_requisite = fields.BooleanField(help_text="Whether it would be taken if a page needed it in order to display.")


class MonitorSnapshot(Serializer):
    waiting = fields.IntegerField()
    running = fields.IntegerField()
    paused = fields.IntegerField()
    indexing = fields.IntegerField()
    urls_per_second = fields.FloatField()
    bytes_per_second = fields.FloatField()
    free_bytes = fields.IntegerField()
    has_room = fields.BooleanField()
    hosts = _rows("The ten longest queues: host, captures, urls, and the captures in each state")
    workers = _rows("name, queue, seen_at, running, urls_per_second, bytes_per_second")
