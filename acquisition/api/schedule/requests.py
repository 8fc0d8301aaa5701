"""The routes that put sites into buckets: crawl requests and event windows."""

from typing import Any

import django_filters
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.filters import RequestFilters
from acquisition.models import CrawlRequest, EventWindow
from acquisition.schedule import windows
from acquisition.schedule.forecast import forecast
from acquisition.schedule.requests import already_in, approved_ids, outside, start_requests, stop_requests
from collection.api.base import CollectionBound, KnownCollection
from collection.api.profiles import ProfileSerializer
from collection.api.references import named_bucket
from collection.filters import state_filter
from collection.models import Collection, Site
from collection.permissions import Ability, require, signed_in
from core.api.filters import IdFilter
from core.api.serializers import ItemSerializer, Seconds, checked, ids

MAX_SITES = 10_000  # in one call


def sites_of(collection: Collection, chosen: list[int]) -> QuerySet[Site]:
    sites = collection.sites.filter(pk__in=chosen)
    if unknown := set(chosen).difference(sites.values_list("pk", flat=True)):
        raise ValidationError({"sites": _("The collection has no site %d.") % min(unknown)})
    return sites


class EventWindowSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    bucket = serializers.CharField(source="bucket.slug")
    profile = ProfileSerializer(allow_null=True, help_text="Null leaves each site its own.")

    class Meta:
        model = EventWindow
        fields = ["id", "collection", "name", "state", "bucket", "profile", "starts_at", "ends_at", "sites"]


class EventWindowChangeSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=200)
    bucket = serializers.CharField()
    profile = ProfileSerializer(required=False, allow_null=True)
    starts_at = serializers.DateTimeField()
    ends_at = serializers.DateTimeField()
    sites = ids(MAX_SITES)


class NewEventWindowSerializer(EventWindowChangeSerializer):
    collection = KnownCollection()


class ForecastSerializer(serializers.Serializer):
    crawls = serializers.IntegerField()
    sites = serializers.IntegerField()
    measured = serializers.IntegerField(help_text="Sites captured before. The others are taken to be average.")
    crawl_seconds = Seconds(source="crawl_duration")
    ends_at = serializers.DateTimeField(allow_null=True)
    too_slow = serializers.IntegerField(help_text="Sites that take longer than the time between crawls.")
    likely_bytes = serializers.IntegerField(allow_null=True)
    most_bytes = serializers.IntegerField(allow_null=True)


class EventWindows(CollectionBound):
    class Filters(django_filters.FilterSet):
        state = state_filter(EventWindow.State.choices)

    queryset = EventWindow.objects.select_related("collection", "bucket").prefetch_related("sites")
    serializer_class = EventWindowSerializer
    filterset_class = Filters

    @extend_schema(request=NewEventWindowSerializer, responses={201: EventWindowSerializer})
    def create(self, request: Request) -> Response:
        values = checked(NewEventWindowSerializer, request)
        require(request.user, Ability.SCHEDULE, values["collection"])
        window = EventWindow(collection=values.pop("collection"))
        return Response(self._save(window, values), status.HTTP_201_CREATED)

    @extend_schema(request=EventWindowChangeSerializer, responses=EventWindowSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change an event window. `sites` replaces its list of sites."""
        window = self.object_for(Ability.SCHEDULE)
        return Response(self._save(window, checked(EventWindowChangeSerializer, request, partial=True)))

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete a planned window. An open one ends now, and is kept as history."""
        windows.cancel_window(self.object_for(Ability.SCHEDULE), signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=ForecastSerializer)
    @action(detail=True)
    def forecast(self, request: Request, pk: str) -> Response:
        return Response(ForecastSerializer(forecast(self.get_object())).data)

    @transaction.atomic
    def _save(self, window: EventWindow, values: dict[str, Any]) -> dict[str, Any]:
        actor = signed_in(self.request)
        site_ids = values.pop("sites", None)
        for name, value in values.items():
            setattr(window, name, named_bucket(window.collection, value) if name == "bucket" else value)
        windows.save_window(window, actor)
        if site_ids is not None:
            windows.remove_sites(window, window.sites.exclude(pk__in=site_ids), actor)
            windows.add_sites(window, sites_of(window.collection, site_ids), actor)
        return self.get_serializer(EventWindow.objects.get(pk=window.pk)).data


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
    sites = ids(MAX_SITES)
    bucket = serializers.CharField()
    profile = ProfileSerializer(
        required=False, allow_null=True, help_text="Null is the site's own. If left out, no request is replaced."
    )


class StartedRequestsSerializer(serializers.Serializer):
    started = serializers.IntegerField(help_text="Leaves out sites that were there already, or are not approved.")
    left_out = serializers.ListField(child=serializers.IntegerField(), help_text="The ids of those sites.")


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
        collection = values["collection"]
        require(request.user, Ability.SCHEDULE, collection)
        sites = sites_of(collection, values["sites"])
        bucket = named_bucket(collection, values["bucket"])
        there = already_in(sites, bucket, values.get("profile"), any_profile="profile" not in values)
        left_out = sorted({site.pk for site in there} | set(values["sites"]).difference(approved_ids(sites)))
        if "profile" not in values:
            sites = outside(sites, bucket)
        started = start_requests(sites, bucket, signed_in(request), values.get("profile"))
        return Response({"started": started, "left_out": left_out})

    @extend_schema(request=StopRequestSerializer, responses=CrawlRequestSerializer)
    @action(detail=True, methods=["post"])
    def stop(self, request: Request, pk: str) -> Response:
        """Take the site out of the bucket. The request stays, as history."""
        chosen = CrawlRequest.objects.filter(pk=self.object_for(Ability.SCHEDULE).pk)
        stop_requests(chosen, signed_in(request), checked(StopRequestSerializer, request)["reason"])
        return Response(self.get_serializer(chosen.get()).data)
