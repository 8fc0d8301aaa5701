"""Lists that lie under one object, such as a site's timeline, or that are worked out."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from django.db.models import QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from core.api.errors import PAGING, refuse_others
from core.api.filters import described, filters_of, narrowed
from core.api.pagination import Cursors

F = TypeVar("F", bound=Callable[..., Any])


def lists(serializer: type[Serializer], **more: Any) -> Callable[[F], F]:
    """Add the schema of a route that responds with `listed`."""
    parameters = [
        OpenApiParameter(each["name"], OpenApiTypes.DATETIME, description=each["description"])
        for each in described(filters_of(serializer))
    ]
    defaults: dict[str, Any] = {"parameters": parameters, "responses": serializer(many=True), "filters": False}
    return extend_schema(**defaults | more)


def listed(request: Request, items: Iterable[Any], serializer: type[Serializer]) -> Response:
    if isinstance(items, QuerySet):
        return paged(request, narrowed(items, filters_of(serializer), request), serializer)
    refuse_others(request, PAGING)
    return paged(request, items, serializer)


def paged(request: Request, items: Iterable[Any], serializer: type[Serializer]) -> Response:
    """Return one page of the items, for a route that has read its own parameters."""
    pages = Cursors()
    page = pages.paginate_queryset(items, request)
    return pages.get_paginated_response(serializer(page, many=True, context={"request": request}).data)
