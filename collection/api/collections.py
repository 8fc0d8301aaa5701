from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from collection import lifecycle
from collection.api.base import BucketSlug, CollectionBound, KnownCollection, SetUpPart
from collection.api.profiles import ProfileSerializer
from collection.api.references import own_bucket
from collection.information import save_page
from collection.models import Collection, InformationPage
from collection.permissions import Ability, require, require_administrator, signed_in
from collection.setups import TEMPLATES
from core.api.filters import filters_for
from core.api.serializers import ItemSerializer

_AT_CREATION = ["slug", "policy", "template", "copy_of", "with_people"]


class CollectionSerializer(ItemSerializer):
    default_profile = ProfileSerializer(required=False, allow_null=True)
    default_bucket = BucketSlug()
    producer_types: Any = serializers.SlugRelatedField("slug", many=True, read_only=True)

    class Meta:
        model = Collection
        fields = [
            *("slug", "policy", "title", "description", "selection_policy", "sampling_statement", "starts_on"),
            *("ends_on", "time_zone", "byte_budget", "default_profile", "default_bucket", "producer_types"),
            *("closed_at", "launched_at"),
        ]
        read_only_fields = ["slug", "policy"]


class NewCollectionSerializer(CollectionSerializer):
    template = serializers.ChoiceField(list(TEMPLATES), required=False, write_only=True)
    copy_of = KnownCollection(required=False, write_only=True, help_text="A collection whose set-up to copy.")
    with_people = serializers.BooleanField(required=False, write_only=True, help_text="Copy its roles too.")

    class Meta:
        model = Collection
        fields = [*_AT_CREATION, *CollectionSerializer.Meta.fields[2:]]
        extra_kwargs = {"title": {"required": False}}


class Collections(mixins.CreateModelMixin, mixins.UpdateModelMixin, CollectionBound):
    queryset = Collection.objects.select_related("default_bucket").prefetch_related("producer_types")
    ability = Ability.KNOW
    collection_path = "pk"
    lookup_field = "slug"
    filterset_class = filters_for(Collection, "policy")
    http_method_names = ["get", "head", "options", "post", "patch"]

    def get_serializer_class(self) -> type[BaseSerializer]:
        return NewCollectionSerializer if self.action == "create" else CollectionSerializer

    def create(self, request: Request, *args: object, **kwargs: object) -> Response:
        require_administrator(request.user)
        return super().create(request)

    @transaction.atomic
    def perform_create(self, serializer: BaseSerializer) -> None:
        given = serializer.validated_data
        serializer.instance = lifecycle.create_collection(**{k: given.pop(k) for k in _AT_CREATION if k in given})
        self.perform_update(serializer)

    def perform_update(self, serializer: BaseSerializer) -> None:
        collection: Any = serializer.instance
        require(self.request.user, Ability.MANAGE, collection)
        changes = dict(serializer.validated_data)
        if "default_bucket" in changes:
            changes["default_bucket"] = own_bucket(collection, changes["default_bucket"], "default_bucket")
        lifecycle.update_collection(collection, signed_in(self.request), **changes)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def close(self, request: Request, slug: str) -> Response:
        """Close the collection. It takes no new sites and starts no captures until it is reopened."""
        lifecycle.close(self.object_for(Ability.MANAGE), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def reopen(self, request: Request, slug: str) -> Response:
        lifecycle.reopen(self.object_for(Ability.MANAGE), signed_in(request))
        return self.retrieve(request)


class InformationPageSerializer(ItemSerializer):
    collection = KnownCollection()

    class Meta:
        model = InformationPage
        fields = ["id", "collection", "slug", "title", "text", "is_public", "position"]
        validators: list[Any] = []


class InformationPages(SetUpPart):
    queryset = InformationPage.objects.select_related("collection")
    serializer_class = InformationPageSerializer
    ability = Ability.VIEW  # drafts are for staff
    filterset_class = filters_for(InformationPage, "is_public")

    def store(self, page: InformationPage) -> None:
        save_page(page)
