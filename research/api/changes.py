"""What changed. No token is needed; with one, staff see all of their own collections."""

from dataclasses import replace
from typing import Any

from django import forms
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from access.policy.viewers import Viewer, staff_viewer, viewer_of
from collection.models import Collection, Site
from core.api.errors import refuse_others
from core.api.pagination import Pages
from crawler.content.differences import NEW, OLD, SAME
from research.changes.history import History
from research.changes.links import path_of
from research.changes.lists import OWN_PARAMETERS, ChangeList, Order, drill_for
from research.changes.phrases import Trace
from research.changes.questions import (
    MAX_ID,
    ComparisonForm,
    ListForm,
    PageForm,
    PhraseForm,
    known_collection,
    known_site,
)
from research.models import Change

_PAGING = ("page", "page_size")
_URL = OpenApiParameter("url", required=True, description="The page's address.")
_OF_SITE = OpenApiParameter("site", int, description="Its id, if several sites have captured the page.")


class ChangePages(Pages):
    page_size = 25
    max_page_size = 200


class SubjectForm(forms.Form):
    collection = forms.SlugField(required=False)
    site = forms.IntegerField(required=False, min_value=1, max_value=MAX_ID)

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["collection"]) == bool(self.cleaned_data["site"]):
            self.add_error("collection", _("Give either a collection or a site."))


class SitePhraseForm(PhraseForm):
    site = forms.IntegerField(min_value=1, max_value=MAX_ID)


class PageChangeSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="rewritten, added, removed or first.")
    site = serializers.IntegerField(source="site_id")
    url = serializers.CharField()
    title = serializers.CharField()
    at = serializers.DateTimeField(help_text="When a capture first showed the change.")
    previous_at = serializers.DateTimeField(source="old_at", help_text="When one last showed the page as it was.")
    words_added = serializers.IntegerField()
    words_removed = serializers.IntegerField()
    comparison = serializers.SerializerMethodField()

    def get_comparison(self, change: Change) -> str:
        return settings.APP_URL + path_of(change)


class PageChangesSerializer(serializers.Serializer):
    count = serializers.IntegerField()
    cut_at = serializers.DateTimeField(allow_null=True, help_text="If set, earlier changes are left out: ask again.")
    next = serializers.CharField(allow_null=True)
    previous = serializers.CharField(allow_null=True)
    results = PageChangeSerializer(many=True)


class MomentSerializer(serializers.Serializer):
    at = serializers.DateTimeField()
    timestamp = serializers.CharField(source="stamp")
    is_there = serializers.SerializerMethodField()
    replay = serializers.CharField(help_text="Empty if the capture has no copy.")
    change = PageChangeSerializer(allow_null=True)

    def get_is_there(self, moment: Any) -> bool:
        return bool(moment.wording)


class PageHistorySerializer(serializers.Serializer):
    url = serializers.CharField()
    site = serializers.IntegerField(source="site.pk")
    is_cut = serializers.BooleanField(help_text="If so, the earliest captures are left out.")
    captures = MomentSerializer(many=True, source="moments")


class RunSerializer(serializers.Serializer):
    side = serializers.CharField(help_text=f"{SAME}, {OLD} or {NEW}.")
    text = serializers.CharField()


class PassageSerializer(serializers.Serializer):
    runs = RunSerializer(many=True)


class TextComparisonSerializer(serializers.Serializer):
    old = MomentSerializer()
    new = MomentSerializer()
    words_added = serializers.IntegerField()
    words_removed = serializers.IntegerField()
    is_cut = serializers.BooleanField(help_text="If so, only the beginning of the page was compared.")
    lacks_scripts = serializers.BooleanField(help_text="If so, text that the page loads by script was left out.")
    passages = PassageSerializer(many=True)


class PhraseEventSerializer(serializers.Serializer):
    has_appeared = serializers.BooleanField(help_text="If not, it went.")
    change = PageChangeSerializer()


class PhraseTraceSerializer(serializers.Serializer):
    appeared = PageChangeSerializer(allow_null=True)
    went = PageChangeSerializer(allow_null=True)
    remaining = serializers.IntegerField(help_text="The pages that had it when they were last captured.")
    events = PhraseEventSerializer(many=True)


class Changes(viewsets.ViewSet):
    permission_classes = [AllowAny]

    @extend_schema(
        summary="List what changed in a collection or on a site",
        parameters=[
            OpenApiParameter("collection", description="Its slug. The drill search's parameters narrow it."),
            OpenApiParameter("site", int, description="Its id."),
            OpenApiParameter("since", description="A year, a month (2026-03) or a day."),
            OpenApiParameter("until", description="The same. It is included."),
            OpenApiParameter("kind", enum=Change.Kind.values),
            OpenApiParameter("order", enum=Order.values),
            *(OpenApiParameter(name, int) for name in _PAGING),
        ],
        responses=PageChangesSerializer,
    )
    @action(detail=False)
    def pages(self, request: Request) -> Response:
        """List the pages that were added, removed or rewritten. No token is needed."""
        viewer = _viewer(request)
        subject = _valid(SubjectForm(request.query_params))
        drill = None
        of: Collection | Site
        if subject["site"]:
            of = known_site(viewer, subject["site"])
        else:
            of = known_collection(viewer, subject["collection"])
            drill = drill_for(viewer, of, request.query_params, *SubjectForm.base_fields)
        steps = [step.key for step in drill.steps] if drill else []
        refuse_others(request, (*SubjectForm.base_fields, *OWN_PARAMETERS, *_PAGING, *steps))
        changes = ChangeList(viewer, of, drill, **_valid(ListForm(request.query_params)))
        pages = ChangePages()
        found = {"results": pages.paginate_queryset(changes, request), "count": len(changes), "cut_at": changes.cut_at}
        links = {"next": pages.get_next_link(), "previous": pages.get_previous_link()}
        return Response(PageChangesSerializer(found | links).data)

    @extend_schema(summary="Read a page's history", parameters=[_URL, _OF_SITE], responses=PageHistorySerializer)
    @action(detail=False)
    def history(self, request: Request) -> Response:
        """List a page's captures, oldest first, with the change that each was the first to show."""
        refuse_others(request, PageForm.base_fields)
        history = History(_viewer(request), **_valid(PageForm(request.query_params)))
        if not history.site:
            raise exceptions.NotFound(_("This page has no history that you may see."))
        return Response(PageHistorySerializer(history).data)

    @extend_schema(
        summary="Compare two captures of a page",
        parameters=[
            _URL,
            _OF_SITE,
            *(OpenApiParameter(name, required=True, description="A `timestamp`.") for name in ("old", "new")),
        ],
        responses=TextComparisonSerializer,
    )
    @action(detail=False)
    def comparison(self, request: Request) -> Response:
        """Compare the text of any two captures in a page's history."""
        refuse_others(request, ComparisonForm.base_fields)
        given = _valid(ComparisonForm(request.query_params))
        comparison = History(_viewer(request), given["url"], given["site"]).comparison(given["old"], given["new"])
        if not comparison:
            raise exceptions.NotFound(_("The page's history has no captures at these times."))
        return Response(TextComparisonSerializer(comparison).data)

    @extend_schema(
        summary="Ask when a phrase appeared on a site, and when it went",
        parameters=[OpenApiParameter("site", int, required=True), OpenApiParameter("phrase", required=True)],
        responses=PhraseTraceSerializer,
    )
    @action(detail=False)
    def phrase(self, request: Request) -> Response:
        """List each time that a phrase came to one of a site's pages or left it, oldest first."""
        refuse_others(request, SitePhraseForm.base_fields)
        viewer = _viewer(request)
        given = _valid(SitePhraseForm(request.query_params))
        return Response(PhraseTraceSerializer(Trace(viewer, known_site(viewer, given["site"]), given["phrase"])).data)


def _viewer(request: Request) -> Viewer:
    return replace(viewer_of(request), staff_of=staff_viewer(request.user).staff_of)


def _valid(form: forms.Form) -> dict[str, Any]:
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return form.cleaned_data
