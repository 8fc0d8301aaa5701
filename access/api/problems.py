"""Readers' reports, and what staff's replays missed."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from access.filters import MissFilters, ProblemFilters
from access.models import Miss, ProblemReport
from access.problem_reports import close_reports
from collection.api.base import CollectionBound
from collection.permissions import Ability, signed_in
from core.api.filters import IdFilter
from core.api.serializers import ItemSerializer, checked


class ProblemReportSerializer(ItemSerializer):
    class Meta:
        model = ProblemReport
        fields = ["id", "capture", "url", "kind", "text", "email", "created_at", "state", "closed_at", "outcome"]


class OutcomeSerializer(serializers.Serializer):
    outcome = serializers.CharField(default="", allow_blank=True, help_text="What was done.")


class ProblemReports(CollectionBound):
    class Filters(ProblemFilters):
        capture = IdFilter("capture_id")

    queryset = ProblemReport.objects.all()
    serializer_class = ProblemReportSerializer
    filterset_class = Filters
    ability = Ability.REVIEW
    collection_path = "capture__site__collection"

    @extend_schema(request=OutcomeSerializer)
    @action(methods=["post"], detail=True)
    def close(self, request: Request, pk: str) -> Response:
        chosen = ProblemReport.objects.filter(pk=self.get_object().pk)
        close_reports(chosen, checked(OutcomeSerializer, request)["outcome"], signed_in(request))
        return Response(ProblemReportSerializer(chosen.get()).data)


class MissSerializer(ItemSerializer):
    class Meta:
        model = Miss
        fields = ["id", "capture", "url", "referrer", "is_page", "count", "seen_at"]


class Misses(CollectionBound):
    """URLs that were not found while staff replayed a capture alone."""

    class Filters(MissFilters):
        capture = IdFilter("capture_id")

    queryset = Miss.objects.all()
    serializer_class = MissSerializer
    filterset_class = Filters
    collection_path = "capture__site__collection"
