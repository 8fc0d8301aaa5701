from typing import Any

from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import BaseSerializer

from collection.api.conventions import CollectionBound
from collection.lifecycle import create_collection
from collection.models import Collection
from collection.permissions import Ability, require_administrator
from collection.setups import TEMPLATES


class CollectionSerializer(serializers.ModelSerializer):
    template = serializers.ChoiceField(list(TEMPLATES), default="blank", write_only=True)
    producer_types: Any = serializers.SlugRelatedField("slug", many=True, read_only=True)

    class Meta:
        model = Collection
        fields = ["slug", "title", "description", "policy", "template", "producer_types", "launched_at", "updated_at"]
        extra_kwargs = {"title": {"required": False}}


class Collections(mixins.CreateModelMixin, CollectionBound):
    queryset = Collection.objects.prefetch_related("producer_types")
    serializer_class = CollectionSerializer
    ability, collection_path, lookup_field = Ability.KNOW, "pk", "slug"
    filterset_fields = ["policy"]

    def create(self, request: Request, *args: object, **kwargs: object) -> Response:
        require_administrator(request.user)
        return super().create(request)

    def perform_create(self, serializer: BaseSerializer) -> None:
        serializer.instance = create_collection(**serializer.validated_data)


router = SimpleRouter()
router.register("collections", Collections)
