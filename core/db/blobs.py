"""Reading many binary values quickly. PostgreSQL would spell them out in hexadecimal, unless they come by COPY."""

import io
import struct
from collections.abc import Sequence

from django.db import connection, models

_HEADER = 19  # bytes, of COPY's binary format
_ROW = struct.Struct("!hiqi")  # the number of columns, the id's length, the id, and the value's length


def blobs_by_id(model: type[models.Model], column: str, ids: Sequence[int]) -> dict[int, bytes | memoryview]:
    """Return a column's values, which are never null, in those of these rows that exist."""
    if connection.vendor != "postgresql" or not ids:
        return dict(model._default_manager.filter(pk__in=ids).values_list("pk", column))
    listed = ", ".join(f"{pk:d}" for pk in ids)
    rows = f"SELECT id::bigint, {column} FROM {model._meta.db_table} WHERE id IN ({listed})"
    received = io.BytesIO()
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute("SELECT 1")  # a time limit is checked at each statement, but not at a COPY
        cursor.copy_expert(f"COPY ({rows}) TO STDOUT (FORMAT binary)", received)
    data = memoryview(received.getvalue())
    found: dict[int, bytes | memoryview] = {}
    at = _HEADER
    while at + _ROW.size <= len(data):
        _columns, _length, pk, size = _ROW.unpack_from(data, at)
        at += _ROW.size + size
        found[pk] = data[at - size : at]
    return found
