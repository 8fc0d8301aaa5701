"""What is done to a whole collection's records."""

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.api.records import PublicationSerializer, PublishSerializer
from catalog.formats.json import DescriptiveSerializer
from catalog.models import Record, RecordSheet
from catalog.models.records import UNMERGED
from catalog.records import publication
from catalog.records.edits import edit_in_bulk
from catalog.records.mods_uploads import import_uploads
from catalog.records.pattern_rendering import MAX_PATTERN, PATTERNS, patterns_of, set_patterns
from catalog.sheets import uploads
from catalog.sheets.plan import Plan, carry_out
from collection.api.references import named_type
from collection.models import Collection
from collection.permissions import Ability, collection_for, signed_in
from collection.record_settings import set_key_date
from collection.schema.values import Schema
from core.api.serializers import checked, ids
from core.batches import BATCH
from core.web.ids import MAX_ID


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
    our_record = serializers.IntegerField(allow_null=True)


class ModsReportSerializer(serializers.Serializer):
    records = serializers.IntegerField()
    new = serializers.IntegerField()
    added = serializers.IntegerField()
    updated = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    rejected = ModsRejectionSerializer(many=True)
    waiting = ModsRemarkSerializer(many=True, help_text="For published records. See a record's `imports`.")
    remarks = ModsRemarkSerializer(many=True, help_text="Notes on anything else that was left out.")


class SheetUploadSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="The `records` or `records-xlsx` export, with your changes.")
    encoding = serializers.CharField(default="", allow_blank=True, help_text="Of a CSV file that is not in UTF-8.")


class SheetChangeSerializer(serializers.Serializer):
    row = serializers.IntegerField(source="change.row")
    record = serializers.IntegerField(source="change.record")
    field = serializers.CharField(source="change.field")
    before = serializers.ListField(child=serializers.CharField(), help_text="The lines of its cell.")
    after = serializers.ListField(child=serializers.CharField())
    is_clash = serializers.BooleanField(source="change.is_clash", help_text="It has been changed here too.")


class SheetProblemSerializer(serializers.Serializer):
    row = serializers.IntegerField()
    column = serializers.CharField(help_text="Empty if the whole row is left out.")
    reason = serializers.CharField()


class SheetPreviewSerializer(serializers.Serializer):
    sheet = serializers.IntegerField(help_text="Send it to `apply-record-sheet` within a week.")
    rows = serializers.IntegerField()
    changes = SheetChangeSerializer(many=True)
    problems = SheetProblemSerializer(many=True)
    unread = serializers.ListField(child=serializers.CharField(), help_text="Columns that are not fields.")


class SheetOrderSerializer(serializers.Serializer):
    sheet = serializers.IntegerField(min_value=1, max_value=MAX_ID)
    replace = serializers.BooleanField(default=False, help_text="Also make the changes that clash.")


class SheetOutcomeSerializer(serializers.Serializer):
    changed = serializers.IntegerField(help_text="How many fields.")
    left = serializers.IntegerField(help_text="Those that changed after the preview, and stay as they are.")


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
        """Make sites and draft records from other archives' MODS, or update records from our own."""
        collection = collection_for(request.user, Ability.CATALOGUE, slug)
        upload = checked(ModsUploadSerializer, request)
        kind = named_type(Schema(collection), upload.get("producer_type"))
        report = import_uploads(collection, upload["files"], signed_in(request), kind, publish=upload["publish"])
        return Response(ModsReportSerializer(report).data)

    @extend_schema(request=SheetUploadSerializer, responses=SheetPreviewSerializer)
    @action(methods=["post"], detail=True, url_path="preview-record-sheet", parser_classes=[MultiPartParser])
    def preview_sheet(self, request: Request, slug: str) -> Response:
        """List what a spreadsheet of records would change. Nothing is changed yet."""
        collection = collection_for(request.user, Ability.CATALOGUE, slug)
        upload = checked(SheetUploadSerializer, request)
        sheet = uploads.hold(collection, upload["file"], upload["encoding"], signed_in(request))
        plan = Plan.from_json(sheet.plan)
        preview = vars(plan) | {"sheet": sheet.pk, "changes": uploads.shown(collection, plan.changes)}
        return Response(SheetPreviewSerializer(preview).data)

    @extend_schema(request=SheetOrderSerializer, responses=SheetOutcomeSerializer)
    @action(methods=["post"], detail=True, url_path="apply-record-sheet")
    def apply_sheet(self, request: Request, slug: str) -> Response:
        """Make the changes that you previewed."""
        collection = collection_for(request.user, Ability.CATALOGUE, slug)
        order = checked(SheetOrderSerializer, request)
        actor = signed_in(request)
        sheet = get_object_or_404(RecordSheet.objects.filter(collection=collection, sender=actor), pk=order["sheet"])
        outcome = carry_out(collection, Plan.from_json(sheet.plan).chosen(order["replace"]), actor)
        sheet.delete()
        return Response(SheetOutcomeSerializer(outcome).data)
