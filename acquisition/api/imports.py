from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.imports import uploads
from acquisition.imports.reports import problems_of, reloaded, with_orphans
from acquisition.models import WarcImport
from acquisition.views.imports import ImportFilters
from collection.api.base import CollectionBound, KnownCollection
from collection.permissions import Ability, require, signed_in
from core.api.errors import TooLarge
from core.api.serializers import ItemSerializer, checked


class WarcImportSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    problems = serializers.SerializerMethodField()
    remarks = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="What it joined into one capture, or split."
    )
    open_sites = serializers.SerializerMethodField(help_text="Sites that were open to readers, and gained captures.")

    class Meta:
        model = WarcImport
        fields = [
            *("id", "collection", "name", "size", "sha256", "uploaded_at", "state"),
            *("crawl", "record_count", "unmatched_count", "new_site_count", "captures", "open_sites", "problems"),
            "remarks",
        ]

    def get_open_sites(self, source: WarcImport) -> list[int]:
        return list(dict.fromkeys(capture.site_id for capture in source.open_captures.all()))

    def get_problems(self, source: WarcImport) -> list[str]:
        return problems_of(source)


class WarcUploadSerializer(serializers.Serializer):
    collection = KnownCollection()
    file = serializers.FileField()


class WarcImports(CollectionBound):
    """Files from other tools. Those that an outside agent delivered have a `crawl`."""

    queryset = with_orphans(
        WarcImport.objects.select_related("collection").prefetch_related("captures", "open_captures")
    )
    serializer_class = WarcImportSerializer
    filterset_class = ImportFilters
    parser_classes = [MultiPartParser]

    @extend_schema(request=WarcUploadSerializer, responses={200: WarcImportSerializer, 202: WarcImportSerializer})
    def create(self, request: Request) -> Response:
        """Upload a WARC, ARC or WACZ file, or a ZIP of them, to import. One that the collection has gives 200."""
        try:
            uploads.check_size(request)
        except ValidationError as error:
            raise TooLarge(error.messages[0]) from None
        given = checked(WarcUploadSerializer, request)
        collection = given["collection"]
        require(request.user, Ability.CURATE, collection)
        source, is_new = uploads.upload(collection, given["file"], signed_in(request))
        shown = WarcImportSerializer(reloaded(source))
        return Response(shown.data, status.HTTP_202_ACCEPTED if is_new else status.HTTP_200_OK)
