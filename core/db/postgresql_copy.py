"""Storing rows with PostgreSQL's COPY, which spares the server a long statement to parse and plan."""

import io
from collections.abc import Sequence
from datetime import date
from typing import Any

from django.db import connection, models

_FEW = 100  # rows, which are not worth the extra query for their ids
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_NULL = "\\N"

Columns = Sequence[Sequence[Any]]


def suits(model: models.Model, columns: Columns) -> bool:
    """Return whether there are many rows, whose values are all of types that `store` can write."""
    if connection.vendor != "postgresql" or not model._meta.auto_field or len(columns[0]) < _FEW:
        return False
    from psycopg2.extras import Json

    types = {kind for column in columns for kind in set(map(type, column))}
    return all(issubclass(kind, (str, int, date, Json, type(None))) for kind in types)


def store(model: models.Model, fields: Sequence[models.Field], columns: Columns) -> list[int]:
    """Store a row for each place in the fields' columns of prepared values. Return the rows' ids."""
    meta = model._meta
    names = ", ".join(connection.ops.quote_name(str(field.column)) for field in (meta.pk, *fields))
    with connection.cursor() as cursor, connection.wrap_database_errors:
        # COPY returns nothing, so the ids are drawn first.
        cursor.execute(
            "SELECT nextval((SELECT pg_get_serial_sequence(%s, %s)::regclass)) FROM generate_series(1, %s)",
            [meta.db_table, meta.pk.column, len(columns[0])],
        )
        ids = [pk for (pk,) in cursor.fetchall()]
        rows = zip(*map(_texts, (ids, *columns)), strict=True)
        lines = "".join("\t".join(row) + "\n" for row in rows)
        cursor.copy_expert(f"COPY {meta.db_table} ({names}) FROM STDIN", io.BytesIO(lines.encode()))
    return ids


def _texts(column: Sequence[Any]) -> list[str]:
    if all(value is column[0] for value in column):
        return [_text(column[0])] * len(column)
    return list(map(_text, column))


def _text(value: Any) -> str:
    if value is None:
        return _NULL
    if isinstance(value, int | date):
        return str(value)
    text = value if isinstance(value, str) else value.dumps(value.adapted)
    return text.translate(_ESCAPES) if "\\" in text or not text.isprintable() else text
