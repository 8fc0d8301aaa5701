"""Reading many binary values quickly. PostgreSQL would spell them out in hexadecimal, unless they come by COPY."""

import struct
from collections.abc import Sequence

from django.db import connection, models

_SIGNATURE = b"PGCOPY"
_HEADER = 19  # bytes, of COPY's binary format
_ROW = struct.Struct("!hiqi")  # the number of columns, the id's length, the id, and the value's length


class _Rows:
    """Takes a binary COPY, of which the server sends each row in one piece. Joining megabytes of them would be slow."""

    def __init__(self) -> None:
        self.found: dict[int, bytes] = {}

    def write(self, piece: bytes) -> None:
        start = _HEADER if piece.startswith(_SIGNATURE) else 0
        if len(piece) - start >= _ROW.size:  # or else it is the trailer
            _columns, _length, pk, size = _ROW.unpack_from(piece, start)
            value = piece[start + _ROW.size :]  # a copy, which is aligned as numpy likes it
            assert len(value) == size
            self.found[pk] = value


def blobs_by_id(model: type[models.Model], column: str, ids: Sequence[int]) -> dict[int, bytes]:
    """Return a column's values, which are never null, in those of these rows that exist."""
    if connection.vendor != "postgresql" or not ids:
        return dict(model._default_manager.filter(pk__in=ids).values_list("pk", column))
    listed = ", ".join(f"{pk:d}" for pk in ids)
    rows = f"SELECT id::bigint, {column} FROM {model._meta.db_table} WHERE id IN ({listed})"
    received = _Rows()
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute("SELECT 1")  # a time limit is checked at each statement, but not at a COPY
        cursor.copy_expert(f"COPY ({rows}) TO STDOUT (FORMAT binary)", received)
    return received.found
