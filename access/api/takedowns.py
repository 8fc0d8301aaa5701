"""Takedowns, withheld captures, and who may see a URL."""

import django_filters
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from access import takedowns
from access.addresses import typed_url
from access.api.permissions import StandingSerializer
from access.explaining import copies_of
from access.filters import TakedownFilters
from access.models import Takedown
from access.withholding import set_withheld
from acquisition.models import Capture, Resource
from collection.api.conventions import CollectionBound, KnownCollection
from collection.permissions import Ability, require, signed_in, site_for


class TakedownSerializer(serializers.ModelSerializer):
    collection = KnownCollection(help_text="Whose curators answer for it. It applies in every collection.")

    class Meta:
        model = Takedown
        fields = [
            *("id", "collection", "url", "extent", "captured_from", "captured_until", "spares_reading_room"),
            *("reason", "created_at", "lifted_at"),
        ]
        read_only_fields = ["lifted_at"]


class Takedowns(CollectionBound):
    class Filters(TakedownFilters):
        collection = django_filters.CharFilter("collection__slug")

    queryset = Takedown.objects.select_related("collection")
    serializer_class = TakedownSerializer
    filterset_class = Filters

    def create(self, request: Request) -> Response:
        (given := self.get_serializer(data=request.data)).is_valid(raise_exception=True)
        collection = given.validated_data.pop("collection")
        require(request.user, Ability.MANAGE, collection)
        takedown = takedowns.take_down(collection, signed_in(request), **given.validated_data)
        return Response(self.get_serializer(takedown).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def lift(self, request: Request, pk: str) -> Response:
        takedown = self.object_for(Ability.MANAGE)
        takedowns.lift(takedown, signed_in(request))
        return Response(self.get_serializer(takedown).data)


class WithholdingSerializer(serializers.Serializer):
    withheld = serializers.BooleanField()
    reason = serializers.CharField(default="", allow_blank=True, write_only=True, help_text="Needed to withhold.")


class Withholding(viewsets.GenericViewSet):
    queryset = Capture.objects.none()
    serializer_class = WithholdingSerializer
    lookup_value_regex = "[0-9]{1,18}"

    @action(methods=["put"], detail=True)
    def withheld(self, request: Request, pk: str) -> Response:
        """Withhold a capture from everyone but staff, or release it."""
        capture = get_object_or_404(site_for(request.user, Ability.REVIEW, captures=pk).captures, pk=pk)
        (given := WithholdingSerializer(data=request.data)).is_valid(raise_exception=True)
        set_withheld(capture, actor=signed_in(request), **given.validated_data)
        return Response(WithholdingSerializer(capture).data)


class CopySerializer(StandingSerializer):
    url = serializers.CharField()
    at = serializers.DateTimeField()
    status = serializers.IntegerField()
    capture = serializers.IntegerField(source="capture_id")
    site = serializers.IntegerField(source="capture.site_id")


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("url", required=True)]))
class LookUp(mixins.ListModelMixin, viewsets.GenericViewSet):
    """Each copy of a URL in the caller's collections: who may see it, and why the public may not."""

    queryset = Resource.objects.none()
    serializer_class = CopySerializer

    def get_queryset(self) -> QuerySet[Resource]:
        try:
            return copies_of(typed_url(self.request.query_params.get("url", "")), self.request.user)
        except ValidationError as error:
            raise ValidationError({"url": error.messages}) from None


router = SimpleRouter()
router.register("takedowns", Takedowns)
router.register("captures", Withholding, basename="withholding")
router.register("look-up", LookUp, basename="look-up")
