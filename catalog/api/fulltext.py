"""The search of archived pages."""

from dataclasses import replace

from django.core.exceptions import ValidationError
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from access.policy.viewers import staff_viewer, viewer_of
from catalog.drill.layouts import MAX_PER_PAGE
from catalog.fulltext.hits import hits_of
from catalog.fulltext.query import QuestionForm
from catalog.fulltext.search import Order, find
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


class HitsSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    is_whole = serializers.BooleanField(help_text="If not, more pages match than are given: narrow the search.")
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    results = HitSerializer(many=True)


class FullText(viewsets.ViewSet):
    @extend_schema(
        parameters=[
            OpenApiParameter("q", description="Words, and phrases in quotation marks."),
            OpenApiParameter("collection", description="Its slug."),
            OpenApiParameter("site", description="Its id, or part of its name or address."),
            OpenApiParameter("since", description="A year, a month (2026-03) or a day."),
            OpenApiParameter("until", description="The same. It is included."),
            OpenApiParameter("kind", enum=Text.Kind.values),
            OpenApiParameter("sort", enum=Order.values),
            *(OpenApiParameter(name, int) for name in ("page", "page_size")),
        ],
        responses=HitsSerializer,
    )
    @action(detail=False, permission_classes=[AllowAny])
    def pages(self, request: Request) -> Response:
        """Search archived pages and PDF files. No token is needed; with one, staff find all of their own
        collections."""
        refuse_others(request, (*QuestionForm.base_fields, "page", "page_size"))
        viewer = replace(viewer_of(request), staff_of=staff_viewer(request.user).staff_of)
        form = QuestionForm(request.query_params, viewer)
        if not form.is_valid():
            raise ValidationError(form.errors.as_data())
        question = form.question()
        pages = ResultPages()
        found = find(question, viewer)
        shown = pages.paginate_queryset(found.pages, request) or []
        links = {"next": pages.get_next_link(), "previous": pages.get_previous_link()}
        totals = {"count": len(found.pages), "is_whole": found.is_whole}
        return Response(HitsSerializer(totals | links | {"results": hits_of(shown, question.phrases, viewer)}).data)
