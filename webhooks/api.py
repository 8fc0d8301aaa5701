from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from collection.api.base import KnownCollection
from core.api.filters import IdFilter, filters_for
from core.api.serializers import ItemSerializer, checked
from preservation.api.stores import ForAdministrators
from webhooks import actions
from webhooks.forms import DeliveryFilters
from webhooks.messages import payload_of
from webhooks.models import MAX_URL, SUBSCRIBABLE, Delivery, Webhook


class NewWebhookSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    url = serializers.CharField(max_length=MAX_URL)
    events = serializers.ListField(child=serializers.ChoiceField(SUBSCRIBABLE), min_length=1, max_length=100)
    collection = KnownCollection(allow_null=True, required=False, help_text="Null for all collections.")


class WebhookChangeSerializer(NewWebhookSerializer):
    is_paused = serializers.BooleanField(help_text="Events wait while it is paused.")


class WebhookSerializer(ItemSerializer):
    events = serializers.ListField(child=serializers.CharField())
    collection = serializers.CharField(source="collection.slug", allow_null=True, help_text="Null for all collections.")

    class Meta:
        model = Webhook
        fields = ["id", "name", "url", "events", "collection", "is_paused", "failures", "failing_since", "problem"]


class WebhookWithSecretSerializer(WebhookSerializer):
    secret = serializers.SerializerMethodField(help_text="It is given only this once.")

    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]

    def get_secret(self, webhook: Webhook) -> str:
        return self.context["secret"]


class WebhookDeliverySerializer(ItemSerializer):
    payload = serializers.SerializerMethodField()

    class Meta:
        model = Delivery
        fields = ["id", "webhook", "message_id", "event", "payload", "state", "tries", "tried_at", "status", "problem"]

    def get_payload(self, delivery: Delivery) -> dict[str, Any]:
        return payload_of(delivery)


class Webhooks(mixins.ListModelMixin, mixins.RetrieveModelMixin, ForAdministrators):
    """Addresses that are sent a signed message for each event."""

    queryset = Webhook.objects.select_related("collection").order_by("pk")
    serializer_class = WebhookSerializer
    collection_path = "collection"
    filterset_class = filters_for(Webhook, "is_paused")

    @extend_schema(request=NewWebhookSerializer, responses={201: WebhookWithSecretSerializer})
    def create(self, request: Request) -> Response:
        webhook, secret = actions.add_webhook(**checked(NewWebhookSerializer, request))
        return Response(WebhookWithSecretSerializer(webhook, context={"secret": secret}).data, status.HTTP_201_CREATED)

    @extend_schema(request=WebhookChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        webhook = self.get_object()
        actions.change_webhook(webhook, **checked(WebhookChangeSerializer, request, partial=True))
        return Response(self.get_serializer(webhook).data)

    def destroy(self, request: Request, pk: str) -> Response:
        actions.delete_webhook(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={202: WebhookDeliverySerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Send a test message. Read its delivery for the result."""
        return Response(WebhookDeliverySerializer(actions.send_test(self.get_object())).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=None, responses=WebhookWithSecretSerializer)
    @action(detail=True, methods=["post"], url_path="renew-secret")
    def renew_secret(self, request: Request, pk: str) -> Response:
        """Make a new secret. The old one signs nothing more."""
        webhook = self.get_object()
        return Response(WebhookWithSecretSerializer(webhook, context={"secret": actions.renew_secret(webhook)}).data)


class WebhookDeliveries(mixins.ListModelMixin, mixins.RetrieveModelMixin, ForAdministrators):
    """Each message of the last 30 days, with the result of its last try."""

    class Filters(DeliveryFilters):
        webhook = IdFilter("webhook_id")

    queryset = Delivery.objects.select_related("webhook").order_by("pk")
    serializer_class = WebhookDeliverySerializer
    filterset_class = Filters

    @extend_schema(request=None, responses={202: WebhookDeliverySerializer})
    @action(detail=True, methods=["post"], url_path="send-again")
    def send_again(self, request: Request, pk: str) -> Response:
        """Send a message again. It keeps its id."""
        delivery = self.get_object()
        actions.send_again(delivery.webhook, Delivery.objects.filter(pk=delivery.pk))
        return Response(self.get_serializer(self.get_object()).data, status.HTTP_202_ACCEPTED)


router = SimpleRouter()
router.register("webhooks", Webhooks)
router.register("webhook-deliveries", WebhookDeliveries, "webhook-delivery")
