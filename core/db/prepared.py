"""Querysets that are compiled once and run often. Compiling the decision takes far longer than running it."""

from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BigIntegerField, Expression, Field, Func, Lookup, Model, QuerySet

M = TypeVar("M", bound=Model)


class Slot(Expression):
    """Stands in a queryset for a value that is given, by this name, when it is run."""

    def __init__(self, name: str, field: Field) -> None:
        super().__init__(field)
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


class Unpacked(Func):
    """For `__in`: the ids in an expression's JSON text. So one slot holds any number of them."""

    template = "(SELECT value FROM json_each(%(expressions)s))"
    output_field = BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        template = "(SELECT json_array_elements_text(%(expressions)s::json)::bigint)"
        return self.as_sql(compiler, connection, template=template, **extra)


class LookedUp(Lookup):
    """A test that an indexed column holds one of the ids in an expression's JSON text, for a query with many joins.

    PostgreSQL takes `Unpacked` for one more table. Past eight, it joins them in order, and so that one last.
    """

    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, column_params = compiler.compile(self.lhs)
        ids, ids_params = compiler.compile(Unpacked(self.rhs))
        test = f"= ANY(ARRAY{ids})" if connection.vendor == "postgresql" else f"IN {ids}"
        return f"{column} {test}", [*column_params, *ids_params]


class PreparedRows:
    """For a queryset that ends in `values_list`. Threads may share it."""

    def __init__(self, queryset: QuerySet) -> None:
        self._compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._params = self._compiler.as_sql()
        self._slots = [(index, slot) for index, slot in enumerate(self._params) if isinstance(slot, Slot)]
        self.columns: list[Any] = [column for column, _sql, _alias in self._compiler.select]
        self._converters = self._compiler.get_converters(self.columns)

    def __call__(self, **values: object) -> Iterable[Sequence[Any]]:
        connection = connections[DEFAULT_DB_ALIAS]
        params: list[Any] = list(self._params)
        for index, slot in self._slots:
            params[index] = slot.output_field.get_db_prep_value(values[slot.name], connection)
        with connection.cursor() as cursor:
            cursor.execute(self._sql, params)
            return self._compiler.apply_converters(cursor.fetchall(), self._converters)


class Prepared(Generic[M]):
    """For a queryset of whole rows of one model, with no annotation and no related model. Threads may share it."""

    def __init__(self, queryset: QuerySet[M]) -> None:
        self._rows = PreparedRows(queryset)
        self._model, self._names = queryset.model, [column.target.attname for column in self._rows.columns]

    def __call__(self, **values: object) -> list[M]:
        return [self._model.from_db(DEFAULT_DB_ALIAS, self._names, row) for row in self._rows(**values)]
