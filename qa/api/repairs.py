"""Repairs made by browsing, and the requests that sites remember from them."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.models import RememberedRequest, Repair, RepairItem
from acquisition.repairs import memory, switch
from collection.api.base import CollectionBound
from collection.permissions import Ability, signed_in
from core.api.filters import id_filters
from core.api.pagination import listed, lists
from core.api.serializers import ItemSerializer


class RepairSerializer(ItemSerializer):
    id = serializers.IntegerField(source="pk", help_text="That of its patch.")
    capture = serializers.IntegerField(source="patch.capture_id")
    state = serializers.CharField(source="patch.state", help_text="waiting, running, indexing, finished or failed")
    requested_at = serializers.DateTimeField(source="patch.requested_at")
    message = serializers.CharField(source="patch.message", allow_blank=True)

    class Meta:
        model = Repair
        fields = ["id", "capture", "state", "requested_at", "added_count", "refused_count", "message"]


class RepairItemSerializer(ItemSerializer):
    state = serializers.CharField(help_text="waiting, fetching, added, failed or refused")
    reason = serializers.CharField(allow_blank=True, help_text="Why it was not added.")

    class Meta:
        model = RepairItem
        fields = ["url", "method", "page", "is_asked", "state", "reason", "at"]


class RememberedRequestSerializer(ItemSerializer):
    class Meta:
        model = RememberedRequest
        fields = ["id", "site", "url", "method", "page", "obtained_at", "failures"]


class Repairs(CollectionBound):
    """Repairs made by browsing. Repair is switched on from a capture's review screen, and not through the API."""

    queryset = Repair.objects.select_related("patch")
    serializer_class = RepairSerializer
    filterset_class = id_filters(capture="patch__capture_id", site="patch__capture__site_id")
    collection_path = "patch__capture__site__collection"

    @lists(RepairItemSerializer)
    @action(detail=True)
    def requests(self, request: Request, pk: str) -> Response:
        """List what was added or refused, and why."""
        items = self.get_object().items.defer("body")
        return listed(request, items.order_by("pk"), RepairItemSerializer)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def off(self, request: Request, pk: str) -> Response:
        """Switch Repair off. What it has fetched then joins the capture."""
        switch.switch_off_by(self.object_for(Ability.REVIEW), signed_in(request))
        return Response(self.get_serializer(self.get_object()).data)


class RememberedRequests(CollectionBound):
    """Requests from repairs, which their sites' later captures make unasked. Delete one to have it forgotten."""

    queryset = RememberedRequest.objects.defer("body")
    serializer_class = RememberedRequestSerializer
    filterset_class = id_filters(site="site_id")
    collection_path = "site__collection"

    def destroy(self, request: Request, pk: str) -> Response:
        row = self.object_for(Ability.REVIEW)
        memory.forget(row.site_id, RememberedRequest.objects.filter(pk=row.pk), signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
