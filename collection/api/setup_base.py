"""API routes for the parts of a collection's set-up: everyone in it may read them, and its curators change them."""

from typing import Any

from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _
from rest_framework import mixins, serializers
from rest_framework.serializers import BaseSerializer

from collection.api.base import CollectionBound
from collection.api.references import own_bucket
from collection.models import Collection
from collection.permissions import Ability, collections_for, require
from core.api.serializers import Id
from core.db import ordering


class Known(serializers.PrimaryKeyRelatedField):
    """By its id, among those in the collections that the caller knows of. `path` leads to its collection."""

    def __init__(self, model: type[Model], path: str = "collection", **kwargs: Any) -> None:
        self.model, self.path = model, path
        super().__init__(pk_field=Id(), **kwargs)

    def get_queryset(self) -> QuerySet:
        known = collections_for(self.context["request"].user, Ability.KNOW)
        return self.model._default_manager.filter(**{f"{self.path}__in": known})


class BucketSlug(serializers.SlugField):
    """A bucket's short name. `own_bucket` finds it once the collection is known."""

    def __init__(self) -> None:
        super().__init__(required=False, allow_null=True)

    def to_representation(self, bucket: Any) -> str:
        return bucket.slug


class SetUpPart(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, CollectionBound):
    ability = Ability.KNOW
    http_method_names = ["get", "head", "options", "post", "patch", "delete"]

    def store(self, item: Any) -> None:
        raise NotImplementedError

    def remove(self, item: Any) -> None:
        item.delete()

    def perform_create(self, serializer: BaseSerializer) -> None:
        owner = self._owner_name()
        serializer.instance = self.get_queryset().model(**{owner: serializer.validated_data[owner]})
        self.perform_update(serializer)

    @transaction.atomic
    def perform_update(self, serializer: BaseSerializer) -> None:
        item: Any = serializer.instance
        given, owner, collection = dict(serializer.validated_data), self._owner_name(), self._managed(item)
        if given.pop(owner, getattr(item, owner)) != getattr(item, owner):
            raise serializers.ValidationError({owner: _("This cannot be changed.")})
        if "default_bucket" in given:
            given["default_bucket"] = own_bucket(collection, given["default_bucket"], "default_bucket")
        place = given.pop("position", None)
        for name, value in given.items():
            setattr(item, name, value)
        self.store(item)
        if place is not None:
            ordering.move(item, type(item).objects.filter(**{owner: getattr(item, owner)}), place)

    def perform_destroy(self, item: Any) -> None:
        self._managed(item)
        self.remove(item)

    def _owner_name(self) -> str:
        return self.collection_path.partition("__")[0]

    def _managed(self, item: Any) -> Collection:
        for name in self.collection_path.split("__"):
            item = getattr(item, name)
        require(self.request.user, Ability.MANAGE, item)
        return item
