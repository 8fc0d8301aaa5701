"""Every list's filters: those that all lists have, and the staff pages' own, as the API spells them."""

import re
from datetime import UTC
from functools import cache
from typing import Any

import django_filters
from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.utils.translation import gettext_lazy as _
from django_filters.fields import IsoDateTimeField
from rest_framework.filters import BaseFilterBackend
from rest_framework.request import Request

from core.api.errors import PAGING, refuse_others
from core.web.ids import MAX_ID

_API_NAMES = {"type": "producer_type", "hold": "held_back_by", "kept": "is_kept"}  # as the items name them
_SWITCHES = (("yes", "no"), ("True", "False"))
_DESCRIPTIONS = {
    "changed_since": "Only items whose `changed_at` is this time or later.",
    "collection": "A collection's slug.",
    "producer_type": "A producer type's slug.",
    "bucket": "A bucket's slug.",
    "sort": "`rank` puts the most important first. Ranks change, so a walk in that order may miss or repeat items.",
}
_TYPES: dict[type, dict[str, Any]] = {
    forms.NullBooleanField: {"type": "boolean"},
    forms.DateTimeField: {"type": "string", "format": "date-time"},
    forms.DateField: {"type": "string", "format": "date"},
    forms.IntegerField: {"type": "integer"},
}


class IdFilter(django_filters.Filter):
    field_class = forms.IntegerField

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **({"label": "Its id", "min_value": 1, "max_value": MAX_ID} | kwargs))


class _TimeField(IsoDateTimeField):
    default_error_messages = {"invalid": _("Give a time in ISO 8601, such as 2026-11-03T18:00:00Z.")}

    def to_python(self, value: Any) -> Any:
        """Parse a time. The plus sign of its offset arrives as a space, unless the caller escaped it."""
        time = super().to_python(value and re.sub(r"(:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$", r"\1+\2", value))
        if time and not 1 < time.year < 9999:  # in another zone it would lie outside the calendar
            raise ValidationError(self.error_messages["invalid"])
        return time and time.astimezone(UTC)  # PostgreSQL refuses an offset of 16 hours or more


class SinceFilter(django_filters.Filter):
    field_class = _TimeField

    def __init__(self, field_name: str, **kwargs: Any) -> None:
        super().__init__(field_name, "gte", **kwargs)


class _SwitchField(forms.NullBooleanField):
    widget = forms.TextInput

    def __init__(self, *, meanings: tuple[Any, Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.meanings = dict(zip(("true", "false"), meanings, strict=True))

    def to_python(self, value: Any) -> Any:
        if value and value.lower() not in self.meanings:
            raise ValidationError(_("Give true or false."))
        return self.meanings[value.lower()] if value else None


class _Switch(django_filters.Filter):
    field_class = _SwitchField


class _Ranked(django_filters.ChoiceFilter):
    def __init__(self, ranking: tuple[str, ...]) -> None:
        super().__init__(choices=[("id", "id"), ("rank", "rank")])
        self.ranking = ranking

    def filter(self, rows: QuerySet, value: str) -> QuerySet:
        return rows.order_by(*self.ranking) if value == "rank" else rows


def filters_for(model: type[Model], *own: str, **paths: str) -> type[django_filters.FilterSet]:
    """Return filters for exact matches on the model's `own` fields, and on those that `paths` lead to."""
    meta = type("Meta", (), {"model": model, "fields": list(own)})
    declared = {name: django_filters.CharFilter(path) for name, path in paths.items()}
    return type(f"{model.__name__}Filters", (django_filters.FilterSet,), declared | {"Meta": meta})


def id_filters(**paths: str) -> type[django_filters.FilterSet]:
    return type("IdFilters", (django_filters.FilterSet,), {name: IdFilter(path) for name, path in paths.items()})


@cache
def filters_of(
    serializer: type,
    own: type[django_filters.FilterSet] | None = None,
    collection_path: str | None = None,
    ranking: tuple[str, ...] = (),
) -> type[django_filters.FilterSet]:
    """Return a list's API filters. `changed_since` reads the field that the serializer shows as `changed_at`."""
    own = own or django_filters.FilterSet
    filters = {_API_NAMES.get(name, name): _as_switch(each) or each for name, each in own.base_filters.items()}
    if shown := serializer().fields.get("changed_at"):
        filters["changed_since"] = SinceFilter(shown.source_attrs[-1])
    if collection_path not in (None, "pk"):
        filters.setdefault("collection", django_filters.CharFilter(f"{collection_path}__slug"))
    if ranking:
        filters["sort"] = _Ranked(ranking)
    made: Any = type(own.__name__, (own,), {})
    made.base_filters = filters
    return made


def _as_switch(asked: django_filters.Filter) -> _Switch | None:
    """Return a true/false filter in place of any of the ways in which pages ask yes or no, or else None."""
    choices = tuple(value for value, _label in asked.extra.get("choices", ()) if value)
    is_boolean = isinstance(asked, django_filters.BooleanFilter) or set(choices) == {"true", "false"}
    if not is_boolean and choices not in _SWITCHES:
        return None
    meanings = (True, False) if is_boolean else choices
    return _Switch(asked.field_name, asked.lookup_expr, method=asked.method, meanings=meanings)


def narrowed(rows: QuerySet, filters: type[django_filters.FilterSet], request: Request) -> QuerySet:
    refuse_others(request, [*filters.base_filters, *PAGING])
    if empty := [name for name, value in request.query_params.items() if not str(value).strip()]:
        raise ValidationError({name: _("Give it a value, or leave it out.") for name in empty})
    chosen = filters(request.query_params, rows, request=request)
    if not chosen.is_valid():
        raise ValidationError(chosen.errors.as_data())
    return chosen.qs


def described(filters: type[django_filters.FilterSet]) -> list[dict[str, Any]]:
    """Return the filters as OpenAPI parameters."""
    parameters = []
    for name, each in filters.base_filters.items():
        schema = next((schema for kind, schema in _TYPES.items() if issubclass(each.field_class, kind)), None)
        choices = {str(value): label for value, label in each.extra.get("choices", ()) if value != ""}
        meaning = _DESCRIPTIONS.get(name) or each.extra.get("help_text") or (each._label and f"{each._label}.") or ""
        schema = schema or {"type": "string"} | ({"enum": list(choices)} if choices else {})
        parameters.append({"name": name, "in": "query", "description": str(meaning), "schema": schema})
    return parameters


class ListFilters(BaseFilterBackend):
    """Reads a view's `filterset_class`, `collection_path` and `ranking`, each of which it may lack."""

    def filter_queryset(self, request: Request, queryset: QuerySet, view: Any) -> QuerySet:
        """Filter a list. On a single object's routes the parameters are not about that object, so do nothing."""
        return queryset if view.detail else narrowed(queryset, self._filters(view), request)

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        return [] if view.detail else described(self._filters(view))

    def _filters(self, view: Any) -> type[django_filters.FilterSet]:
        own, path = getattr(view, "filterset_class", None), getattr(view, "collection_path", None)
        return filters_of(view.get_serializer_class(), own, path, getattr(view, "ranking", ()))
