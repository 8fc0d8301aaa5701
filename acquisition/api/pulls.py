from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.models import Pull, PulledFile
from acquisition.pulls import orders
from acquisition.views.pulls import PulledFileFilters, PullFilters
from collection.api.base import CollectionBound, KnownCollection
from collection.permissions import Ability, require, signed_in
from core.api.filters import IdFilter
from core.api.serializers import ItemSerializer, checked


class PullSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    listed_count = serializers.IntegerField(help_text="The files that the server has listed.")
    imported_count = serializers.IntegerField(help_text="Those that the collection has.")
    remaining_count = serializers.IntegerField(help_text="Those that this run or the next is to copy.")
    problems = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Pull
        fields = [
            *("id", "collection", "url", "state", "requested_at", "retry_at"),
            *("listed_count", "imported_count", "remaining_count", "problems"),
        ]


def _optional(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=orders.MAX_LENGTH, default="", allow_blank=True, **options)


class NewPullSerializer(serializers.Serializer):
    collection = KnownCollection()
    url = serializers.CharField(max_length=orders.MAX_LENGTH, help_text="The WASAPI server.")
    remote_collection = _optional(help_text="The collection's number on that server.")
    username = _optional()
    password = _optional(trim_whitespace=False)
    token = _optional(help_text="In place of a user name and password.")


class Pulls(CollectionBound):
    """Copying a collection's files from a WASAPI server."""

    queryset = orders.with_counts(Pull.objects.select_related("collection"))
    serializer_class = PullSerializer
    filterset_class = PullFilters

    @extend_schema(request=NewPullSerializer, responses={202: PullSerializer})
    def create(self, request: Request) -> Response:
        """Start a pull, or repeat one to fetch what is new. Captures of open sites are withheld."""
        given = checked(NewPullSerializer, request)
        require(request.user, Ability.CURATE, given["collection"])
        url = orders.list_url(given["url"], given["remote_collection"])
        login = orders.checked_login(given["username"], given["password"], given["token"])
        pull = orders.request_pull(given["collection"], url, login, signed_in(request))
        return Response(PullSerializer(self.get_queryset().get(pk=pull.pk)).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def stop(self, request: Request, pk: str) -> Response:
        """Stop a pull. What it has imported is kept."""
        orders.stop_pull(self.object_for(Ability.CURATE))
        return Response(PullSerializer(self.get_object()).data)


class PulledFileSerializer(ItemSerializer):
    warc_import = serializers.IntegerField(source="source_id", allow_null=True)

    class Meta:
        model = PulledFile
        fields = ["id", "pull", "name", "size", "checksum", "state", "problem", "warc_import"]


class PulledFileQuery(PulledFileFilters):
    pull = IdFilter("pull_id", help_text="The pull that listed it.")


class PulledFiles(CollectionBound):
    """The files that pulls have listed, and what became of each."""

    queryset = PulledFile.objects.all()
    serializer_class = PulledFileSerializer
    filterset_class = PulledFileQuery
    collection_path = "pull__collection"
