from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from collection.api.references import named_field
from collection.forms.samples import FieldChoice
from collection.models import Collection
from collection.permissions import Ability, collection_for
from core.web.spreadsheets import csv_response
from dashboard.coverage import coverage

LINES_PER_PAGE = 100
FIGURES = {
    "producers_known": _("Producers known"),
    "producers_without_site": _("No site yet"),
    "sites_found": _("Sites found"),
    "sites_captured": _("Sites captured"),
}


class ByForm(forms.Form):
    by = FieldChoice(_("Count by"))

    def __init__(self, collection: Collection, data: Any) -> None:
        super().__init__(data)
        self.fields["by"].offer(collection)  # type: ignore[attr-defined]


def coverage_page(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    form = ByForm(collection, request.GET)
    by = form.cleaned_data["by"] if form.is_valid() else None
    lines, total = coverage(collection, by)
    heading = by or _("Producer type")
    if request.GET.get("export") == "csv":
        rows = [[line.label, *(getattr(line, figure) for figure in FIGURES)] for line in (*lines, total)]
        return csv_response(f"{slug}-coverage", [list(map(str, (heading, *FIGURES.values()))), *rows])
    page = Paginator(lines, LINES_PER_PAGE).get_page(request.GET.get("page"))
    context = {"collection": collection, "form": form, "by": by, "heading": heading, "lines": page, "total": total}
    return render(request, "dashboard/coverage.html", context)


class CoverageLineSerializer(serializers.Serializer):
    value = serializers.CharField(source="label")
    producers_known = serializers.IntegerField()
    producers_without_site = serializers.IntegerField()
    sites_found = serializers.IntegerField()
    sites_captured = serializers.IntegerField()


class CoverageSerializer(serializers.Serializer):
    lines = CoverageLineSerializer(many=True)
    total = CoverageLineSerializer()


class CoverageView(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("by", description="A producer type and one of its fields: candidate.office")],
        responses=CoverageSerializer,
    )
    def get(self, request: Request, slug: str) -> Response:
        """Count the producers known, sites found and sites captured, by producer type or by a field."""
        collection = collection_for(request.user, Ability.VIEW, slug)
        by = request.query_params.get("by")
        lines, total = coverage(collection, named_field(collection, by, "by") if by else None)
        return Response(CoverageSerializer({"lines": lines, "total": total}).data)
