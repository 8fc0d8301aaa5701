"""The routes under agent/, which are all that an outside agent can use."""

from typing import Any

import django_filters
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import Http404
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from acquisition.agents import work
from acquisition.agents.deliveries import deliver
from acquisition.api import agent_serializers
from acquisition.api.schedule.crawls import crawl_last_change
from acquisition.imports.reports import with_orphans
from acquisition.imports.uploads import limit_in_gb
from acquisition.models import Capture, Crawl, CrawlEntry, Handover, WarcImport
from acquisition.schedule.calendar import count_per_crawl
from collection.api.base import CollectionBound
from collection.permissions import Ability, collections_for, signed_in
from core.api.errors import TooLarge
from core.api.filters import IdFilter
from core.api.serializers import asked, checked


def _own(rows: QuerySet, request: Request, crawl: str = "") -> QuerySet:
    """Keep the rows of the caller's crawls. Hide a crawl until its sites are listed, or it might be finished early."""
    collections = collections_for(request.user, Ability.DELIVER)
    own = {"agent": request.user.pk, "is_listed": True, "bucket__collection__in": collections}
    return rows.filter(**{crawl + name: value for name, value in own.items()})


class AgentBuckets(CollectionBound):
    """The buckets that are handed to you."""

    queryset = Handover.objects.select_related("bucket__collection")
    serializer_class = agent_serializers.AgentBucketSerializer
    ability = Ability.DELIVER
    collection_path = "bucket__collection"

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().filter(agent=self.request.user.pk)


class AgentCrawls(CollectionBound):
    """The crawls that have been asked of you."""

    class Filters(django_filters.FilterSet):
        bucket = django_filters.CharFilter("bucket__slug")
        open = django_filters.BooleanFilter("agent_finished_at", "isnull", label="Whether you have yet to finish it")

    queryset = Crawl.objects.select_related("bucket__collection")
    serializer_class = agent_serializers.AgentCrawlSerializer
    filterset_class = Filters
    ability = Ability.DELIVER
    collection_path = "bucket__collection"

    def get_queryset(self) -> QuerySet:
        crawls = _own(super().get_queryset(), self.request).filter(Exists(work.asked().filter(crawl=OuterRef("pk"))))
        return crawls.annotate(
            asked=count_per_crawl(work.asked()),
            due=count_per_crawl(work.due()),
            captured=count_per_crawl(work.asked().filter(state=CrawlEntry.State.CAPTURED)),
            last_change=crawl_last_change(),
        )

    @extend_schema(request=None, responses=agent_serializers.AgentCrawlSerializer)
    @action(detail=True, methods=["post"])
    def finish(self, request: Request, pk: str) -> Response:
        """Say that you have finished a crawl. Its sites that you neither delivered nor reported count as failed."""
        work.finish(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)


class AgentRequests(CollectionBound):
    """What you are still to capture. A page may be short where a site has just been withdrawn, so go by `next`."""

    class Filters(django_filters.FilterSet):
        bucket = django_filters.CharFilter("crawl__bucket__slug")
        crawl = IdFilter("crawl_id")

    queryset = work.due().select_related("request", "crawl__bucket__collection")
    serializer_class = agent_serializers.AgentRequestSerializer
    filterset_class = Filters
    ability = Ability.DELIVER
    collection_path = "crawl__bucket__collection"

    def get_queryset(self) -> QuerySet:
        return _own(super().get_queryset(), self.request, "crawl__")

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return self._with_settings(list(super().paginate_queryset(queryset) or ()))

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        found = self._with_settings([self.get_object()])
        if not found:
            raise Http404
        return Response(self.get_serializer(found[0]).data)

    @extend_schema(request=agent_serializers.AgentFailureSerializer, responses={204: None})
    @action(detail=True, methods=["post"])
    def fail(self, request: Request, pk: str) -> Response:
        """Report that a site could not be captured. For one that is no longer due, this changes nothing."""
        entry = get_object_or_404(_own(work.asked(), request, "crawl__"), pk=pk)
        reason = checked(agent_serializers.AgentFailureSerializer, request)["reason"]
        work.report_failure(entry, reason, signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _with_settings(self, entries: list[Any]) -> list[CrawlEntry]:
        handed = work.hand_out(entries)
        for entry in entries:
            entry.settings = handed.get(entry.pk)
        return [entry for entry in entries if entry.settings]


class AgentDeliveries(CollectionBound):
    """The files that you delivered, each with the result of its import."""

    class Filters(django_filters.FilterSet):
        crawl = IdFilter("crawl_id")
        state = django_filters.ChoiceFilter(choices=WarcImport.State.choices)

    queryset = with_orphans(WarcImport.objects.select_related("collection")).prefetch_related(
        Prefetch("captures", Capture.objects.order_by("pk"))
    )
    serializer_class = agent_serializers.DeliverySerializer
    filterset_class = Filters
    ability = Ability.DELIVER

    def get_queryset(self) -> QuerySet:
        return _own(super().get_queryset(), self.request, "crawl__")


class AgentFile(APIView):
    @extend_schema(
        parameters=[agent_serializers.ChecksumSerializer],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={200: agent_serializers.DeliverySerializer, 202: agent_serializers.DeliverySerializer},
    )
    def put(self, request: Request, pk: int, name: str) -> Response:
        """Deliver a file for a crawl. The body is a WARC, ARC or WACZ file. One that you have sent before gives 200."""
        crawl = get_object_or_404(_own(Crawl.objects.all(), request), pk=pk)
        sha256 = asked(agent_serializers.ChecksumSerializer, request).get("sha256", "")
        if request.content_type.startswith("multipart/"):
            raise UnsupportedMediaType(request.content_type, _("Send the file itself as the body, not in a form."))
        if not request.stream:
            raise ValidationError(_("Send the file as the body, and its size as Content-Length."))
        size = int(request.META["CONTENT_LENGTH"])
        if size > settings.MAX_WARC_UPLOAD_BYTES:
            raise TooLarge(_("A file may hold at most %s GB. Have your crawler write smaller ones.") % limit_in_gb())
        source, is_new = deliver(crawl, request.stream, name, size, sha256)
        shown = agent_serializers.DeliverySerializer(AgentDeliveries.queryset.get(pk=source.pk))
        return Response(shown.data, status.HTTP_202_ACCEPTED if is_new else status.HTTP_200_OK)


# With no slash at its end, so that `curl --upload-file` can add the name.
urlpatterns = [path("agent/crawls/<int:pk>/files/<str:name>", AgentFile.as_view(), name="agent-file")]
