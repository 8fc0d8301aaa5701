"""Base classes that limit API routes and their input to the caller's collections."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import Model, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets

from collection.models import Collection, Site
from collection.permissions import Ability, collections_for, require
from core.api.serializers import Id
from crawler.urls import MAX_SEED_LENGTH


def curated_by_caller(field: serializers.Field) -> set[int]:
    """Return the ids of the collections whose private details the caller may read. One query for a whole reply."""
    context: Any = field.context
    if "curated" not in context:
        user = context["request"].user if "request" in context else AnonymousUser()
        context["curated"] = set(collections_for(user, Ability.CURATE).values_list("pk", flat=True))
    return context["curated"]


class UrlQuery(serializers.Serializer):
    url = serializers.CharField(max_length=MAX_SEED_LENGTH)


class CollectionBound(viewsets.ReadOnlyModelViewSet):
    """Lists and shows only what belongs to a collection in which the caller has `ability`."""

    ability = Ability.VIEW
    collection_path = "collection"  # from the model to its collection
    ranking: tuple[str, ...] = ()  # the order for `sort=rank`, if it has one

    def get_queryset(self) -> QuerySet:
        allowed = collections_for(self.request.user, self.ability)
        return super().get_queryset().filter(**{f"{self.collection_path}__in": allowed}).order_by("pk")

    def object_for(self, ability: Ability) -> Any:
        """The object that the route names, if the caller may do this to it."""
        item: Model = self.get_object()
        collection = Collection.objects.get(pk__in=self.get_queryset().filter(pk=item.pk).values(self.collection_path))
        require(self.request.user, ability, collection)
        return item


@extend_schema_field(str)
class KnownCollection(serializers.SlugRelatedField):
    """A collection, by its short name, among those that the caller knows of."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(slug_field="slug", **kwargs)

    def get_queryset(self) -> QuerySet[Collection]:
        return collections_for(self.context["request"].user, Ability.KNOW)


@extend_schema_field(int)
class VisibleSite(serializers.PrimaryKeyRelatedField):
    """A site, by its id, among those that the caller may see."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(pk_field=Id(), **kwargs)

    def get_queryset(self) -> QuerySet[Site]:
        return Site.objects.filter(collection__in=collections_for(self.context["request"].user, Ability.VIEW))
