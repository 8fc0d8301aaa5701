"""Stores, copies, their history, backups and erasures. For administrators alone."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.permissions import require_administrator, signed_in
from core.api.filters import IdFilter
from core.api.pagination import listed, lists
from core.api.serializers import ItemSerializer, checked
from core.jobs import enqueue_on_commit
from preservation.erasure import orders
from preservation.models import Backup, Copy, ErasedRecord, Erasure, FileEvent, Store, StoredFile
from preservation.stores.audit import ask_for_check
from preservation.stores.removal import forget_store
from preservation.stores.status import status as stores_status
from preservation.tasks import look_after_stores
from preservation.views.stores import CopyFilters, EventFilters


class ForAdministrators(viewsets.GenericViewSet):
    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        require_administrator(request.user)


class StoreSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    role = serializers.CharField()
    is_configured = serializers.BooleanField()
    problem = serializers.CharField(allow_blank=True)
    failing_since = serializers.DateTimeField(allow_null=True)
    whole = serializers.IntegerField()
    waiting = serializers.IntegerField(help_text="Copies that have yet to be made.")
    bad = serializers.IntegerField(help_text="Damaged or missing.")
    overdue = serializers.IntegerField(help_text="Not read for a month.")
    removals = serializers.IntegerField(help_text="Files that it has yet to remove.")
    oldest_check = serializers.DateTimeField(allow_null=True)


class Stores(ForAdministrators):
    queryset = Store.objects.all()
    serializer_class = StoreSerializer

    def list(self, request: Request) -> Response:
        return listed(request, stores_status().stores, StoreSerializer)

    def destroy(self, request: Request, pk: str) -> Response:
        """Forget what a store held, once it is gone for good. Nothing is deleted from it."""
        forget_store(self.get_object(), signed_in(request))
        enqueue_on_commit(look_after_stores)
        return Response(status=status.HTTP_204_NO_CONTENT)


class StoredCopySerializer(ItemSerializer):
    file = serializers.CharField(source="file.name")
    kind = serializers.ChoiceField(StoredFile.Kind.choices, source="file.kind")
    size = serializers.IntegerField(source="file.size")
    sha256 = serializers.CharField(source="file.sha256")

    class Meta:
        model = Copy
        fields = ["id", "file", "kind", "size", "sha256", "store", "state", "checked_at"]


class AskedSerializer(serializers.Serializer):
    asked = serializers.IntegerField()


class Copies(mixins.ListModelMixin, ForAdministrators):
    class Filters(CopyFilters):
        store = IdFilter("store_id")

    queryset = Copy.objects.select_related("file").order_by("pk")
    serializer_class = StoredCopySerializer
    filterset_class = Filters

    @extend_schema(request=None, responses={202: AskedSerializer}, filters=True)
    @action(methods=["post"], detail=False)
    def check(self, request: Request) -> Response:
        """Have a worker check the copies that match the filters, and repair them."""
        count = ask_for_check(self.filter_queryset(self.get_queryset()))
        enqueue_on_commit(look_after_stores)
        return Response({"asked": count}, status.HTTP_202_ACCEPTED)


class FileEventSerializer(ItemSerializer):
    class Meta:
        model = FileEvent
        fields = ["id", "at", "kind", "succeeded", "name", "store", "detail"]


class FileEvents(mixins.ListModelMixin, ForAdministrators):
    queryset = FileEvent.objects.order_by("pk")
    serializer_class = FileEventSerializer
    filterset_class = EventFilters


class BackupSerializer(ItemSerializer):
    class Meta:
        model = Backup
        fields = ["id", "made_at", "path", "file_count", "size"]


class Backups(mixins.ListModelMixin, ForAdministrators):
    queryset = Backup.objects.order_by("pk")
    serializer_class = BackupSerializer


class ErasureSerializer(ItemSerializer):
    addresses = serializers.ListField(
        child=serializers.CharField(), help_text="Each may end in * (all below it) or begin with *. (a domain)."
    )
    ordered_by = serializers.CharField(source="ordered_by.username", read_only=True, allow_null=True)
    record_count = serializers.IntegerField(read_only=True)
    remarks = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = Erasure
        read_only_fields = ["ordered_at", "lifted_at", "finished_at", "problem"]
        fields = [
            *("id", "addresses", "captured_from", "captured_until", "same_content", "reason", "ordered_by"),
            *(*read_only_fields, "record_count", "remarks"),
        ]


class ErasureOrderSerializer(ErasureSerializer):
    understood = serializers.BooleanField(write_only=True, help_text="Must be true: an erasure cannot be undone.")

    class Meta(ErasureSerializer.Meta):
        fields = [*ErasureSerializer.Meta.fields, "understood"]


class ErasurePreviewSerializer(serializers.Serializer):
    class ErasedAddressSerializer(serializers.Serializer):
        url = serializers.CharField()
        copies = serializers.IntegerField()
        is_named = serializers.BooleanField(help_text="If not, `same_content` takes it.")

    resources = serializers.IntegerField()
    captures = serializers.IntegerField()
    sites = serializers.IntegerField()
    files = serializers.IntegerField()
    unnamed = serializers.IntegerField(help_text="Resources that go only because of `same_content`.")
    identical_left = serializers.IntegerField(help_text="Those that `same_content` would add.")
    unmatched = serializers.ListField(child=serializers.CharField())
    addresses = ErasedAddressSerializer(many=True)
    more_addresses = serializers.IntegerField()
    identical_addresses = serializers.ListField(child=serializers.CharField(), help_text="Those of `identical_left`.")
    other_case = serializers.ListField(child=serializers.CharField(), help_text="They stay: their letter case differs.")


class ErasedRecordSerializer(ItemSerializer):
    class Meta:
        model = ErasedRecord
        fields = ["url", "at", "capture", "size", "digest", "erased_at"]


class Erasures(mixins.ListModelMixin, mixins.RetrieveModelMixin, ForAdministrators):
    queryset = orders.with_counts().order_by("pk")
    serializer_class = ErasureSerializer

    @extend_schema(request=ErasureOrderSerializer, responses={202: ErasureSerializer})
    def create(self, request: Request) -> Response:
        given = checked(ErasureOrderSerializer, request)
        if not given.pop("understood"):
            raise ValidationError({"understood": _("An erasure cannot be undone. Send true to go on.")})
        erasure = orders.order_erasure(orders.draft(**given), signed_in(request))
        return Response(self._shown(erasure), status.HTTP_202_ACCEPTED)

    @extend_schema(responses=ErasurePreviewSerializer)
    @action(methods=["post"], detail=False)
    def preview(self, request: Request) -> Response:
        """Show what this order would erase. Nothing changes."""
        erasure = orders.draft(**checked(ErasureSerializer, request))
        return Response(ErasurePreviewSerializer(orders.preview(erasure)).data)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def lift(self, request: Request, pk: str) -> Response:
        """Stop erasing later captures. Nothing comes back."""
        erasure = self.get_object()
        orders.lift(erasure, signed_in(request))
        return Response(self._shown(erasure))

    @lists(ErasedRecordSerializer)
    @action(detail=True)
    def records(self, request: Request, pk: str) -> Response:
        return listed(request, self.get_object().records.order_by("pk"), ErasedRecordSerializer)

    def _shown(self, erasure: Erasure) -> Any:
        return ErasureSerializer(self.get_queryset().get(pk=erasure.pk)).data
