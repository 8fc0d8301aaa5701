from typing import Any

import django_filters
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from collection import nominations
from collection.api.conventions import CollectionBound, KnownCollection
from collection.filters import NominationFilters
from collection.models import Nomination
from collection.permissions import Ability, collections_for, require, signed_in
from collection.proposals import MAX_NAME, Proposal
from collection.seeds import clean_seed
from collection.values import Schema


class NominationSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="site.collection.slug")
    url = serializers.CharField(source="site.url")

    class Meta:
        model = Nomination
        fields = ["id", "collection", "site", "url", "reason", "state", "answer", "created_at", "decided_at"]


class ProposalSerializer(serializers.Serializer):
    collection = KnownCollection()
    url = serializers.CharField()
    name = serializers.CharField(max_length=MAX_NAME, default="", allow_blank=True)
    producer_type = serializers.CharField(default="", allow_blank=True)
    values = serializers.DictField(child=serializers.CharField(), default=dict, help_text="By the field's key.")
    reason = serializers.CharField(max_length=5000, default="", allow_blank=True)

    def validate_url(self, text: str) -> str:
        return clean_seed(text)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        schema = Schema(attrs["collection"])
        kind = schema.producer_type(attrs["producer_type"]) if attrs["producer_type"] else None
        proposal = Proposal(attrs["url"], attrs["name"], kind, reason=attrs["reason"])
        for name, text in attrs["values"].items():
            if not kind or not (field := schema.field(kind, name)):
                raise ValidationError({"values": _("The producer type has no field “%s”.") % name})
            proposal.values[field] = schema.read(field, text)
        return {"collection": attrs["collection"], "proposal": proposal}


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=5000)


class Nominations(CollectionBound):
    class Filters(NominationFilters):
        collection = django_filters.CharFilter("site__collection__slug")

    queryset = Nomination.objects.select_related("site__collection")
    serializer_class = NominationSerializer
    filterset_class = Filters
    ability, collection_path = Ability.KNOW, "site__collection"

    def get_queryset(self) -> QuerySet[Nomination]:
        """A partner sees only its own."""
        staff = Q(site__collection__in=collections_for(self.request.user, Ability.VIEW))
        return super().get_queryset().filter(staff | Q(nominator=self.request.user.pk))

    @extend_schema(request=ProposalSerializer, responses={201: NominationSerializer})
    def create(self, request: Request) -> Response:
        """Nominate one site."""
        given = ProposalSerializer(data=request.data, context={"request": request})
        given.is_valid(raise_exception=True)
        collection, proposal = given.validated_data["collection"], given.validated_data["proposal"]
        require(request.user, Ability.NOMINATE, collection)
        nomination = nominations.nominate(collection, proposal, signed_in(request))
        return Response(self.get_serializer(nomination).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def approve(self, request: Request, pk: str) -> Response:
        nomination = self.object_for(Ability.DECIDE)
        nominations.approve(Nomination.objects.filter(pk=nomination.pk), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=ReasonSerializer)
    @action(methods=["post"], detail=True)
    def reject(self, request: Request, pk: str) -> Response:
        chosen = Nomination.objects.filter(pk=self.object_for(Ability.DECIDE).pk)
        (given := ReasonSerializer(data=request.data)).is_valid(raise_exception=True)
        nominations.reject(chosen, signed_in(request), given.validated_data["reason"])
        return self.retrieve(request)


router = SimpleRouter()
router.register("nominations", Nominations)
