"""What every API route shares: the shape of errors, and the limit to the caller's collections."""

from typing import Any

from django.core import exceptions
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.response import Response
from rest_framework.views import exception_handler

from collection.models import Collection, Site
from collection.permissions import Ability, collections_for, require


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    """Always {"detail": "a sentence", "fields": {"name": ["what is wrong with it"]}}."""
    if isinstance(error, exceptions.ValidationError):
        error = serializers.ValidationError(serializers.as_serializer_error(error))
    response = exception_handler(error, context)
    if response is not None and isinstance(error, serializers.ValidationError):
        fields = serializers.as_serializer_error(error)
        general = " ".join(fields.pop("non_field_errors", []))
        response.data = {"detail": general or _("Some values are wrong: see `fields`."), "fields": fields}
    elif response is not None:
        response.data = {"detail": response.data["detail"], "fields": {}}
    return response


class CollectionBound(viewsets.ReadOnlyModelViewSet):
    """Lists and shows only what belongs to a collection in which the caller has `ability`."""

    ability = Ability.VIEW
    collection_path = "collection"  # from the model to its collection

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

    def get_queryset(self) -> QuerySet[Site]:
        return Site.objects.filter(collection__in=collections_for(self.context["request"].user, Ability.VIEW))
