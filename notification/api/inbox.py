from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from access.models import Answer
from collection.api.base import VisibleSite
from collection.permissions import Ability, require, signed_in
from core.api.serializers import ItemSerializer, checked
from notification.filters import InboxFilters
from notification.incoming import inbox
from notification.models import Incoming
from notification.responses.answers import MAX_COMMENT


class IncomingSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug", allow_null=True, help_text="Null if it is unmatched.")

    class Meta:
        model = Incoming
        fields = [
            *("id", "kind", "state", "collection", "notice", "sites", "sender", "sender_name", "subject", "text"),
            *("attachments", "url", "is_for_whole_site", "received_at", "outcome", "closed_at"),
        ]


class AnswerSerializer(serializers.Serializer):
    answer = serializers.ChoiceField(Answer.choices)
    embargo_until = serializers.DateField(
        default=None, allow_null=True, help_text="Without it, any embargo of the owner's stays as it is."
    )
    lift_embargo = serializers.BooleanField(default=False, help_text="True ends the owner's embargo.")
    comment = serializers.CharField(max_length=MAX_COMMENT, default="", allow_blank=True)


class ReplyDecisionSerializer(AnswerSerializer):
    sites = serializers.ListField(
        child=VisibleSite(), max_length=900, default=list, help_text="Default: all the sites that it is filed under."
    )


class ClosingSerializer(serializers.Serializer):
    outcome = serializers.CharField(max_length=500, default="", allow_blank=True)


class Inbox(viewsets.ReadOnlyModelViewSet):
    queryset = Incoming.objects.none()
    serializer_class = IncomingSerializer
    collection_path = "collection"
    filterset_class = InboxFilters

    def get_queryset(self) -> QuerySet[Incoming]:
        return inbox.visible_to(self.request.user).select_related("collection").prefetch_related("sites").order_by("pk")

    @extend_schema(request=ReplyDecisionSerializer)
    @action(methods=["post"], detail=True)
    @transaction.atomic
    def decide(self, request: Request, pk: str) -> Response:
        """Record the owner's answer. Naming `sites` files the message under them."""
        item = self.get_object()
        given = checked(ReplyDecisionSerializer, request)
        actor = signed_in(request)
        sites = given.pop("sites") or list(item.sites.all())
        for site in set(sites) - set(item.sites.all()):
            require(actor, Ability.CURATE, site.collection)
            inbox.file_under(item, site, actor)
        inbox.record_decision(item, [site.pk for site in sites], actor=actor, **given)
        return self.retrieve(request)

    @extend_schema(request=ClosingSerializer)
    @action(methods=["post"], detail=True)
    def close(self, request: Request, pk: str) -> Response:
        """Close a message with no decision. Under opt-out, a site that waited only for this reply can then open."""
        this = Incoming.objects.filter(pk=self.get_object().pk)
        inbox.close(this, checked(ClosingSerializer, request)["outcome"], signed_in(request))
        return self.retrieve(request)
