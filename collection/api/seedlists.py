from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from collection.models import Collection
from collection.permissions import Ability, collection_for, require, signed_in
from collection.seedlists.importing import import_seeds


class SeedListSerializer(serializers.Serializer):
    file = serializers.FileField()
    approve = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)


class RejectionSerializer(serializers.Serializer):
    row = serializers.IntegerField()
    reason = serializers.CharField()


class ImportReportSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    new = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    rejected = RejectionSerializer(many=True)


class SeedLists(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    lookup_field = "slug"

    @extend_schema(request=SeedListSerializer, responses=ImportReportSerializer)
    @action(methods=["post"], detail=True, url_path="import", url_name="import", parser_classes=[MultiPartParser])
    def import_list(self, request: Request, slug: str) -> Response:
        """Nominate the sites in an uploaded list."""
        collection = collection_for(request.user, Ability.NOMINATE, slug)
        (given := SeedListSerializer(data=request.data)).is_valid(raise_exception=True)
        file, approved, dry_run = (given.validated_data[name] for name in ("file", "approve", "dry_run"))
        if approved:
            require(request.user, Ability.DECIDE, collection)
        report = import_seeds(collection, file, file.name, signed_in(request), approved=approved, dry_run=dry_run)
        return Response(report.to_json())


router = SimpleRouter()
router.register("collections", SeedLists, basename="seedlist")
