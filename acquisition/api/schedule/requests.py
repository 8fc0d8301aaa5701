from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.api.schedule.choices import site_ids, sites_of
from acquisition.models import CrawlRequest
from acquisition.schedule.filters import RequestFilters
from acquisition.schedule.requests import outside, start_requests, stop_requests
from collection.api.base import CollectionBound, KnownCollection
from collection.api.profiles import ProfileSerializer
from collection.api.references import named_bucket
from collection.permissions import Ability, require, signed_in
from core.api.filters import IdFilter
from core.api.serializers import ItemSerializer, checked


class CrawlRequestSerializer(ItemSerializer):
    url = serializers.CharField(source="site.url")
    bucket = serializers.CharField(source="bucket.slug")
    profile = ProfileSerializer(allow_null=True, help_text="Null is the site's own.")
    started_by = serializers.CharField(source="started_by.username", allow_null=True)
    stopped_by = serializers.CharField(source="stopped_by.username", allow_null=True)

    class Meta:
        model = CrawlRequest
        fields = [
            *("id", "site", "url", "bucket", "profile", "origin", "window"),
            *("started_at", "started_by", "stopped_at", "stopped_by", "stop_reason"),
        ]


class NewCrawlRequestsSerializer(serializers.Serializer):
    collection = KnownCollection()
    sites = site_ids()
    bucket = serializers.CharField()
    profile = ProfileSerializer(
        required=False, allow_null=True, help_text="Null is the site's own. If left out, no request is replaced."
    )


class StartedRequestsSerializer(serializers.Serializer):
    started = serializers.IntegerField(help_text="Leaves out sites that were there already, or are not approved.")


class StopRequestSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=500, allow_blank=True, default="")


class CrawlRequests(CollectionBound):
    class Filters(RequestFilters):
        site = IdFilter("site_id")

    queryset = CrawlRequest.objects.select_related("site", "bucket", "started_by", "stopped_by")
    serializer_class = CrawlRequestSerializer
    filterset_class = Filters
    collection_path = "bucket__collection"

    @extend_schema(request=NewCrawlRequestsSerializer, responses={200: StartedRequestsSerializer})
    def create(self, request: Request) -> Response:
        """Put sites into a bucket. It is safe to repeat, except in "once"."""
        values = checked(NewCrawlRequestsSerializer, request)
        require(request.user, Ability.SCHEDULE, collection := values["collection"])
        sites, bucket = sites_of(collection, values["sites"]), named_bucket(collection, values["bucket"])
        if "profile" not in values:
            sites = outside(sites, bucket)
        return Response({"started": start_requests(sites, bucket, signed_in(request), values.get("profile"))})

    @extend_schema(request=StopRequestSerializer, responses=CrawlRequestSerializer)
    @action(detail=True, methods=["post"])
    def stop(self, request: Request, pk: str) -> Response:
        """Take the site out of the bucket. The request stays, as history."""
        chosen = CrawlRequest.objects.filter(pk=self.object_for(Ability.SCHEDULE).pk)
        stop_requests(chosen, signed_in(request), checked(StopRequestSerializer, request)["reason"])
        return Response(self.get_serializer(chosen.get()).data)
