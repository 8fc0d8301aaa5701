from django.db.models import OuterRef, QuerySet, Subquery
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.agents.overdue import capture_here, missing_from
from acquisition.models import Crawl, CrawlEntry
from acquisition.schedule.calendar import with_counts
from acquisition.schedule.filters import CrawlFilters, EntryFilters
from collection.api.base import CollectionBound
from collection.permissions import Ability, signed_in
from core.api.filters import IdFilter, SinceFilter
from core.api.serializers import ItemSerializer, last_change


class CrawlSerializer(ItemSerializer):
    collection = serializers.CharField(source="bucket.collection.slug")
    bucket = serializers.CharField(source="bucket.slug")
    hold = serializers.CharField(help_text="Empty, or why no site was captured: closed, ended or budget.")
    agent = serializers.CharField(source="agent.username", allow_null=True, help_text="Who was asked to crawl it.")
    pending, captured, failed, skipped = (serializers.IntegerField() for _state in CrawlEntry.State)
    changed_at = serializers.DateTimeField(source="last_change")

    class Meta:
        model = Crawl
        fields = [
            *("id", "collection", "bucket", "number", "due_at", "started_at", "missed_turns", "hold", "is_listed"),
            *("agent", "deliver_by", "fetched_at", "agent_finished_at"),
            *CrawlEntry.State.values,
        ]


class CrawlEntrySerializer(ItemSerializer):
    site = serializers.IntegerField(source="request.site_id")
    why = serializers.CharField(help_text="The reason, as a sentence.")

    class Meta:
        model = CrawlEntry
        fields = ["id", "crawl", "request", "site", "url", "state", "reason", "why", "capture", "tries", "retry_at"]


def counted_crawls() -> QuerySet[Crawl]:
    entries = CrawlEntry.objects.filter(crawl=OuterRef("pk")).order_by("-changed_at").values("changed_at")
    crawls = with_counts(Crawl.objects.select_related("bucket__collection", "agent"))
    return crawls.annotate(last_change=last_change(Subquery(entries[:1])))


class Crawls(CollectionBound):
    class Filters(CrawlFilters):
        started_since = SinceFilter("started_at")

    queryset = counted_crawls()
    serializer_class = CrawlSerializer
    filterset_class = Filters
    collection_path = "bucket__collection"

    @extend_schema(request=None, responses={202: CrawlSerializer})
    @action(detail=True, methods=["post"], url_path="capture-missing")
    def capture_missing(self, request: Request, pk: str) -> Response:
        """Capture the sites that a crawl's outside agent has not delivered. Our own workers do it."""
        capture_here(missing_from(self.object_for(Ability.SCHEDULE)), signed_in(request))
        return Response(self.get_serializer(self.get_object()).data, status.HTTP_202_ACCEPTED)


class CrawlEntries(CollectionBound):
    """What a crawl did about each of its sites."""

    class Filters(EntryFilters):
        crawl = IdFilter("crawl_id")
        site = IdFilter("request__site_id")

    queryset = CrawlEntry.objects.select_related("request")
    serializer_class = CrawlEntrySerializer
    filterset_class = Filters
    collection_path = "crawl__bucket__collection"
