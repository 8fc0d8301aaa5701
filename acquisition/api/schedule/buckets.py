from datetime import datetime

import django_filters
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.api.schedule.crawls import CrawlSerializer, counted_crawls
from acquisition.schedule.crawls import run_now
from collection import buckets
from collection.api.base import CollectionBound, KnownCollection
from collection.models import Bucket
from collection.permissions import Ability, require, signed_in
from core.api.serializers import ItemSerializer, checked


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
        """Add a bucket of the collection's own."""
        values = checked(NewBucketSerializer, request)
        require(request.user, Ability.SCHEDULE, values["collection"])
        return Response(BucketSerializer(buckets.add_bucket(**values)).data, status.HTTP_201_CREATED)

    @extend_schema(request=BucketChangeSerializer, responses=BucketSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        bucket = self.object_for(Ability.SCHEDULE)
        values = {"name": bucket.name, "rule": bucket.rule} | checked(BucketChangeSerializer, request, partial=True)
        return Response(BucketSerializer(buckets.change_bucket(bucket, **values)).data)

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a bucket of the collection's own that has never been used."""
        buckets.delete_bucket(self.object_for(Ability.SCHEDULE))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={202: CrawlSerializer})
    @action(detail=True, methods=["post"])
    def run(self, request: Request, pk: str) -> Response:
        """Begin an extra crawl now."""
        crawl = run_now(self.object_for(Ability.SCHEDULE), signed_in(request))
        counted = counted_crawls().get(pk=crawl.pk)
        return Response(CrawlSerializer(counted).data, status.HTTP_202_ACCEPTED)
