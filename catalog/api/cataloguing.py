"""What is done to a whole collection's records."""

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.records import PublicationSerializer, PublishSerializer
from catalog.formats.json import DescriptiveSerializer
from catalog.models import Record
from catalog.models.records import UNMERGED
from catalog.records import publication
from catalog.records.edits import edit_in_bulk
from catalog.records.mods_import import import_uploads
from catalog.records.pattern_rendering import MAX_PATTERN, PATTERNS, patterns_of, set_patterns
from collection.api.references import named_type
from collection.models import Collection
from collection.permissions import Ability, collection_for, signed_in
from collection.record_settings import set_key_date
from collection.schema.values import Schema
from core.api.serializers import checked, ids
from core.batches import BATCH


class TypePatternsSerializer(serializers.Serializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        return {
            name: serializers.CharField(required=False, allow_blank=True, max_length=MAX_PATTERN) for name in PATTERNS
        }


class RecordPatternsSerializer(serializers.Serializer):
    key_date = serializers.DateField(allow_null=True, required=False)
    types = serializers.DictField(
        child=TypePatternsSerializer(), required=False, help_text="The patterns of each producer type."
    )


class BulkEditSerializer(serializers.Serializer):
    records = ids(BATCH)
    set = DescriptiveSerializer(required=False)
    add = DescriptiveSerializer(required=False, help_text="Names, subjects or places.")
    remove = DescriptiveSerializer(required=False, help_text="Names, subjects or places.")


class BulkEditResultSerializer(serializers.Serializer):
    changes = serializers.IntegerField(help_text="One for each field of each record that changed.")
    left_out = serializers.ListField(child=serializers.IntegerField(), help_text="Ids of unknown or merged records.")


class ModsUploadSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(), min_length=1)
    producer_type = serializers.CharField(required=False, help_text="Of the new sites.")
    publish = serializers.BooleanField(default=False, help_text="Change published records at once, with no review.")


class ModsRejectionSerializer(serializers.Serializer):
    file = serializers.CharField()
    record = serializers.IntegerField()
    reason = serializers.CharField()


class ModsRemarkSerializer(ModsRejectionSerializer):
    our_record = serializers.IntegerField()


class ModsReportSerializer(serializers.Serializer):
    records = serializers.IntegerField()
    new = serializers.IntegerField()
    added = serializers.IntegerField()
    updated = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    rejected = ModsRejectionSerializer(many=True)
    waiting = ModsRemarkSerializer(many=True, help_text="For published records. See a record's `imports`.")
    remarks = ModsRemarkSerializer(many=True, help_text="Notes on anything else that was left out.")


class Publishing(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    lookup_field = "slug"

    @extend_schema(request=PublishSerializer, responses=PublicationSerializer)
    @action(methods=["post"], detail=True)
    def publish(self, request: Request, slug: str) -> Response:
        """Publish every draft record that has no open serious finding, and launch the collection."""
        collection = collection_for(request.user, Ability.MANAGE, slug)
        result = publication.publish_collection(collection, signed_in(request), **checked(PublishSerializer, request))
        return Response(PublicationSerializer(result).data)

    @extend_schema(request=RecordPatternsSerializer, responses=RecordPatternsSerializer)
    @action(methods=["get", "patch"], detail=True, url_path="record-patterns")
    def patterns(self, request: Request, slug: str) -> Response:
        """Read or change the key date, and the patterns from which records are constructed."""
        collection = collection_for(request.user, Ability.CATALOGUE, slug)
        if request.method == "PATCH":
            changes = checked(RecordPatternsSerializer, request)
            schema = Schema(collection)
            with transaction.atomic():
                if "key_date" in changes:
                    set_key_date(collection, changes["key_date"])
                for name, patterns in changes.get("types", {}).items():
                    set_patterns(schema.producer_type(name), patterns)
        types = {kind.slug: patterns_of(kind) for kind in collection.producer_types.prefetch_related("fields")}
        return Response(RecordPatternsSerializer({"key_date": collection.key_date, "types": types}).data)

    @extend_schema(request=BulkEditSerializer, responses=BulkEditResultSerializer)
    @action(methods=["post"], detail=True, url_path="edit-records", url_name="edit-records")
    def edit_records(self, request: Request, slug: str) -> Response:
        """Make the same changes to many records."""
        collection = collection_for(request.user, Ability.CATALOGUE, slug)
        given = checked(BulkEditSerializer, request)
        named = Record.objects.filter(UNMERGED, pk__in=given["records"]).values_list("pk", "site__collection")
        found = {pk for pk, its_collection in named if its_collection == collection.pk}
        chosen = Record.objects.filter(pk__in=found)
        steps = [(name, how, value) for how in ("set", "remove", "add") for name, value in given.get(how, {}).items()]
        with transaction.atomic():
            changes = sum(edit_in_bulk(chosen, *step, signed_in(request)) for step in steps)
        return Response({"changes": changes, "left_out": [pk for pk in given["records"] if pk not in found]})

    @extend_schema(request=ModsUploadSerializer, responses=ModsReportSerializer)
    @action(methods=["post"], detail=True, url_path="import-mods", parser_classes=[MultiPartParser])
    def import_mods(self, request: Request, slug: str) -> Response:
        """Make sites and draft records from other archives' MODS."""
        collection = collection_for(request.user, Ability.CATALOGUE, slug)
        upload = checked(ModsUploadSerializer, request)
        kind = named_type(Schema(collection), upload.get("producer_type"))
        report = import_uploads(collection, upload["files"], signed_in(request), kind, publish=upload["publish"])
        return Response(ModsReportSerializer(report).data)
