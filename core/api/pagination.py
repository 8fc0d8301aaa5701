"""Pages that follow on from the last item, so that what happens to other items cannot shift them."""

from collections.abc import Callable, Iterable, Sized
from itertools import islice
from typing import Any, TypeVar

from django.core import signing
from django.db.models import Model, Q, QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.pagination import BasePagination, PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.utils.urls import replace_query_param

from core.api.errors import PAGING, refuse_others
from core.api.filters import described, filters_of, narrowed
from core.db.walks import beyond

PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000
_CURSOR = "From `next` or `previous`."
_SIZE = f"How many results at once. No page holds over {MAX_PAGE_SIZE:,}."


class _NumberQuery(serializers.Serializer):
    page = serializers.IntegerField(min_value=1, required=False)
    page_size = serializers.IntegerField(min_value=1, required=False)


class Pages(PageNumberPagination):
    """Pages by number, for search results, which are ranked again each time."""

    page_size_query_param = "page_size"

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any] | None:
        _NumberQuery(data=request.query_params).is_valid(raise_exception=True)
        return super().paginate_queryset(queryset, request, view)


class PageQuery(serializers.Serializer):
    cursor = serializers.CharField(required=False, help_text=_CURSOR)
    page_size = serializers.IntegerField(min_value=1, default=PAGE_SIZE, help_text=_SIZE)


class Cursors(BasePagination):
    """A queryset must be ordered by fields that are never null, and last by `pk`.

    Anything else is paged by position, so it may grow only at its end.
    """

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        query = PageQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        order = [*map(str, queryset.query.order_by or ["pk"])] if isinstance(queryset, QuerySet) else []
        self._request = request
        self._signer = signing.Signer(salt=f"cursor {request.path} {order}")
        signed = query.validated_data.get("cursor")
        try:
            cursor = self._signer.unsign_object(signed) if signed else None
        except signing.BadSignature:
            raise serializers.ValidationError({"cursor": _("Use the address in `next` just as it is.")}) from None
        size = min(query.validated_data["page_size"], MAX_PAGE_SIZE)
        return self._by_key(queryset, order, cursor, size) if order else self._by_position(queryset, cursor or 0, size)

    def _by_key(self, rows: QuerySet, order: list[str], cursor: Any, size: int) -> list[Model]:
        assert order[-1] in ("pk", "-pk"), f"{order} is not a total order."
        self.count: int | None = rows.count()
        forwards, key = cursor or (True, None)
        walked = order if forwards else [name[1:] if name[0] == "-" else f"-{name}" for name in order]
        ahead = rows.filter(beyond(walked, key) if key else Q()).order_by(*walked)
        # Bare ids are sorted, so that only the page's own rows are joined and annotated.
        # For a few, a limit would only tempt the planner to look for them through the whole table, in order.
        ids = ahead.values_list("pk", flat=True)
        found = list(ids[: size + 1] if self.count > MAX_PAGE_SIZE else ids)
        page = list(ahead.filter(pk__in=found[:size]))
        ends = [[str(getattr(row, name.lstrip("-"))) for name in order] for row in page[:1] + page[-1:]]
        first, last = ends or (None, None)
        onward = self._link([forwards, last]) if len(found) > size else None
        back = self._link([not forwards, first]) if key else None
        self.next, self.previous = (onward, back) if forwards else (back, onward)
        return page if forwards else page[::-1]

    def _by_position(self, items: Iterable[Any], start: int, size: int) -> list[Any]:
        self.count = len(items) if isinstance(items, Sized) else None
        found = list(islice(items, start, start + size + 1))
        self.next = self._link(start + size) if len(found) > size else None
        self.previous = self._link(max(start - size, 0)) if start else None
        return found[:size]

    def _link(self, cursor: Any) -> str:
        return replace_query_param(self._request.build_absolute_uri(), "cursor", self._signer.sign_object(cursor))

    def envelope(self, results: Any) -> dict[str, Any]:
        return {"count": self.count, "next": self.next, "previous": self.previous, "results": results}

    def get_paginated_response(self, data: Any) -> Response:
        return Response(self.envelope(data))

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        link = {"type": "string", "format": "uri", "nullable": True}
        parts = {"count": {"type": "integer"}, "next": link, "previous": link, "results": schema}
        return {"type": "object", "required": list(parts), "properties": parts}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        size = {"type": "integer", "minimum": 1, "default": PAGE_SIZE}
        return [
            {"name": "cursor", "in": "query", "description": _CURSOR, "schema": {"type": "string"}},
            {"name": "page_size", "in": "query", "description": _SIZE, "schema": size},
        ]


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
