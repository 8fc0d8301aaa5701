"""Producer types, fields, vocabularies and terms. The action functions check that names are unique."""

from typing import Any

import django_filters
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import BucketSlug, Known, KnownCollection, SetUpPart
from collection.api.profiles import ProfileSerializer
from collection.api.references import named_type
from collection.models import Field, ProducerType, Term, Vocabulary
from collection.permissions import Ability, signed_in
from collection.schema import custom_fields, producer_types, vocabularies
from collection.schema.values import Schema
from core.api.filters import IdFilter, filters_for
from core.api.serializers import ItemSerializer, checked


class FieldSerializer(ItemSerializer):
    collection = KnownCollection(source="producer_type.collection")
    producer_type = serializers.CharField(source="producer_type.slug", help_text="Its slug.")
    vocabulary = Known(Vocabulary, required=False, allow_null=True)

    class Meta:
        model = Field
        fields = [
            *("id", "collection", "producer_type", "key", "label", "help_text", "kind", "about", "vocabulary", "most"),
            *("is_facet", "is_column", "position"),
        ]
        read_only_fields = ["key"]
        validators: list[Any] = []

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if named := attrs.get("producer_type"):
            if isinstance(self.instance, Field):
                its = self.instance.producer_type
                named = {"collection": its.collection, "slug": its.slug} | named
            attrs["producer_type"] = named_type(Schema(named["collection"]), named["slug"])
        return attrs


class Fields(SetUpPart):
    queryset = Field.objects.select_related("producer_type__collection")
    serializer_class = FieldSerializer
    collection_path = "producer_type__collection"
    filterset_class = filters_for(Field, "kind", producer_type="producer_type__slug")

    def store(self, field: Field) -> None:
        custom_fields.save_field(field, signed_in(self.request))

    def remove(self, field: Field) -> None:
        custom_fields.delete_field(field, signed_in(self.request))


class ProducerTypeSerializer(ItemSerializer):
    collection = KnownCollection()
    default_profile = ProfileSerializer(required=False, allow_null=True)
    default_bucket = BucketSlug()
    own_fields = FieldSerializer(source="fields", many=True, read_only=True)

    class Meta:
        model = ProducerType
        fields = [
            *("id", "collection", "slug", "name", "personal", "definition", "source", "sampling_statement"),
            *("default_profile", "default_bucket", "position", "own_fields"),
        ]
        read_only_fields = ["slug"]
        validators: list[Any] = []


class ProducerTypes(SetUpPart):
    """A collection's producer types. Deleting one leaves its producers without a type."""

    queryset = ProducerType.objects.select_related("collection", "default_bucket").prefetch_related("fields")
    serializer_class = ProducerTypeSerializer
    filterset_class = filters_for(ProducerType, "slug")

    def store(self, kind: ProducerType) -> None:
        producer_types.save_producer_type(kind, signed_in(self.request))

    def remove(self, kind: ProducerType) -> None:
        producer_types.delete_producer_type(kind, signed_in(self.request))


class VocabularySerializer(ItemSerializer):
    collection = KnownCollection()

    class Meta:
        model = Vocabulary
        fields = ["id", "collection", "name"]
        validators: list[Any] = []


class Vocabularies(SetUpPart):
    queryset = Vocabulary.objects.select_related("collection")
    serializer_class = VocabularySerializer
    filterset_class = filters_for(Vocabulary, "name")

    def store(self, vocabulary: Vocabulary) -> None:
        vocabularies.save_vocabulary(vocabulary)

    def remove(self, vocabulary: Vocabulary) -> None:
        vocabularies.delete_vocabulary(vocabulary)


class TermSerializer(ItemSerializer):
    vocabulary = Known(Vocabulary)
    aliases = serializers.ListField(child=serializers.CharField(), required=False, max_length=1000)

    class Meta:
        model = Term
        fields = ["id", "vocabulary", "label", "aliases"]
        validators: list[Any] = []


class MergeTermSerializer(serializers.Serializer):
    into = Known(Term, "vocabulary__collection")


class Terms(SetUpPart):
    class Filters(django_filters.FilterSet):
        label = django_filters.CharFilter()
        vocabulary = IdFilter("vocabulary_id")

    queryset = Term.objects.all()
    serializer_class = TermSerializer
    collection_path = "vocabulary__collection"
    filterset_class = Filters

    def store(self, term: Term) -> None:
        if not term.pk:
            before = term.vocabulary.terms.count()
            term.pk = vocabularies.add_term(term.vocabulary, term.label).pk
            if term.vocabulary.terms.count() == before:
                raise serializers.ValidationError({"label": _("The vocabulary already has this term.")})
        vocabularies.change_term(term, signed_in(self.request), term.label, term.aliases)

    def remove(self, term: Term) -> None:
        vocabularies.delete_terms([term])

    @extend_schema(request=MergeTermSerializer)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, pk: str) -> Response:
        """Merge this term into another of its vocabulary, which is returned."""
        term = self.object_for(Ability.MANAGE)
        kept = checked(MergeTermSerializer, request)["into"]
        vocabularies.merge_terms([term], kept, signed_in(request))
        return Response(TermSerializer(kept).data)
