"""Long lists of ids, sent to and from the database as one JSON value: several times quicker than a row for each."""

import json
from collections.abc import Iterable
from typing import Any

from django.db.models import Aggregate, BigIntegerField, Func, JSONField, QuerySet, Value


class IdList(Aggregate):
    function = "json_group_array"
    output_field = JSONField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="json_agg(%(expressions)s)::text", **extra)


class Unpacked(Func):
    """For `__in`: the ids in an expression's JSON text."""

    template = "(SELECT value FROM json_each(%(expressions)s))"
    output_field = BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "(SELECT json_array_elements_text(%(expressions)s::json)::bigint)"
        return self.as_sql(compiler, connection, template=template, **extra)


def among(ids: Iterable[int]) -> Unpacked:
    return Unpacked(Value(json.dumps(list(ids))))


def ids_of(rows: QuerySet, name: str = "pk") -> list[int]:
    return rows.aggregate(ids=IdList(name))["ids"] or []
