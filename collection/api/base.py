"""Base classes that limit API routes and their input to the caller's collections."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import mixins, serializers, viewsets
from rest_framework.serializers import BaseSerializer

from collection.api.references import own_bucket
from collection.models import Collection, Site
from collection.permissions import Ability, collections_for, require
from collection.sites.listings import homes_of
from core.api.filters import IdFilter
from core.api.serializers import Id
from core.db import ordering
from crawler.urls import MAX_SEED_LENGTH


def curated_by_caller(field: serializers.Field) -> set[int]:
    """Return the ids of the collections whose private details the caller may read. One query for a whole reply."""
    context: Any = field.context
    if "curated" not in context:
        user = context["request"].user if "request" in context else AnonymousUser()
        context["curated"] = set(collections_for(user, Ability.CURATE).values_list("pk", flat=True))
    return context["curated"]


class HomeFilter(IdFilter):
    """Filters by a site's id. A listing's stands for its home's, where the captures and the record are."""

    def filter(self, queryset: QuerySet, value: int | None) -> QuerySet:
        return super().filter(queryset, value and homes_of([value]).get(value, value))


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
        """Return the object that the route names, if the caller has this ability in its collection."""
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


class Known(serializers.PrimaryKeyRelatedField):
    """An item by its id, among those in the collections that the caller knows of. `path` leads to its collection."""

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
    # A part of a collection's set-up: everyone in the collection may read it, and its curators change it.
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
        collection = self._managed(item)
        owner = self._owner_name()
        given = dict(serializer.validated_data)
        if given.pop(owner, getattr(item, owner)) != getattr(item, owner):
            raise serializers.ValidationError({owner: _("This cannot be changed.")})
        if "default_bucket" in given:
            given["default_bucket"] = own_bucket(collection, given["default_bucket"], "default_bucket")
        position = given.pop("position", None)
        for name, value in given.items():
            setattr(item, name, value)
        self.store(item)
        if position is not None:
            ordering.move(item, type(item).objects.filter(**{owner: getattr(item, owner)}), position)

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
