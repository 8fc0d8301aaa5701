"""What API routes share: reading input, the time of an item's change, and the limit to the caller's collections."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import Model, QuerySet
from django.db.models.functions import Coalesce, Greatest
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.request import Request

from collection.api.parameters import refuse_others
from collection.api.references import Id
from collection.models import Collection, Site
from collection.models.tracked import Tracked
from collection.permissions import Ability, collections_for, require
from crawler.urls import MAX_SEED_LENGTH


def checked(serializer: type[serializers.Serializer], request: Request, *, partial: bool = False) -> dict[str, Any]:
    """The request's body."""
    (given := serializer(data=request.data, context={"request": request}, partial=partial)).is_valid(
        raise_exception=True
    )
    return dict(given.validated_data)


def asked(serializer: type[serializers.Serializer], request: Request, also: Iterable[str] = ()) -> dict[str, Any]:
    """The request's query string, which may hold no other parameters but `also`."""
    given = serializer(data=request.query_params, context={"request": request})
    refuse_others(request, [*given.fields, *also])
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def curated_by_caller(field: serializers.Field) -> set[int]:
    """Return the ids of the collections whose private details the caller may read. One query for a whole reply."""
    context: Any = field.context
    if "curated" not in context:
        user = context["request"].user if "request" in context else AnonymousUser()
        context["curated"] = set(collections_for(user, Ability.CURATE).values_list("pk", flat=True))
    return context["curated"]


class UrlQuery(serializers.Serializer):
    url = serializers.CharField(max_length=MAX_SEED_LENGTH)


class Seconds(serializers.FloatField):
    """A duration, which may be unknown."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(read_only=True, allow_null=True, **kwargs)

    def to_representation(self, value: Any) -> Any:
        return value.total_seconds()


class ItemSerializer(serializers.ModelSerializer):
    """An item of a list, which ends with `changed_at`."""

    def get_field_names(self, declared_fields: Any, info: Any) -> list[str]:
        return [*self.Meta.fields, "changed_at"]

    def to_representation(self, instance: Any) -> dict[str, Any]:
        if self.parent is None and isinstance(instance, Tracked):  # it may just have been written, and stamped
            # Not `refresh_from_db`, which drops what was fetched with a row whose key is another row.
            stamps = type(instance)._base_manager.filter(pk=instance.pk).values_list("changed_at", flat=True)
            instance.changed_at = stamps.first() or instance.changed_at
        item = super().to_representation(instance)
        # A database gives related rows in any order, and an unchanged item must not look changed.
        for name, field in self.fields.items():
            if isinstance(getattr(field, "child_relation", None), serializers.PrimaryKeyRelatedField):
                item[name].sort()
        return item


def last_change(*others: Any) -> Greatest:
    """For an annotation: the latest of a row's own `changed_at` and other times, which may be null."""
    return Greatest("changed_at", *(Coalesce(other, "changed_at") for other in others))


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
