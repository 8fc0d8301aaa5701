"""The search of archived pages."""

from dataclasses import replace

from django.core.exceptions import ValidationError
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from access.policy.viewers import Viewer, staff_viewer, viewer_of
from catalog.drill.layouts import MAX_PER_PAGE
from catalog.fulltext.filters import SearchForm
from catalog.fulltext.hits import hits_of
from catalog.fulltext.question import Order
from catalog.fulltext.search import find
from catalog.models import Text
from catalog.models.records import PER_PAGE
from core.api.errors import refuse_others
from core.api.pagination import Pages


class ResultPages(Pages):
    page_size = PER_PAGE
    max_page_size = MAX_PER_PAGE


class SnippetPartSerializer(serializers.Serializer):
    text = serializers.CharField()
    is_match = serializers.BooleanField()


class HitVersionSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    url = serializers.CharField()
    replay = serializers.CharField()


class HitSerializer(serializers.Serializer):
    title = serializers.CharField(source="plain_title")
    url = serializers.CharField(source="shown.url")
    at = serializers.DateTimeField(source="shown.at")
    replay = serializers.CharField(source="shown.replay")
    kind = serializers.ChoiceField(Text.Kind.choices)
    site = serializers.IntegerField(source="site.pk")
    collection = serializers.CharField(source="site.collection.slug")
    snippet = SnippetPartSerializer(many=True, help_text="Plain text, in parts.")
    version_count = serializers.IntegerField()
    versions = HitVersionSerializer(many=True, help_text="Up to twelve of those that match.")


class PageOptionSerializer(serializers.Serializer):
    value = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    count = serializers.IntegerField(source="pages")


class PageFacetSerializer(serializers.Serializer):
    key = serializers.CharField(help_text="The parameter that takes one of its values.")
    label = serializers.CharField()  # type: ignore[assignment]
    options = PageOptionSerializer(many=True)
    left_out = serializers.IntegerField(help_text="How many more options `all` would give.")


_IS_WHOLE = "False only while the index is rebuilt after an upgrade, when a word's other forms may be missed."


class HitsSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    is_whole = serializers.BooleanField(help_text=_IS_WHOLE)
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    results = HitSerializer(many=True)
    facets = PageFacetSerializer(many=True)


class TrendPeriodSerializer(serializers.Serializer):
    since = serializers.DateField()
    until = serializers.DateField()


class TrendSeriesSerializer(serializers.Serializer):
    value = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    matching = serializers.ListField(child=serializers.IntegerField(), help_text="Pages, for each period.")
    captured = serializers.ListField(child=serializers.IntegerField(), help_text="The same, whatever they say.")


class TrendSerializer(serializers.Serializer):
    step = serializers.CharField(help_text="day, week, month or year.")
    periods = TrendPeriodSerializer(many=True)
    series = TrendSeriesSerializer(many=True)
    left_out = serializers.IntegerField(help_text="How many of the facet's rarer values have no series.")
    is_whole = serializers.BooleanField(help_text=_IS_WHOLE)


_QUESTION = [
    OpenApiParameter("q", description="Words, phrases in quotation marks, OR, -word, prefix*, site: and title:."),
    OpenApiParameter("collection", description="Its slug."),
    OpenApiParameter("site", description="Its id, or part of its name or address."),
    OpenApiParameter("since", description="A year, a month (2026-03) or a day."),
    OpenApiParameter("until", description="The same. It is included."),
    OpenApiParameter("year", int),
    OpenApiParameter("kind", enum=Text.Kind.values),
    OpenApiParameter("type", description="A producer type's slug. `by-FIELD` takes a value of one of its facets."),
    OpenApiParameter("language", description="An ISO 639-2/B code, or `und` where it cannot be told."),
]


class FullText(viewsets.ViewSet):
    @extend_schema(
        parameters=[
            *_QUESTION,
            OpenApiParameter("sort", enum=Order.values),
            OpenApiParameter("all", description="The key of a facet that is to give all its options."),
            *(OpenApiParameter(name, int) for name in ("page", "page_size")),
        ],
        responses=HitsSerializer,
    )
    @action(detail=False, permission_classes=[AllowAny])
    def pages(self, request: Request) -> Response:
        """Search archived pages and PDF files. No token is needed; with one, staff find all of their own
        collections."""
        viewer, form = _asked(request, also={"page", "page_size"}, without={"split"})
        question = form.question()
        pages = ResultPages()
        found = find(question, viewer)
        shown = pages.paginate_queryset(found, request) or []
        facets = found.facets.counted(found.stretches, whole=form.cleaned_data["all"])
        answer = {
            "count": len(found),
            "is_whole": found.is_whole,
            "next": pages.get_next_link(),
            "previous": pages.get_previous_link(),
            "results": hits_of(shown, question.query, viewer),
            "facets": [each._replace(label="Producer type") if each.key == "type" else each for each in facets],
        }
        return Response(HitsSerializer(answer).data)

    @extend_schema(
        parameters=[*_QUESTION, OpenApiParameter("split", description="The key of any facet but `year`.")],
        responses=TrendSerializer,
    )
    @action(detail=False, permission_classes=[AllowAny])
    def chart(self, request: Request) -> Response:
        """Count the matching pages in each period, beside all that were captured in it."""
        from catalog.fulltext.trend import trend_of

        viewer, form = _asked(request, also=set(), without={"sort", "all"})
        found = find(form.question(), viewer, is_ranked=False)
        return Response(TrendSerializer(trend_of(found, viewer, form.cleaned_data["split"])).data)


def _asked(request: Request, *, also: set[str], without: set[str]) -> tuple[Viewer, SearchForm]:
    viewer = replace(viewer_of(request), staff_of=staff_viewer(request.user).staff_of)
    form = SearchForm(request.query_params, viewer)
    refuse_others(request, (form.fields.keys() | also) - without)
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return viewer, form
