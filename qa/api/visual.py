"""Visual checks, by their captures' ids."""

from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from access.policy.decision import visible_captures
from access.policy.viewers import staff_viewer
from acquisition.models import Capture
from collection.api.base import CollectionBound
from collection.permissions import Ability, collections_for, require
from core.api.filters import id_filters
from core.api.serializers import ItemSerializer
from qa.models import ReplayedPage, VisualCheck
from qa.views.visual import picture_of, without_pictures
from qa.visual.runner import ask_for_check


class FailedRequestSerializer(serializers.Serializer):
    url = serializers.CharField()
    method = serializers.CharField()
    status = serializers.IntegerField(help_text="What the site itself answered; 0 if the capture has no answer.")


class ReplayedPageSerializer(serializers.ModelSerializer):
    failed_requests = FailedRequestSerializer(many=True)
    is_poor = serializers.BooleanField()
    pictures = serializers.SerializerMethodField(help_text="Paths, under captured, replayed and difference.")

    class Meta:
        model = ReplayedPage
        fields = ["url", "was_shown", "picture_match", "text_match", "is_poor", "failed_requests", "pictures"]

    def get_pictures(self, page: ReplayedPage) -> dict[str, str]:
        is_kept = getattr(page, "has_picture", False)
        is_compared = page.picture_match is not None
        kinds = {"captured": is_compared, "replayed": is_kept, "difference": is_kept and is_compared}
        return {
            kind: reverse("api:visualcheck-picture", args=[page.visual_check_id, page.pk, kind])
            for kind, is_there in kinds.items()
            if is_there
        }


class VisualCheckSerializer(ItemSerializer):
    is_due = serializers.SerializerMethodField()
    pages = ReplayedPageSerializer(many=True)

    class Meta:
        model = VisualCheck
        fields = ["capture", "is_due", "done_at", "pages"]

    def get_is_due(self, check: VisualCheck) -> bool:
        return check.due_at is not None


class VisualChecks(CollectionBound):
    """How a capture's entry page and sampled pages replayed in a browser."""

    queryset = VisualCheck.objects.prefetch_related(Prefetch("pages", without_pictures()))
    serializer_class = VisualCheckSerializer
    filterset_class = id_filters(site="capture__site_id")
    collection_path = "capture__site__collection"

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().filter(capture__state=Capture.State.FINISHED)

    @extend_schema(request=None, responses={202: VisualCheckSerializer})
    @action(methods=["post"], detail=True)
    def run(self, request: Request, pk: str) -> Response:
        """Replay the capture now, whether or not it has had a visual check."""
        capture = self._capture(pk)
        require(request.user, Ability.REVIEW, capture.site.collection)
        ask_for_check(capture)
        return Response(self.get_serializer(self.get_object()).data, 202)

    @extend_schema(
        parameters=[
            OpenApiParameter("page_id", int, "path"),
            OpenApiParameter("kind", str, "path", enum=["captured", "replayed", "difference"]),
        ],
        responses={(200, "image/jpeg"): OpenApiTypes.BINARY, (200, "image/webp"): OpenApiTypes.BINARY},
    )
    @action(detail=True, url_path=r"pictures/(?P<page_id>[0-9]{1,18})/(?P<kind>[a-z]+)")
    def picture(self, request: Request, pk: str, page_id: str, kind: str) -> HttpResponse:
        return picture_of(self._capture(pk), int(page_id), kind)

    def _capture(self, pk: str) -> Capture:
        user = self.request.user
        own = visible_captures(staff_viewer(user)).filter(site__collection__in=collections_for(user, Ability.VIEW))
        return get_object_or_404(own, pk=pk)
