from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api import details
from collection.api.base import CollectionBound, KnownCollection
from collection.api.references import named_type, read_values
from collection.api.sites import MergerSerializer
from collection.filters import ProducerFilters
from collection.models import Contact, Producer
from collection.models.producers import MAX_NAME
from collection.permissions import Ability, require, signed_in
from collection.schema.values import Schema
from collection.sites import contacts, producers
from collection.sites.merge import merge_producers
from core.api.filters import id_filters
from core.api.serializers import ItemSerializer, checked
from core.web.ids import MAX_ID


class ProducerSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    producer_type = serializers.CharField(source="type.slug", allow_null=True)
    former_names = details.FormerNameSerializer(many=True)
    values = serializers.SerializerMethodField()

    class Meta:
        model = Producer
        fields = ["id", "collection", "name", "former_names", "producer_type", "values", "sites", "merged_into"]

    def get_values(self, producer: Producer) -> dict[str, list[str]]:
        return details.values_by_key(producer)


class OneProducerSerializer(ProducerSerializer):
    version = serializers.SerializerMethodField(help_text="Send it back with a change.")

    class Meta(ProducerSerializer.Meta):
        fields = [*ProducerSerializer.Meta.fields, "version"]

    def get_version(self, producer: Producer) -> str:
        return details.version_of(producer)


class NewProducerSerializer(serializers.Serializer):
    collection = KnownCollection()
    name = serializers.CharField(max_length=MAX_NAME)
    producer_type = serializers.CharField(default=None, allow_null=True)
    values = serializers.DictField(child=serializers.CharField(), default=dict, help_text="By the field's key.")


class ProducerMergeSerializer(serializers.Serializer):
    into = serializers.IntegerField(min_value=1, max_value=MAX_ID, help_text="The producer to keep.")


class MergedProducerSerializer(OneProducerSerializer):
    merger = MergerSerializer()

    class Meta(OneProducerSerializer.Meta):
        fields = [*OneProducerSerializer.Meta.fields, "merger"]


class ProducerContactSerializer(ItemSerializer):
    class Meta:
        model = Contact
        fields = ["id", "producer", "kind", "address", "name", "source", "works", "trouble"]
        read_only_fields = ["producer"]


class Producers(CollectionBound):
    queryset = Producer.objects.prefetch_related(
        "collection", "type", "former_names", "sites", "field_values__field", "field_values__term"
    )
    filterset_class = ProducerFilters

    def get_queryset(self) -> QuerySet[Producer]:
        return producers.universe(super().get_queryset()) if self.action == "list" else super().get_queryset()

    def get_serializer_class(self) -> type[ProducerSerializer]:
        return ProducerSerializer if self.action == "list" else OneProducerSerializer

    @extend_schema(request=NewProducerSerializer)
    def create(self, request: Request) -> Response:
        """List a producer whose site has not been found yet."""
        given = checked(NewProducerSerializer, request)
        collection = given["collection"]
        require(request.user, Ability.CURATE, collection)
        schema = Schema(collection)
        kind = named_type(schema, given["producer_type"])
        values = read_values(schema, kind, given["values"], of_site=False)
        producer = producers.add_producer(collection, given["name"], kind, values)
        return Response(self.get_serializer(producer).data, status.HTTP_201_CREATED)

    @extend_schema(request=details.ProducerChangesSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change what is given. `sites_opened` lists what a launched producer type made public."""
        producer = self.object_for(Ability.CURATE)
        opened = details.apply_changes(request, producer, checked(details.ProducerChangesSerializer, request))
        return Response({**self.retrieve(request).data, "sites_opened": opened})

    def destroy(self, request: Request, pk: str) -> Response:
        if not producers.remove_producers(Producer.objects.filter(pk=self.object_for(Ability.CURATE).pk)):
            raise ValidationError(_("A producer that has had a site cannot be removed."))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=ProducerMergeSerializer, responses=MergedProducerSerializer)
    @action(methods=["post"], detail=True)
    def merge(self, request: Request, pk: str) -> Response:
        """Give its sites, contacts, names and values to another producer. This cannot be undone."""
        producer = self.object_for(Ability.CURATE)
        kept = producer.collection.producers.filter(pk=checked(ProducerMergeSerializer, request)["into"]).first()
        if not kept:
            raise ValidationError({"into": _("This collection has no such producer.")})
        merger = merge_producers(producer, kept, signed_in(request))
        return Response({**self.retrieve(request).data, "merger": MergerSerializer(merger).data})

    @extend_schema(request=ProducerContactSerializer, responses={201: ProducerContactSerializer})
    @action(methods=["post"], detail=True)
    def contacts(self, request: Request, pk: str) -> Response:
        producer = self.object_for(Ability.CURATE)
        contact = Contact(producer=producer, **checked(ProducerContactSerializer, request))
        contacts.save_contact(contact, signed_in(request))
        return Response(ProducerContactSerializer(contact).data, status.HTTP_201_CREATED)


class Contacts(CollectionBound):
    queryset = Contact.objects.all()
    serializer_class = ProducerContactSerializer
    filterset_class = id_filters(producer="producer")
    ability = Ability.CURATE
    collection_path = "producer__collection"

    def partial_update(self, request: Request, pk: str) -> Response:
        contact = self.get_object()
        given = self.get_serializer(contact, request.data, partial=True)
        given.is_valid(raise_exception=True)
        for name, value in given.validated_data.items():
            setattr(contact, name, value)
        contacts.save_contact(contact, signed_in(request))
        return self.retrieve(request)

    def destroy(self, request: Request, pk: str) -> Response:
        contacts.remove_contact(self.get_object(), signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
