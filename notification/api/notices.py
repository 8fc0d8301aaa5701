"""Rounds, and the messages in them."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Count
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import CollectionBound, HomeFilter, KnownCollection
from collection.permissions import Ability, require, signed_in
from core.api.filters import IdFilter
from core.api.serializers import ItemSerializer, checked, ids
from notification.filters import NoticeFilters, OutcomeFilters, RoundFilters
from notification.models import Attempt, LetterKind, Notice, Round
from notification.outgoing import delivery_status, rounds
from notification.outgoing.letters import wording_of
from notification.responses import outcomes


class RoundSerializer(ItemSerializer):
    collection = KnownCollection()
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="Chosen sites, by the reason.")
    left_out_sites = serializers.DictField(
        child=serializers.ListField(child=serializers.IntegerField()), help_text="Their ids, by the reason."
    )
    messages = serializers.SerializerMethodField(help_text="How many are in each state.")

    class Meta:
        model = Round
        fields = [
            *("id", "collection", "name", "kind", "state", "pause_reason", "left_out", "left_out_sites", "messages"),
            *("created_at", "released_at"),
        ]

    def get_messages(self, item: Round) -> dict[str, int]:
        return dict(item.notices.values_list("state").annotate(Count("pk")))


class RoundSummarySerializer(RoundSerializer):
    class Meta(RoundSerializer.Meta):
        fields = [name for name in RoundSerializer.Meta.fields if name not in ("messages", "left_out_sites")]


class NewRoundSerializer(serializers.Serializer):
    collection = KnownCollection()
    kind = serializers.ChoiceField(LetterKind.choices)
    name = serializers.CharField(max_length=200, default="", allow_blank=True)
    sites = ids(900, required=False)
    filters = serializers.DictField(
        child=serializers.CharField(), default=dict, help_text="Any of q, producer_type, tag, priority and outcome."
    )


class Rounds(CollectionBound):
    ability = Ability.CURATE
    queryset = Round.objects.select_related("collection")
    filterset_class = RoundFilters

    def get_serializer_class(self) -> type[RoundSerializer]:
        return RoundSummarySerializer if self.action == "list" else RoundSerializer

    @extend_schema(request=NewRoundSerializer, responses={201: RoundSerializer})
    def create(self, request: Request) -> Response:
        """Draft a round, which sends nothing yet. Preview its messages at `notices/?round=`."""
        given = checked(NewRoundSerializer, request)
        collection = given["collection"]
        require(request.user, Ability.CURATE, collection)
        wanted = {"type" if name == "producer_type" else name: value for name, value in given["filters"].items()}
        filters = OutcomeFilters(wanted, outcomes.with_outcomes(collection), collection)
        # A filter that was ignored would write to everyone.
        if wrong := sorted({*wanted} - {*filters.filters} | {*filters.errors}):
            raise ValidationError({"filters": _("This collection has no such filter or value: %s.") % wrong[0]})
        sites = filters.qs.filter(pk__in=given["sites"]) if "sites" in given else filters.qs
        made = rounds.draft_round(collection, sites, given["kind"], signed_in(request), name=given["name"])
        return Response(self.get_serializer(made).data, status.HTTP_201_CREATED)

    def destroy(self, request: Request, pk: str) -> Response:
        rounds.discard(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def release(self, request: Request, pk: str) -> Response:
        rounds.release(self.get_object(), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def resume(self, request: Request, pk: str) -> Response:
        """Resume a round that was paused because the archive's mail was refused."""
        rounds.resume(self.get_object(), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def stop(self, request: Request, pk: str) -> Response:
        rounds.stop(self.get_object(), signed_in(request))
        return self.retrieve(request)


class AttemptSerializer(serializers.ModelSerializer):
    class Meta:
        model = Attempt
        fields = ["site", "number"]


class NoticeSerializer(ItemSerializer):
    collection = KnownCollection()
    attempts = AttemptSerializer(many=True)

    class Meta:
        model = Notice
        fields = [
            *("id", "collection", "round", "kind", "channel", "address", "name", "state", "attempts", "subject"),
            *("text", "detail", "is_logged", "link_is_closed", "created_at", "sent_at", "delayed_at", "failed_at"),
            "language",
        ]


class NoticeStepSerializer(serializers.Serializer):
    step = serializers.ChoiceField(list(delivery_status.ACTIONS))


class Notices(CollectionBound):
    class Filters(NoticeFilters):
        round = IdFilter("round_id")
        site = HomeFilter("attempts__site_id")

    ability = Ability.CURATE
    queryset = Notice.objects.select_related("collection").prefetch_related("attempts")
    serializer_class = NoticeSerializer
    filterset_class = Filters

    def retrieve(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        """Read a message. If it has not been sent yet, `subject` and `text` are a preview."""
        notice = self.get_object()
        notice.subject, notice.text = wording_of(notice)
        return Response(self.get_serializer(notice).data)

    @extend_schema(request=NoticeStepSerializer)
    @action(methods=["post"], detail=True)
    def settle(self, request: Request, pk: str) -> Response:
        """Send a message again, mark it as arrived or returned, cancel it, or close its link."""
        this = Notice.objects.filter(pk=self.get_object().pk)
        step = checked(NoticeStepSerializer, request)["step"]
        if not delivery_status.ACTIONS[step](this, signed_in(request)):
            raise ValidationError({"step": _("This does not apply to the message in its present state.")})
        return self.retrieve(request)
