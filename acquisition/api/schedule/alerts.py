from django.db.models import Q, QuerySet
from rest_framework import serializers, viewsets

from acquisition.filters import AlertFilters
from acquisition.models import Alert
from collection.permissions import Ability, collections_for
from core.api.serializers import ItemSerializer


class AlertSerializer(ItemSerializer):
    collection = serializers.CharField(
        source="collection.slug", allow_null=True, help_text="Null for the whole archive."
    )

    class Meta:
        model = Alert
        fields = ["id", "kind", "collection", "site", "text", "raised_at", "cleared_at"]


class Alerts(viewsets.ReadOnlyModelViewSet):
    queryset = Alert.objects.select_related("collection").order_by("pk")
    serializer_class = AlertSerializer
    collection_path = "collection"
    filterset_class = AlertFilters

    def get_queryset(self) -> QuerySet[Alert]:
        """Return the caller's alerts. Staff of any collection also see those about the whole archive."""
        allowed = collections_for(self.request.user, Ability.VIEW)
        alerts = super().get_queryset().filter(Q(collection__in=allowed) | Q(collection=None))
        return alerts if allowed.exists() else alerts.none()
