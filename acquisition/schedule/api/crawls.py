import django_filters
from rest_framework import serializers

from acquisition.models import Crawl, CrawlEntry
from acquisition.schedule.calendar import with_counts
from acquisition.schedule.filters import CrawlFilters, EntryFilters
from collection.api.conventions import CollectionBound


class CrawlSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="bucket.collection.slug")
    bucket = serializers.CharField(source="bucket.slug")
    hold = serializers.CharField(help_text="Empty, or why no site was captured: closed, ended or budget.")
    pending, captured, failed, skipped = (serializers.IntegerField() for _state in CrawlEntry.State)

    class Meta:
        model = Crawl
        fields = [
            *("id", "collection", "bucket", "number", "due_at", "started_at", "missed_turns", "hold", "is_listed"),
            *CrawlEntry.State.values,
        ]


class CrawlEntrySerializer(serializers.ModelSerializer):
    site = serializers.IntegerField(source="request.site_id")
    why = serializers.CharField(help_text="The reason, as a sentence.")

    class Meta:
        model = CrawlEntry
        fields = ["id", "crawl", "request", "site", "url", "state", "reason", "why", "capture", "tries", "retry_at"]


class Crawls(CollectionBound):
    class Filters(CrawlFilters):
        collection = django_filters.CharFilter("bucket__collection__slug")
        since = django_filters.IsoDateTimeFilter("started_at", "gte")

    queryset = with_counts(Crawl.objects.select_related("bucket__collection"))
    serializer_class = CrawlSerializer
    filterset_class = Filters
    collection_path = "bucket__collection"


class CrawlEntries(CollectionBound):
    """What a crawl did about each of its sites."""

    class Filters(EntryFilters):
        collection = django_filters.CharFilter("crawl__bucket__collection__slug")
        crawl = django_filters.NumberFilter("crawl_id")
        site = django_filters.NumberFilter("request__site_id")

    queryset = CrawlEntry.objects.select_related("request")
    serializer_class = CrawlEntrySerializer
    filterset_class = Filters
    collection_path = "crawl__bucket__collection"
