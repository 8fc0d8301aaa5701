"""The routes for buckets, their crawls and the alerts about them."""

from datetime import datetime

import django_filters
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Greatest
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.agents.overdue import capture_here, missing_from
from acquisition.filters import AlertFilters, CrawlFilters, EntryFilters
from acquisition.models import Alert, Crawl, CrawlEntry
from acquisition.schedule.calendar import with_counts
from acquisition.schedule.crawls import run_now
from collection import buckets
from collection.api.base import CollectionBound, KnownCollection
from collection.models import Bucket
from collection.permissions import Ability, collections_for, require, signed_in
from core.api.filters import IdFilter, SinceFilter
from core.api.serializers import ItemSerializer, checked, last_change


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


def crawl_last_change() -> Greatest:
    entries = CrawlEntry.objects.filter(crawl=OuterRef("pk")).order_by("-changed_at").values("changed_at")
    return last_change(Subquery(entries[:1]))


class Crawls(CollectionBound):
    class Filters(CrawlFilters):
        started_since = SinceFilter("started_at")

    queryset = with_counts(Crawl.objects.select_related("bucket__collection", "agent")).annotate(
        last_change=crawl_last_change()
    )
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
    """The result of a crawl for each of its sites."""

    class Filters(EntryFilters):
        crawl = IdFilter("crawl_id")
        site = IdFilter("request__site_id")

    queryset = CrawlEntry.objects.select_related("request")
    serializer_class = CrawlEntrySerializer
    filterset_class = Filters
    collection_path = "crawl__bucket__collection"


class BucketSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    next_turn = serializers.SerializerMethodField(help_text="A crawl runs then if the bucket has sites.")

    class Meta:
        model = Bucket
        fields = ["id", "collection", "slug", "name", "rule", "next_turn"]

    def get_next_turn(self, bucket: Bucket) -> datetime | None:
        return next(buckets.turns_after(bucket, timezone.now()), None)


class BucketChangeSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    rule = serializers.CharField(max_length=200, help_text="Cron's five parts, in the collection's time zone.")


class NewBucketSerializer(BucketChangeSerializer):
    collection = KnownCollection()


class Buckets(CollectionBound):
    class Filters(django_filters.FilterSet):
        slug = django_filters.CharFilter()

    queryset = Bucket.objects.select_related("collection")
    serializer_class = BucketSerializer
    filterset_class = Filters

    @extend_schema(request=NewBucketSerializer, responses={201: BucketSerializer})
    def create(self, request: Request) -> Response:
        """Add a custom bucket to a collection."""
        values = checked(NewBucketSerializer, request)
        require(request.user, Ability.SCHEDULE, values["collection"])
        return Response(BucketSerializer(buckets.add_bucket(**values)).data, status.HTTP_201_CREATED)

    @extend_schema(request=BucketChangeSerializer, responses=BucketSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        bucket = self.object_for(Ability.SCHEDULE)
        values = {"name": bucket.name, "rule": bucket.rule} | checked(BucketChangeSerializer, request, partial=True)
        return Response(BucketSerializer(buckets.change_bucket(bucket, **values)).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a custom bucket that has never been used."""
        buckets.delete_bucket(self.object_for(Ability.SCHEDULE))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={202: CrawlSerializer})
    @action(detail=True, methods=["post"])
    def run(self, request: Request, pk: str) -> Response:
        """Begin an extra crawl now."""
        crawl = run_now(self.object_for(Ability.SCHEDULE), signed_in(request))
        return Response(CrawlSerializer(Crawls.queryset.get(pk=crawl.pk)).data, status.HTTP_202_ACCEPTED)


class AlertSerializer(ItemSerializer):
    collection = serializers.CharField(
        source="collection.slug", allow_null=True, help_text="Null for the whole archive."
    )

    class Meta:
        model = Alert
        fields = ["id", "kind", "collection", "site", "text", "raised_at", "cleared_at"]


class Alerts(viewsets.ReadOnlyModelViewSet):
    queryset = Alert.objects.select_related("collection").order_by("pk")
    serializer_class = AlertSerializer
    collection_path = "collection"
    filterset_class = AlertFilters

    def get_queryset(self) -> QuerySet[Alert]:
        """Return the caller's alerts. Staff of any collection also see those about the whole archive."""
        allowed = collections_for(self.request.user, Ability.VIEW)
        alerts = super().get_queryset().filter(Q(collection__in=allowed) | Q(collection=None))
        return alerts if allowed.exists() else alerts.none()
