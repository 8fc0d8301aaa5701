import django_filters
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.permissions import IsAuthenticated, IsAuthenticatedOrReadOnly
from rest_framework.request import Request
from rest_framework.response import Response

from access.policy.decision import viewer_of
from access.policy.listings import shown_listings
from access.policy.viewers import staff_viewer
from catalog.filters import RecordFilters
from catalog.formats.dublin_core import dc_element
from catalog.formats.json import DescriptiveSerializer, RecordSerializer
from catalog.formats.marc import marc_element
from catalog.formats.mods import mods_element
from catalog.formats.xml import xml_response
from catalog.models import Record, Revision
from catalog.models.records import MAX_TITLE
from catalog.records import editions, edits, publication
from catalog.records.description import description_of, descriptions_of
from collection.api.base import HomeFilter
from collection.permissions import Ability, require, signed_in
from core.api.pagination import listed, lists
from core.api.serializers import ItemSerializer, checked
from core.web.ids import MAX_ID

_XML = {(200, "application/xml"): OpenApiTypes.STR}


class EditSerializer(DescriptiveSerializer):
    automatic = serializers.ListField(
        child=serializers.ChoiceField(Record.DESCRIPTIVE), required=False, help_text="Fields to make automatic again."
    )
    prefers_page = serializers.BooleanField(
        allow_null=True, required=False, help_text="Take the abstract from the page's own description."
    )


class PublishSerializer(serializers.Serializer):
    despite_findings = serializers.BooleanField(
        default=False, help_text="Also publish a record whose capture is not the site, such as a sign-in page."
    )


class LeftOutSerializer(serializers.Serializer):
    record = serializers.IntegerField()
    title = serializers.CharField()
    url = serializers.CharField()
    reason = serializers.CharField(source="warning")


class PublicationSerializer(serializers.Serializer):
    published = serializers.IntegerField()
    open = serializers.IntegerField()
    closed = serializers.DictField(child=serializers.IntegerField(), help_text="How many sites, by reason.")
    left_out = LeftOutSerializer(many=True, help_text="Records that were not published.")
    warnings = LeftOutSerializer(many=True, help_text="Records published with a serious finding or pending checks.")
    listed = serializers.ListField(
        child=serializers.CharField(), help_text="In words: listed sites that were moved here, or are not shown."
    )


class RecordWithdrawalSerializer(serializers.Serializer):
    reason = serializers.CharField(default="", allow_blank=True, max_length=MAX_TITLE, help_text="It is public.")


class ImportedSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    identifier = serializers.CharField()
    xml = serializers.CharField()


class RecordImportsSerializer(serializers.Serializer):
    imports = ImportedSerializer(many=True, help_text="Part of the record.")
    waiting_imports = ImportedSerializer(many=True, help_text="Not public until they are accepted.")


class ImportStepSerializer(serializers.Serializer):
    step = serializers.ChoiceField(
        list(editions.ACTIONS), help_text="Accept or discard one that waits, or undo another."
    )
    id = serializers.IntegerField(min_value=1, max_value=MAX_ID)


class RevisionSerializer(ItemSerializer):
    actor = serializers.CharField(allow_null=True)

    class Meta:
        model = Revision
        fields = ["id", "at", "actor", "changes"]


class Records(viewsets.GenericViewSet):
    """Published records need no token. The id of one whose site was merged gives the record that was kept."""

    class Filters(RecordFilters):
        site = HomeFilter("site_id")
        collection = django_filters.CharFilter(method="in_collection")

        def in_collection(self, records: QuerySet[Record], name: str, slug: str) -> QuerySet[Record]:
            homes = shown_listings(staff_viewer(self.request.user)).filter(collection__slug=slug).values("listing_of")
            return records.filter(Q(site__collection__slug=slug) | Q(site__in=homes))

    serializer_class = RecordSerializer
    filterset_class = Filters
    permission_classes = [IsAuthenticatedOrReadOnly]

    def get_queryset(self) -> QuerySet[Record]:
        return publication.readable_records(self.request.user).filter(site__merged_into=None).order_by("pk")

    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(self.filter_queryset(self.get_queryset())) or []
        return self.get_paginated_response(RecordSerializer(descriptions_of(page, viewer_of(request)), many=True).data)

    def retrieve(self, request: Request, pk: str) -> Response:
        return self._shown(self._readable(pk))

    @extend_schema(request=EditSerializer, responses=RecordSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Edit a record. A field that you change is never overwritten, until you name it in `automatic`."""
        record = self._object_for(Ability.CATALOGUE)
        values = checked(EditSerializer, request)
        edit = edits.Edit(values, values.pop("automatic", []), values.pop("prefers_page", None))
        edits.edit_record(record, edit, signed_in(request))
        return self._shown(self.get_object())

    @extend_schema(responses=_XML)
    @action(detail=True)
    def mods(self, request: Request, pk: str) -> HttpResponse:
        return xml_response(mods_element(description_of(self._readable(pk), viewer_of(request))))

    @extend_schema(responses=_XML)
    @action(detail=True)
    def dc(self, request: Request, pk: str) -> HttpResponse:
        return xml_response(dc_element(description_of(self._readable(pk), viewer_of(request))))

    @extend_schema(responses=_XML)
    @action(detail=True)
    def marcxml(self, request: Request, pk: str) -> HttpResponse:
        """Give the record as MARC 21, in MARCXML."""
        return xml_response(marc_element(description_of(self._readable(pk), viewer_of(request))))

    @lists(RevisionSerializer)
    @action(detail=True, permission_classes=[IsAuthenticated])
    def history(self, request: Request, pk: str) -> Response:
        revisions = self._object_for(Ability.VIEW).revisions.select_related("actor")
        return listed(request, revisions.order_by("-pk"), RevisionSerializer)

    @extend_schema(responses=RecordImportsSerializer)
    @action(detail=True, permission_classes=[IsAuthenticated])
    def imports(self, request: Request, pk: str) -> Response:
        """List the records of this site that were imported from other archives."""
        return Response(RecordImportsSerializer(self._object_for(Ability.VIEW)).data)

    @extend_schema(request=ImportStepSerializer, responses=RecordImportsSerializer)
    @imports.mapping.post
    def change_imports(self, request: Request, pk: str) -> Response:
        """Accept, discard or undo an import."""
        record = self._object_for(Ability.CATALOGUE)
        order = checked(ImportStepSerializer, request)
        editions.ACTIONS[order["step"]](record, order["id"], signed_in(request))
        return Response(RecordImportsSerializer(record).data)

    @extend_schema(request=PublishSerializer, responses=PublicationSerializer)
    @action(methods=["post"], detail=True)
    def publish(self, request: Request, pk: str) -> Response:
        """Publish a draft or a withdrawn record. The public sees it once its collection is launched."""
        collection = self._object_for(Ability.CATALOGUE).site.collection
        chosen = Record.objects.filter(pk=pk)
        options = checked(PublishSerializer, request)
        result = publication.publish(
            collection, chosen, signed_in(request), launching=False, withdrawn_too=True, **options
        )
        return Response(PublicationSerializer(result).data)

    @extend_schema(request=RecordWithdrawalSerializer, responses=RecordSerializer)
    @action(methods=["post"], detail=True)
    def withdraw(self, request: Request, pk: str) -> Response:
        """Take a published record, and its site, from the public."""
        chosen = Record.objects.filter(pk=self._object_for(Ability.CATALOGUE).pk)
        publication.withdraw(chosen, signed_in(request), checked(RecordWithdrawalSerializer, request)["reason"])
        return self._shown(self.get_object())

    def _readable(self, pk: str) -> Record:
        record = get_object_or_404(publication.readable_records(self.request.user), pk=pk)
        kept = record.site.merged_into_id
        return get_object_or_404(self.get_queryset(), site=kept) if kept else record

    def _object_for(self, ability: Ability) -> Record:
        record = self.get_object()
        require(self.request.user, ability, record.site.collection)
        return record

    def _shown(self, record: Record) -> Response:
        return Response(RecordSerializer(description_of(record, viewer_of(self.request))).data)
