"""Storing many new rows. `bulk_create` spends most of its time preparing values that need no preparing."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction

from core.batches import BATCH, batches

_PLAIN = (models.CharField, models.TextField, models.IntegerField, models.BooleanField, models.ForeignKey)


def insert(objects: Sequence[models.Model]) -> None:
    """Like `bulk_create`, for objects of one model whose values have the right types and refer to stored rows."""
    if objects:
        fields = _fields_of(objects[0])
        columns = [_prepared(field, [field.pre_save(one, True) for one in objects]) for field in fields]
        for one, pk in zip(objects, _insert(objects[0], fields, zip(*columns, strict=True)), strict=True):
            one.pk, one._state.adding, one._state.db = pk, False, connection.alias


def insert_rows(pattern: models.Model, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[int]:
    """Store copies of an unsaved object that differ in the fields `names`, and return their ids."""
    if not rows:
        return []
    given, fields = dict(zip(names, zip(*rows, strict=True), strict=True)), _fields_of(pattern)
    columns = [
        _prepared(field, given[field.name])
        if field.name in given
        else [*_prepared(field, [field.pre_save(pattern, True)])] * len(rows)
        for field in fields
    ]
    return _insert(pattern, fields, zip(*columns, strict=True))


def _fields_of(model: models.Model) -> list[models.Field]:
    return [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]


def _prepared(field: models.Field, values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(field, _PLAIN):
        return values
    prepared: list[Any] = []
    database = connections[DEFAULT_DB_ALIAS]  # itself: its proxy is slow to ask once for each value
    for place, value in enumerate(values):
        repeated = place and value == values[place - 1]
        prepared.append(prepared[-1] if repeated else field.get_db_prep_save(value, database))
    return prepared


def _insert(model: models.Model, fields: list[models.Field], rows: Iterable[Sequence[Any]]) -> list[int]:
    quote, ids = connection.ops.quote_name, []
    names, marks = ", ".join(quote(str(field.column)) for field in fields), f"({', '.join(['%s'] * len(fields))})"
    start, end = (
        f"INSERT INTO {quote(model._meta.db_table)} ({names})",
        f"RETURNING {quote(str(model._meta.pk.column))}",
    )
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for batch in batches(rows, BATCH // len(fields) if connection.vendor == "sqlite" else BATCH):
            cursor.execute(f"{start} VALUES {', '.join([marks] * len(batch))} {end}", list(chain(*batch)))
            ids += [pk for (pk,) in cursor.fetchall()]
    return ids
