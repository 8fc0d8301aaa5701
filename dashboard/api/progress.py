"""The progress report, as JSON and as a workbook."""

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from collection.permissions import is_limited
from core.api.serializers import asked
from dashboard.api.serializers import ProgressSerializer
from dashboard.forms import USUAL, PeriodForm
from dashboard.reports.figures import Report
from dashboard.reports.periods import PRESETS
from dashboard.reports.workbook import XLSX
from dashboard.views.reports import reported_by, workbook_response


class ProgressPeriod(serializers.Serializer):
    period = serializers.ChoiceField(list(PRESETS), required=False, help_text=f"Instead of days. By default {USUAL}.")
    since = serializers.DateField(required=False, help_text="The first day. The beginning, if only `until` is given.")
    until = serializers.DateField(required=False, help_text="The last day. Today, if left out.")


class ProgressView(APIView):
    @extend_schema(parameters=[ProgressPeriod], responses=ProgressSerializer)
    def get(self, request: Request, slug: str | None = None) -> Response:
        """Read the progress report. Without a collection, it is on all of those whose staff pages you may see."""
        return Response(ProgressSerializer(_report(request, slug)).data)


class ProgressWorkbookView(APIView):
    @extend_schema(parameters=[ProgressPeriod], responses={(200, XLSX[1]): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str | None = None) -> HttpResponse:
        """Download the progress report as xlsx."""
        return workbook_response(_report(request, slug))


def _report(request: Request, slug: str | None) -> Report:
    collections = reported_by(request.user, slug)
    if not (form := PeriodForm(asked(ProgressPeriod, request))).is_valid():
        raise ValidationError(form.errors.as_data())
    of = collections[0] if slug else collections
    return Report(of, form.period_for(collections), is_limited=is_limited(request.user))
