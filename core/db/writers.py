"""Writing many rows quickly. Django's bulk methods spend most of their time preparing values and building SQL."""

from collections.abc import Container, Iterable, Mapping, Sequence, Sized
from itertools import chain
from typing import Any

from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction

from core.batches import BATCH, batches
from core.db import postgresql_copy

_PLAIN = (models.CharField, models.TextField, models.IntegerField, models.BooleanField, models.ForeignKey)


def insert(objects: Sequence[models.Model]) -> None:
    """Like `bulk_create`, for objects of one model whose values have the right types and refer to stored rows."""
    if objects:
        fields = _fields_of(objects[0])
        columns = [_prepared(field, [field.pre_save(one, True) for one in objects]) for field in fields]
        for one, pk in zip(objects, _insert(objects[0], fields, columns), strict=True):
            one.pk, one._state.adding, one._state.db = pk, False, connection.alias


def insert_rows(pattern: models.Model, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[int]:
    """Store copies of an unsaved object that differ in the fields `names`, and return their ids."""
    if not rows:
        return []
    return _insert(pattern, *_columns_of(pattern, names, rows))


def append_rows(pattern: models.Model, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Like `insert_rows`, without the ids. SQLite then needs no journal for each statement, and takes a third less."""
    if connection.vendor != "sqlite" or not rows:
        insert_rows(pattern, names, rows)
        return
    fields, columns = _columns_of(pattern, names, rows)
    statement = f"INSERT INTO {pattern._meta.db_table} ({', '.join(map(_column, fields))}) VALUES ({_marks(fields)})"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(statement, list(zip(*columns, strict=True)))


def insert_for_each(pattern: models.Model, name: str, ids: Iterable[int]) -> list[int]:
    """Store a copy of an unsaved object for each of these values of the foreign key `name`, skipping any conflict.

    Return the values that got a copy. The database makes the copies, so no instances are built.
    """
    key: Any = pattern._meta.get_field(name)
    fields = [field for field in _fields_of(pattern) if field is not key]
    values = [field.get_db_prep_save(field.pre_save(pattern, True), connection) for field in fields]
    table = pattern._meta.db_table
    stored = []
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for batch in batches(ids):
            statement = (
                f"INSERT INTO {table} ({key.column}, {', '.join(map(_column, fields))}) "
                f"SELECT id{', %s' * len(values)} FROM {key.related_model._meta.db_table} "
                f"WHERE id IN ({_marks(batch)}) ORDER BY id ON CONFLICT DO NOTHING"
            )
            if connection.features.can_return_columns_from_insert:
                cursor.execute(f"{statement} RETURNING {key.column}", [*values, *batch])
            else:  # SQLite 3.34, where the new rows are the last
                cursor.execute(statement, [*values, *batch])
                cursor.execute(f"SELECT {key.column} FROM {table} ORDER BY id DESC LIMIT %s", [cursor.rowcount])
            stored += sorted(pk for (pk,) in cursor.fetchall())
    return stored


def update(objects: Sequence[models.Model], names: Container[str]) -> None:
    """Like `bulk_update`, which takes ten times as long to write its SQL."""
    if not objects:
        return
    meta = objects[0]._meta
    fields = [field for field in meta.concrete_fields if field.name in names]
    columns = [_prepared(field, [getattr(one, field.attname) for one in objects]) for field in fields]
    rows = list(zip(*columns, [one.pk for one in objects], strict=True))
    changes = ", ".join(f"{_column(field)} = %s" for field in fields)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {meta.db_table} SET {changes} WHERE {_column(meta.pk)} = %s", rows)


def update_row(model: type[models.Model], where: Mapping[str, Any], **changes: Any) -> int:
    """Like `filter(**where).update(**changes)` for plain values, in a quarter of the time. Return the rows' number."""
    pairs: list[tuple[Any, Any]] = [
        (model._meta.get_field(name), value) for name, value in (*changes.items(), *where.items())
    ]
    terms = [f"{_column(field)} = %s" for field, _value in pairs]
    settings = ", ".join(terms[: len(changes)])
    conditions = " AND ".join(terms[len(changes) :])
    values = [_prepared(field, [value])[0] for field, value in pairs]
    with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
        cursor.execute(f"UPDATE {model._meta.db_table} SET {settings} WHERE {conditions}", values)
        return cursor.rowcount


def reset_sequence(model: type[models.Model]) -> None:
    """Make the next id follow the highest that is stored, after a row was given its id by hand."""
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)


def skip_ids(model: type[models.Model], up_to: int) -> None:
    """Keep the database from giving a new row any id up to this one."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT setval(name, %s) FROM pg_get_serial_sequence(%s, 'id') AS name "
                "WHERE COALESCE(pg_sequence_last_value(name::regclass), 0) < %s",
                [up_to, table, up_to],
            )
            return
        cursor.execute("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", [table])
        last = max(up_to, cursor.fetchone()[0] or 0)
        cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
        cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])


def _column(field: models.Field) -> str:
    return connection.ops.quote_name(str(field.column))


def _marks(values: Sized) -> str:
    return ", ".join(["%s"] * len(values))


def _fields_of(model: models.Model) -> list[models.Field]:
    return [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]


def _columns_of(
    pattern: models.Model, names: Sequence[str], rows: Sequence[Sequence[Any]]
) -> tuple[list[models.Field], list[Sequence[Any]]]:
    given = dict(zip(names, zip(*rows, strict=True), strict=True))
    fields = _fields_of(pattern)
    columns = [
        _prepared(field, given[field.name])
        if field.name in given
        else [*_prepared(field, [field.pre_save(pattern, True)])] * len(rows)
        for field in fields
    ]
    return fields, columns


def _prepared(field: models.Field, values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(field, _PLAIN):
        return values
    prepared: list[Any] = []
    database = connections[DEFAULT_DB_ALIAS]  # itself: its proxy is slow to ask once for each value
    for place, value in enumerate(values):
        repeated = place and value == values[place - 1]
        prepared.append(prepared[-1] if repeated else field.get_db_prep_save(value, database))
    return prepared


def _insert(model: models.Model, fields: list[models.Field], columns: Sequence[Sequence[Any]]) -> list[int]:
    if postgresql_copy.suits(model, columns):
        with transaction.atomic(savepoint=False):
            return postgresql_copy.store(model, fields, columns)
    rows = zip(*columns, strict=True)
    start = f"INSERT INTO {model._meta.db_table} ({', '.join(map(_column, fields))})"
    can_return = connection.features.can_return_columns_from_insert
    end = f"RETURNING {_column(model._meta.pk)}" if can_return else ""
    marks = f"({_marks(fields)})"
    ids = []
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for batch in batches(rows, BATCH // len(fields) if connection.vendor == "sqlite" else BATCH):
            cursor.execute(f"{start} VALUES {', '.join([marks] * len(batch))} {end}", list(chain(*batch)))
            if can_return:
                ids += [pk for (pk,) in cursor.fetchall()]
            elif model._meta.pk in fields:
                ids += [row[fields.index(model._meta.pk)] for row in batch]
            else:  # SQLite 3.34, where one statement numbers its rows one after another
                ids += range(cursor.lastrowid - len(batch) + 1, cursor.lastrowid + 1)
    return ids
