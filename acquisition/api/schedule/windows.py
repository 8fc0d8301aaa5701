from typing import Any

import django_filters
from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.api.schedule.choices import site_ids, sites_of
from acquisition.models import EventWindow
from acquisition.schedule import windows
from acquisition.schedule.forecast import forecast
from collection.api.base import CollectionBound, KnownCollection
from collection.api.profiles import ProfileSerializer
from collection.api.references import named_bucket
from collection.filters import state_filter
from collection.permissions import Ability, require, signed_in
from core.api.serializers import ItemSerializer, Seconds, checked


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
    sites = site_ids()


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
        """`sites` replaces the window's list."""
        window = self.object_for(Ability.SCHEDULE)
        return Response(self._save(window, checked(EventWindowChangeSerializer, request, partial=True)))

    def destroy(self, request: Request, pk: str) -> Response:
        """A planned window is deleted. An open one ends now, and stays as history."""
        windows.cancel_window(self.object_for(Ability.SCHEDULE), signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=ForecastSerializer)
    @action(detail=True)
    def forecast(self, request: Request, pk: str) -> Response:
        return Response(ForecastSerializer(forecast(self.get_object())).data)

    @transaction.atomic
    def _save(self, window: EventWindow, values: dict[str, Any]) -> dict[str, Any]:
        actor, ids = signed_in(self.request), values.pop("sites", None)
        for name, value in values.items():
            setattr(window, name, named_bucket(window.collection, value) if name == "bucket" else value)
        windows.save_window(window, actor)
        if ids is not None:
            windows.remove_sites(window, window.sites.exclude(pk__in=ids), actor)
            windows.add_sites(window, sites_of(window.collection, ids), actor)
        return self.get_serializer(EventWindow.objects.get(pk=window.pk)).data
