"""What the routes for captures and the monitor take and give."""

from rest_framework import serializers as fields
from rest_framework.serializers import Serializer

from acquisition.captures.crawl_log import Result
from acquisition.forms.captures import EXCLUSION_KINDS
from collection.api.base import VisibleSite
from core.api.pagination import PageQuery
from crawler.urls import MAX_SEED_LENGTH


class Exclusion(Serializer):
    kind = fields.ChoiceField(EXCLUSION_KINDS)
    value = fields.CharField(max_length=MAX_SEED_LENGTH)
    keep = fields.BooleanField(default=False, help_text="Add it to the site's profile too.")


class Adoption(Serializer):
    pattern = fields.CharField(trim_whitespace=False)


class SeedReportRow(Serializer):
    seed, redirect = fields.CharField(), fields.CharField()
    status, crawled = fields.IntegerField(), fields.BooleanField()


class HostReportRow(Serializer):
    host = fields.CharField()
    urls, bytes, novel_urls, novel_bytes, duplicate_urls, duplicate_bytes = (fields.IntegerField() for _ in range(6))
    robots = fields.IntegerField(help_text="URLs that its robots.txt kept out.")
    remaining = fields.IntegerField(help_text="URLs that were still queued.")


class TypeReportRow(Serializer):
    mime, urls, bytes = fields.CharField(), fields.IntegerField(), fields.IntegerField()


class StatusReportRow(Serializer):
    status, urls = fields.IntegerField(), fields.IntegerField()


def _rows(description: str) -> fields.ListField:
    return fields.ListField(child=fields.DictField(), help_text=description)


class Reports(Serializer):
    seeds = SeedReportRow(many=True)
    hosts = HostReportRow(many=True)
    types = TypeReportRow(many=True)
    statuses = StatusReportRow(many=True)
    traps = _rows("name, pattern, example, fetched, useful, dropped")
    steps = _rows(
        "step, has_failed, remark, pages, found, presses, requests, links, words, refused, cookies, led_to, "
        "problem, page"
    )


class LogQuery(PageQuery):
    q = fields.CharField(default="", allow_blank=True, max_length=MAX_SEED_LENGTH)
    fate = fields.ChoiceField(Result.choices, default="", allow_blank=True)


class LogLine(Serializer):
    time = fields.CharField()
    status = fields.IntegerField(help_text="Below 0, one of Heritrix's codes.")
    url = fields.CharField()
    size = fields.IntegerField()
    mime = fields.CharField()
    hops = fields.CharField()
    via = fields.CharField()
    fate = fields.ChoiceField(Result.choices)
    rule = fields.CharField()
    reason = fields.CharField()


class LogLines(Serializer):
    count = fields.IntegerField(allow_null=True, help_text="Null, since the log is read only as far as this page.")
    next = fields.URLField(allow_null=True)
    previous = fields.URLField(allow_null=True)
    results = LogLine(many=True)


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
