from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import django_filters
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.viewsets import ViewSet

from acquisition.api import capture_serializers
from acquisition.captures import control, summaries, trial_captures
from acquisition.captures.crawl_log import CrawlLog
from acquisition.captures.on_demand import capture_one
from acquisition.captures.step_results import step_results
from acquisition.filters import CaptureFilters
from acquisition.models import Capture
from acquisition.worker import monitor
from collection.api.base import CollectionBound, HomeFilter, VisibleSite, curated_by_caller
from collection.permissions import Ability, collections_for, require, signed_in
from collection.sites.listings import belonging_to, listings
from core.api.pagination import Cursors
from core.api.serializers import ItemSerializer, asked, checked


class _OneObject(api_settings.DEFAULT_SCHEMA_CLASS):  # type: ignore[name-defined]
    def _is_list_view(self, serializer: object = None) -> bool:
        return False


class Monitor(ViewSet):
    schema = _OneObject()

    @extend_schema(responses=capture_serializers.MonitorSnapshot)
    def list(self, request: Request) -> Response:
        """Return the captures under way in your collections, the archive's workers, and its free disk space."""
        return Response(capture_serializers.MonitorSnapshot(monitor.snapshot(monitor.watched_by(request.user))).data)


class ScopeCheck(ViewSet):
    schema = _OneObject()

    @extend_schema(parameters=[capture_serializers.ScopeQuery], responses=capture_serializers.ScopeVerdict)
    def list(self, request: Request) -> Response:
        """Check whether a site's profile would take this URL if the front page linked to it."""
        query = asked(capture_serializers.ScopeQuery, request)
        return Response(trial_captures.check_scope(query["site"], query["url"])._asdict())


REPORT_ROWS = 1000


class CaptureSerializer(ItemSerializer):
    is_imported = serializers.BooleanField(read_only=True, help_text="Another tool made it: it has no settings or log.")

    class Meta:
        model = Capture
        fields = [
            *("id", "site", "state", "halt", "is_test", "is_kept", "is_imported", "withheld", "priority", "message"),
            *("signed_in", "staff_only"),
            *("requested_at", "not_before", "started_at", "finished_at", "captured_at", "entry_url"),
            *("url_count", "byte_count", "error_count", "queued_count", "crawl_settings", "added_rules"),
        ]

    def to_representation(self, capture: Capture) -> dict[str, Any]:
        data = super().to_representation(capture)
        if getattr(capture, "is_anothers", False):
            return data | {"crawl_settings": {}, "added_rules": []}
        if capture.crawl_settings.get("robots_reason") and capture.site.collection_id not in curated_by_caller(self):
            data["crawl_settings"] = capture.crawl_settings | {"robots_reason": ""}
        return data


class CaptureNowSerializer(serializers.Serializer):
    site = VisibleSite()
    is_test = serializers.BooleanField(default=False)


_without_input = extend_schema(request=None, responses=CaptureSerializer)


class Captures(CollectionBound):
    class Filters(CaptureFilters):
        site = HomeFilter("site_id")
        collection = django_filters.CharFilter(method="in_collection")

        def in_collection(self, captures: QuerySet[Capture], name: str, slug: str) -> QuerySet[Capture]:
            collection = collections_for(self.request.user, Ability.VIEW).filter(slug=slug).first()
            return captures.filter(belonging_to(collection, "site__")) if collection else captures.none()

    queryset = Capture.objects.all()
    serializer_class = CaptureSerializer
    filterset_class = Filters
    collection_path = "site__collection"

    def get_queryset(self) -> QuerySet[Capture]:
        """Whoever lists a site may follow its captures, by id, site or collection, but not read their settings."""
        is_narrowed = self.action == "list" and not {"site", "collection"}.isdisjoint(self.request.GET)
        is_asked_for = is_narrowed or self.action in ("create", "retrieve")
        if not is_asked_for:
            return super().get_queryset()
        allowed = collections_for(self.request.user, Ability.VIEW)
        own = Q(site__collection__in=allowed)
        homes = listings().filter(collection__in=allowed).values("listing_of")
        listed = Q(site__in=homes, is_test=False, withheld=False, staff_only=False)
        return Capture.objects.filter(own | listed).annotate(is_anothers=~own).order_by("pk")

    @extend_schema(request=CaptureNowSerializer, responses={202: CaptureSerializer})
    def create(self, request: Request) -> Response:
        """Capture or test an approved site now. If such a capture of it is under way, that one is returned."""
        given = checked(CaptureNowSerializer, request)
        site = given["site"]
        require(request.user, Ability.CAPTURE, site.collection)
        if given["is_test"]:
            capture_id = trial_captures.start_test(site, signed_in(request)).pk
        else:
            capture_id = capture_one(site, signed_in(request))
        capture = self.get_queryset().filter(pk=capture_id).first() or Capture(pk=capture_id, site_id=site.home_id)
        return Response(CaptureSerializer(capture).data, status.HTTP_202_ACCEPTED)

    @_without_input
    @action(detail=True, methods=["post"])
    def pause(self, request: Request, pk: str) -> Response:
        return self._order(control.pause, _("Only a waiting or running capture can be paused."))

    @_without_input
    @action(detail=True, methods=["post"])
    def resume(self, request: Request, pk: str) -> Response:
        return self._order(control.resume, _("Only a paused capture can be resumed."))

    @_without_input
    @action(detail=True, methods=["post"])
    def stop(self, request: Request, pk: str) -> Response:
        """Stop a capture permanently. What it has fetched is indexed and kept."""
        return self._order(control.stop, _("This capture has ended already, or is about to."))

    @extend_schema(request=capture_serializers.Exclusion, responses=CaptureSerializer)
    @action(detail=True, methods=["post"])
    def exclude(self, request: Request, pk: str) -> Response:
        """Add an exclusion to a capture that is under way."""
        capture = self.object_for(Ability.CAPTURE)
        given = checked(capture_serializers.Exclusion, request)
        control.add_exclusion(capture, given["kind"], given["value"], signed_in(request), keep=given["keep"])
        return Response(_shown(capture.pk))

    @extend_schema(request=capture_serializers.Adoption, responses={204: None})
    @action(detail=True, methods=["post"])
    def adopt(self, request: Request, pk: str) -> Response:
        """Make one of the traps in the capture's reports a rule of the site's profile."""
        capture = self.object_for(Ability.CAPTURE)
        control.adopt_trap(capture, checked(capture_serializers.Adoption, request)["pattern"], signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @_without_input
    @action(detail=True, methods=["post"])
    def keep(self, request: Request, pk: str) -> Response:
        """Keep a test capture. It is still never public."""
        capture = self.object_for(Ability.CAPTURE)
        trial_captures.keep_test(capture, signed_in(request))
        return Response(_shown(capture.pk))

    @extend_schema(request=None, responses={204: None})
    @action(detail=True, methods=["post"])
    def discard(self, request: Request, pk: str) -> Response:
        """Delete a test capture and its files."""
        trial_captures.discard_test(self.object_for(Ability.CAPTURE), signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=capture_serializers.Reports)
    @action(detail=True)
    def reports(self, request: Request, pk: str) -> Response:
        """Return up to 1,000 rows of each report, the crawler traps that were found, and what each step brought."""
        capture = self.get_object()
        reports = summaries.reports_of(capture, REPORT_ROWS)
        found = {name: [row._asdict() for row in rows] for name, rows in reports.items()}
        found["steps"] = [
            {"step": each.step, "has_failed": each.has_failed, "remark": each.remark, **asdict(each.report)}
            for each in step_results(capture)
        ]
        return Response(found | {"traps": [asdict(trap) for trap in summaries.traps_of(capture)]})

    @extend_schema(parameters=[capture_serializers.LogQuery], responses=capture_serializers.LogLines)
    @action(detail=True)
    def log(self, request: Request, pk: str) -> Response:
        """Return lines of the crawl log, each with the rule that decided whether its URL was taken."""
        crawl_log = CrawlLog(self.get_object())
        query = asked(capture_serializers.LogQuery, request)
        pages = Cursors()
        found = pages.paginate_queryset(iter(crawl_log.search(query["q"], query["fate"])), request)
        lines = [line.logged._asdict() | line._asdict() for line in map(crawl_log.explained, found)]
        return Response(capture_serializers.LogLines(pages.envelope(lines)).data)

    def _order(self, order: Callable[..., int], refusal: str) -> Response:
        capture = self.object_for(Ability.CAPTURE)
        if not order(Capture.objects.filter(pk=capture.pk), signed_in(self.request)):
            raise ValidationError(refusal)
        return Response(_shown(capture.pk))


def _shown(pk: int) -> Any:
    return CaptureSerializer(Capture.objects.get(pk=pk)).data
