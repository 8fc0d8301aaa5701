"""The drill search and its layouts. catalog.api.fulltext has the search of archived pages."""

from typing import Any

from django.conf import settings
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from access.policy.decision import viewer_of, visible_collections
from catalog.api.fulltext import ResultPages
from catalog.drill.layouts import MAX_PER_PAGE, Level, levels_of, set_layout
from catalog.drill.path import Drill
from catalog.drill.results import results_of
from collection.models import Collection
from collection.permissions import Ability, collection_for, require_administrator
from core.api.pagination import listed, lists
from core.api.serializers import checked


class DrillStepSerializer(serializers.Serializer):
    key = serializers.CharField()
    value = serializers.CharField()
    shown = serializers.CharField()
    count = serializers.IntegerField()
    href = serializers.CharField(help_text="The query string that returns to this step.")
    without = serializers.CharField(help_text="The query string of the search less this step.")


class DrillOptionSerializer(serializers.Serializer):
    value = serializers.CharField()
    shown = serializers.CharField(source="label")
    count = serializers.IntegerField(source="total")
    href = serializers.CharField(help_text="The query string that chooses it.")


class DrillFacetSerializer(serializers.Serializer):
    key = serializers.CharField()
    name = serializers.CharField(source="label")
    options = DrillOptionSerializer(many=True)
    left_out = serializers.IntegerField(help_text="How many rarer options `all=KEY` would add.")


class DrillResultSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="Of the record.")
    identifier = serializers.CharField()
    active_site = serializers.CharField(help_text="Empty once the address is in other hands.")
    cells = serializers.DictField(child=serializers.CharField(), help_text="By the keys of `columns`.")


class DrillSerializer(serializers.Serializer):
    total = serializers.IntegerField(help_text="Before the first step.")
    count = serializers.IntegerField()
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    path = DrillStepSerializer(many=True)
    facets = DrillFacetSerializer(many=True)
    columns = serializers.DictField(child=serializers.CharField())
    results = DrillResultSerializer(many=True)


class LayoutSerializer(serializers.Serializer):
    facets = serializers.ListField(child=serializers.CharField(), max_length=200)
    columns = serializers.ListField(child=serializers.CharField(), max_length=200, help_text="After the name.")
    per_page = serializers.IntegerField(min_value=1, max_value=MAX_PER_PAGE)
    possible_facets = serializers.ListField(child=serializers.CharField(), read_only=True)
    possible_columns = serializers.ListField(child=serializers.CharField(), read_only=True)


class TypeLayoutSerializer(LayoutSerializer):
    producer_type = serializers.CharField(allow_null=True, help_text="Its slug, or null for the first step.")


_TEXTS = {
    "q": "Keywords. They may have quotes, brackets, OR, a minus, a final *, site: and title:.",
    "type": "A producer type's slug. Its own facets are then `by-FIELD`.",
    "letter": "The first letter of the name.",
    "language": "An ISO 639-2/B code.",
    "subject": "A subject heading.",
    "year": "A year in which the site was captured.",
    "sort": "A column's key, after a minus for the reverse order.",
    "all": "A facet whose options are all wanted.",
}
_PARAMETERS = [
    *(OpenApiParameter(name, description=text) for name, text in _TEXTS.items()),
    *(OpenApiParameter(name, int) for name in ("page", "page_size")),
]


class AllSites(viewsets.ViewSet):
    @extend_schema(parameters=[OpenApiParameter("collection"), *_PARAMETERS], responses=DrillSerializer)
    @action(detail=False, permission_classes=[AllowAny])
    def drill(self, request: Request) -> Response:
        """Run a drill search across collections. The order of the parameters is the order of the steps."""
        return _drill(request, None)

    @extend_schema(request=LayoutSerializer, responses=LayoutSerializer)
    @action(detail=False, methods=["get", "put"])
    def layout(self, request: Request) -> Response:
        """Read or set the facets and columns of the drill search across collections. For administrators."""
        require_administrator(request.user)
        level = Level(None)
        if request.method == "PUT":
            set_layout(level, **checked(LayoutSerializer, request))
        return Response(LayoutSerializer(_described(level)).data)


class CollectionSearch(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    lookup_field = "slug"
    filter_backends = []

    @extend_schema(parameters=_PARAMETERS, responses=DrillSerializer)
    @action(detail=True, permission_classes=[AllowAny])
    def drill(self, request: Request, slug: str) -> Response:
        """Run a drill search in a public collection. The order of the parameters is the order of the steps."""
        return _drill(request, get_object_or_404(visible_collections(viewer_of(request)), slug=slug))

    @lists(TypeLayoutSerializer)
    @action(detail=True)
    def layouts(self, request: Request, slug: str) -> Response:
        """List the facets and columns of the drill search, for its first step and for each producer type."""
        levels = levels_of(collection_for(request.user, Ability.VIEW, slug))
        return listed(request, [_described(level) for level in levels], TypeLayoutSerializer)

    @extend_schema(request=TypeLayoutSerializer, responses=TypeLayoutSerializer)
    @layouts.mapping.put
    def set_layout(self, request: Request, slug: str) -> Response:
        """Replace the layout of the first step, or of one producer type."""
        collection = collection_for(request.user, Ability.CATALOGUE, slug)
        levels = {level.kind and level.kind.slug: level for level in levels_of(collection)}
        wanted = checked(TypeLayoutSerializer, request)
        level = levels.get(wanted.pop("producer_type"))
        if not level:
            raise serializers.ValidationError({"producer_type": _("The collection has no such producer type.")})
        set_layout(level, **wanted)
        return Response(TypeLayoutSerializer(_described(level)).data)


def _drill(request: Request, collection: Collection | None) -> Response:
    drill = Drill(viewer_of(request), collection, request.META.get("QUERY_STRING", ""), for_api=True)
    if remarks := drill.remarks():
        raise serializers.ValidationError(" ".join(remarks))
    pages = ResultPages()
    rows: list[int] = pages.paginate_queryset(drill.ordered(), request) or []
    keys = [column.key for column in drill.columns]
    results = [
        {
            "id": record.pk,
            "identifier": settings.APP_URL + record.get_absolute_url(),
            "active_site": "" if record.site.active_site_unlinked else record.site.url,
            "cells": dict(zip(keys, cells, strict=True)),
        }
        for record, cells in results_of(drill, rows)
    ]
    state = {"total": drill.total, "count": drill.count, "path": drill.steps, "facets": drill.offers()}
    columns = {column.key: column.label for column in drill.columns}
    links = {"next": _link(request, drill, pages.page, 1), "previous": _link(request, drill, pages.page, -1)}
    return Response(DrillSerializer(state | links | {"columns": columns, "results": results}).data)


def _link(request: Request, drill: Drill, page: Any, step: int) -> str | None:
    """Return the link to a neighbouring page. The framework's own would put the steps in alphabetical order."""
    if page.number + step not in page.paginator.page_range:
        return None
    return request.build_absolute_uri(drill.href(page=page.number + step, page_size=drill.settings.get("page_size")))


def _described(level: Level) -> dict[str, Any]:
    return {
        "producer_type": level.kind and level.kind.slug,
        "facets": [facet.key for facet in level.facets],
        "columns": [column.key for column in level.columns],
        "per_page": level.layout.per_page,
        "possible_facets": level.possible_facets,
        "possible_columns": level.possible_columns,
    }
