from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from collection.models import Collection
from collection.permissions import Ability, abilities, collection_for, require, signed_in
from collection.seedlists.importer import import_seeds
from collection.seedlists.options import Options
from collection.seedlists.reader import MAX_BYTES
from core.api.serializers import checked
from core.text import printable

_NEEDED = {"approve": Ability.DECIDE, "update": Ability.CURATE, "add_terms": Ability.MANAGE}


def _texts(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), default=list, help_text=help_text)


class SeedListSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="CSV, TSV, plain text, xlsx, xls or ods")
    encoding = serializers.CharField(default="", help_text="Of a text file that is not UTF-8, such as windows-1252")
    approve = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)
    update_existing = serializers.BooleanField(source="update", default=False)
    sheet = _texts("Read only these sheets")
    header_row = serializers.IntegerField(min_value=0, allow_null=True, default=None, help_text="0 for none")
    map = _texts("COLUMN=PART, such as P=party")
    producer_type = serializers.CharField(
        source="type", default="", help_text="The producer type of rows that name none"
    )
    bucket = serializers.CharField(source="frequency", default="", help_text="Of new sites whose rows name none")
    scope = serializers.CharField(default="", help_text="Of new sites whose rows name none")
    value = _texts("THEIRS=OURS, for an unknown term, type or frequency")
    add_terms = serializers.BooleanField(default=False)
    add_fields = serializers.BooleanField(default=False, help_text="Keep other columns as fields of the records")


class RowSerializer(serializers.Serializer):
    row = serializers.IntegerField()
    sheet = serializers.CharField(required=False, help_text="If the file has several")


class RejectedRowSerializer(RowSerializer):
    reason = serializers.CharField()


class UpdatedRowSerializer(RowSerializer):
    changes = serializers.CharField()


class SignInRowSerializer(RowSerializer):
    platform = serializers.CharField()


class ImportReportSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    new = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    rejected = RejectedRowSerializer(many=True)
    updated = UpdatedRowSerializer(many=True, required=False, help_text="The duplicates that changed their sites")
    left_out = RejectedRowSerializer(many=True, required=False, help_text="What is not stored of rows that are taken")
    sign_in = SignInRowSerializer(many=True, required=False, help_text="Rows on platforms that need a sign-in")
    notes = serializers.ListField(child=serializers.CharField(), help_text="What was guessed, and what was left out")


class SeedLists(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    lookup_field = "slug"

    @extend_schema(request=SeedListSerializer, responses=ImportReportSerializer)
    @action(methods=["post"], detail=True, url_path="import-seeds", url_name="import", parser_classes=[MultiPartParser])
    def import_list(self, request: Request, slug: str) -> Response:
        """Nominate the sites in an uploaded list."""
        user = signed_in(request)
        collection = collection_for(user, Ability.NOMINATE, slug)
        given = checked(SeedListSerializer, request)
        for name, ability in _NEEDED.items():
            if given[name]:
                require(user, ability, collection)
        can = abilities(user, collection)
        options = Options.from_flags(given, keep_spellings=Ability.MANAGE in can, complete=Ability.CURATE in can)
        content = given["file"].read(MAX_BYTES + 1)
        name = printable(given["file"].name)
        report = import_seeds(collection, content, name, user, options, dry_run=given["dry_run"])
        return Response(report.to_json() | {"notes": report.notes})
