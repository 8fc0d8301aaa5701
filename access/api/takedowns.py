"""Takedowns, withheld captures, and who may see a URL."""

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from access.api.permissions import StandingSerializer
from access.filters import TakedownFilters
from access.models import Takedown
from access.policy import takedowns
from access.policy.explanations import copies_of
from access.policy.staff_only import close_capture, open_capture
from access.policy.withholding import set_withheld
from access.replay.links import typed_url
from acquisition.models import Capture
from collection.api.base import CollectionBound, KnownCollection, UrlQuery
from collection.permissions import Ability, collections_for, require, signed_in, site_for
from core.api.errors import PAGING
from core.api.pagination import lists, paged
from core.api.serializers import ItemSerializer, asked, checked


class TakedownSerializer(ItemSerializer):
    collection = KnownCollection(help_text="The collection responsible for it. It applies in all collections.")

    class Meta:
        model = Takedown
        fields = [
            *("id", "collection", "url", "extent", "captured_from", "captured_until", "spares_reading_room"),
            *("reason", "created_at", "lifted_at"),
        ]
        read_only_fields = ["lifted_at"]


class NewTakedownSerializer(TakedownSerializer):
    copies_covered = serializers.SerializerMethodField(help_text="In your collections. If 0, check the address.")

    class Meta(TakedownSerializer.Meta):
        fields = [*TakedownSerializer.Meta.fields, "copies_covered"]

    def get_copies_covered(self, takedown: Takedown) -> int:
        own = collections_for(self.context["request"].user, Ability.VIEW)
        return takedowns.covered_by(takedown).filter(capture__site__collection__in=own).count()


class Takedowns(CollectionBound):
    queryset = Takedown.objects.select_related("collection")
    serializer_class = TakedownSerializer
    filterset_class = TakedownFilters

    @extend_schema(responses={201: NewTakedownSerializer})
    def create(self, request: Request) -> Response:
        given = checked(TakedownSerializer, request)
        collection = given.pop("collection")
        require(request.user, Ability.MANAGE, collection)
        takedown = takedowns.take_down(collection, signed_in(request), **given)
        return Response(NewTakedownSerializer(takedown, context={"request": request}).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def lift(self, request: Request, pk: str) -> Response:
        takedown = self.object_for(Ability.MANAGE)
        takedowns.lift(takedown, signed_in(request))
        return Response(self.get_serializer(takedown).data)


class WithholdingSerializer(serializers.Serializer):
    withheld = serializers.BooleanField()
    reason = serializers.CharField(default="", allow_blank=True, write_only=True, help_text="Needed to withhold.")


class StaffOnlySerializer(serializers.Serializer):
    staff_only = serializers.BooleanField()


class Withholding(viewsets.GenericViewSet):
    queryset = Capture.objects.none()
    serializer_class = WithholdingSerializer

    @action(methods=["put"], detail=True)
    def withheld(self, request: Request, pk: str) -> Response:
        """Withhold a capture from everyone but staff, or release it."""
        capture = get_object_or_404(site_for(request.user, Ability.REVIEW, captures=pk).captures, pk=pk)
        given = checked(WithholdingSerializer, request)
        set_withheld(capture, actor=signed_in(request), **given)
        return Response(WithholdingSerializer(capture).data)

    @action(methods=["put"], detail=True, url_path="staff-only", serializer_class=StaffOnlySerializer)
    def staff_only(self, request: Request, pk: str) -> Response:
        """Open a capture that was made signed in, or make it one for staff only again."""
        capture = get_object_or_404(site_for(request.user, Ability.MANAGE, captures=pk).captures, pk=pk)
        if not checked(StaffOnlySerializer, request)["staff_only"]:
            open_capture(capture, signed_in(request))
        elif capture.signed_in:
            close_capture(capture, "", signed_in(request))
        else:
            raise ValidationError({"staff_only": _("This capture was not made signed in. Withhold it instead.")})
        return Response(StaffOnlySerializer(capture).data)


class CopySerializer(StandingSerializer):
    url = serializers.CharField()
    at = serializers.DateTimeField()
    status = serializers.IntegerField()
    capture = serializers.IntegerField(source="capture_id")
    site = serializers.IntegerField(source="capture.site_id")


class LookUp(viewsets.GenericViewSet):
    @lists(CopySerializer, parameters=[UrlQuery])
    def list(self, request: Request) -> Response:
        """List the copies of a URL in your collections, newest first, with who may see each and why."""
        url = asked(UrlQuery, request, also=PAGING)["url"]
        try:
            return paged(request, copies_of(typed_url(url), request.user), CopySerializer)
        except ValidationError as error:
            raise ValidationError({"url": error.messages}) from None
