from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import CollectionBound, KnownCollection
from collection.api.references import named_field, named_type
from collection.models import Sample, SampleEntry
from collection.permissions import Ability, require, signed_in
from collection.schema.values import Schema
from collection.sites import samples
from core.api.pagination import listed, lists
from core.api.serializers import ItemSerializer, checked


class SampleSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")

    class Meta:
        model = Sample
        fields = [
            *("id", "collection", "name", "method", "seed", "size"),
            *("frame", "frame_size", "stratified_by", "drawn_at"),
        ]


class SampleDesignSerializer(serializers.Serializer):
    collection = KnownCollection()
    name = serializers.CharField(max_length=200)
    method = serializers.ChoiceField(Sample.Method.choices)
    size = serializers.IntegerField(min_value=1)
    among = serializers.ChoiceField(samples.Among.choices, default=samples.Among.ALL)
    producer_type = serializers.CharField(default=None, allow_null=True)
    stratify_by = serializers.CharField(default=None, allow_null=True, help_text="Such as candidate.office.")
    seed = serializers.IntegerField(min_value=0, max_value=samples.MAX_SEED, required=False)


class SampleEntrySerializer(ItemSerializer):
    class Meta:
        model = SampleEntry
        fields = ["number", "producer", "name", "stratum", "drawn"]


class SampleDecisionSerializer(serializers.Serializer):
    approve_drawn = serializers.BooleanField(default=False)
    reject_undrawn = serializers.BooleanField(default=False)


class SampleOutcomeSerializer(serializers.Serializer):
    approved = serializers.IntegerField()
    rejected = serializers.IntegerField()
    approved_sites = serializers.ListField(child=serializers.IntegerField(), help_text="Their ids.")
    rejected_sites = serializers.ListField(child=serializers.IntegerField(), help_text="Their ids.")


class Samples(CollectionBound):
    queryset = Sample.objects.select_related("collection")
    serializer_class = SampleSerializer

    @extend_schema(request=SampleDesignSerializer)
    def create(self, request: Request) -> Response:
        given = checked(SampleDesignSerializer, request)
        collection = given.pop("collection")
        require(request.user, Ability.CURATE, collection)
        given["producer_type"] = named_type(Schema(collection), given["producer_type"])
        given["stratify_by"] = given["stratify_by"] and named_field(collection, given["stratify_by"], "stratify_by")
        sample = samples.draw_sample(collection, samples.Design(**given), signed_in(request))
        return Response(self.get_serializer(sample).data, status.HTTP_201_CREATED)

    @lists(SampleEntrySerializer)
    @action(detail=True)
    def frame(self, request: Request, pk: str) -> Response:
        """List the frame that the sample was drawn from, and mark the lines that were drawn."""
        return listed(request, self.get_object().entries.order_by("number", "pk"), SampleEntrySerializer)

    @extend_schema(request=SampleDecisionSerializer, responses=SampleOutcomeSerializer)
    @action(methods=["post"], detail=True)
    def decide(self, request: Request, pk: str) -> Response:
        """Decide on the nominations in its frame that still await a decision."""
        sample = self.object_for(Ability.DECIDE)
        given = checked(SampleDecisionSerializer, request)
        reply: dict[str, object] = {}
        with transaction.atomic():
            for key, drawn, is_asked, act in (
                ("approved", True, given["approve_drawn"], samples.approve_drawn),
                ("rejected", False, given["reject_undrawn"], samples.reject_undrawn),
            ):
                waiting = samples.undecided(sample, drawn).order_by("site").values_list("site", flat=True)
                reply[f"{key}_sites"] = list(waiting) if is_asked else []
                reply[key] = act(sample, signed_in(request)) if is_asked else 0
        return Response(reply)
