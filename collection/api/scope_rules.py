from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from collection.models import Collection
from collection.permissions import Ability, collection_for, signed_in
from collection.scope_rules.plan import Plan, Verdict
from collection.scope_rules.sheet import MAX_BYTES
from core.api.serializers import checked
from core.text import printable


class RuleSheetSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="CSV, TSV, xlsx, xls or ods")
    encoding = serializers.CharField(default="", help_text="Of a text file that is not UTF-8, such as windows-1252")
    dry_run = serializers.BooleanField(default=False)


class RuleOutcomeSerializer(serializers.Serializer):
    row = serializers.CharField(help_text="Its number, and its sheet if the file has several")
    verdict = serializers.CharField(help_text=", ".join(Verdict.values))
    seed = serializers.CharField(help_text="Empty for the whole collection")
    rule = serializers.CharField(help_text="In the sheet's words")
    detail = serializers.CharField(help_text="What it becomes, or why it is not kept")


class RuleReportSerializer(serializers.Serializer):
    new = serializers.IntegerField()
    present = serializers.IntegerField()
    off = serializers.IntegerField()
    not_kept = serializers.IntegerField()
    rules = RuleOutcomeSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())


class ScopeRules(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    lookup_field = "slug"

    @extend_schema(request=RuleSheetSerializer, responses=RuleReportSerializer)
    @action(
        methods=["post"],
        detail=True,
        url_path="import-scope-rules",
        url_name="import",
        parser_classes=[MultiPartParser],
    )
    def import_rules(self, request: Request, slug: str) -> Response:
        """Import scope rules from a sheet, for single seeds or for the whole collection."""
        user = signed_in(request)
        collection = collection_for(user, Ability.MANAGE, slug)
        given = checked(RuleSheetSerializer, request)
        plan = Plan(collection, given["file"].read(MAX_BYTES + 1), printable(given["file"].name), given["encoding"])
        if not given["dry_run"]:
            plan.carry_out(user)
        return Response(plan.to_json())
