"""What serializers share: reading a request's input, ids, and the time of an item's change."""

from collections.abc import Iterable
from typing import Any

from django.db.models.functions import Coalesce, Greatest
from rest_framework import serializers
from rest_framework.request import Request

from core.api.errors import refuse_others
from core.db.tracked import Tracked
from core.web.ids import MAX_ID


class Id(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(min_value=1, max_value=MAX_ID, **kwargs)


def ids(max_length: int, **kwargs: Any) -> serializers.ListField:
    return serializers.ListField(child=Id(), max_length=max_length, **kwargs)


def checked(serializer: type[serializers.Serializer], request: Request, *, partial: bool = False) -> dict[str, Any]:
    """Return the request's validated body."""
    given = serializer(data=request.data, context={"request": request}, partial=partial)
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


def asked(serializer: type[serializers.Serializer], request: Request, also: Iterable[str] = ()) -> dict[str, Any]:
    """Return the request's validated query string. Reject any parameter that is not a field or in `also`."""
    given = serializer(data=request.query_params, context={"request": request})
    refuse_others(request, [*given.fields, *also])
    given.is_valid(raise_exception=True)
    return dict(given.validated_data)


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
    """Return an annotation for the latest of a row's `changed_at` and other times, which may be null."""
    return Greatest("changed_at", *(Coalesce(other, "changed_at") for other in others))
