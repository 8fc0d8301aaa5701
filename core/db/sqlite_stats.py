"""What SQLite's planner is told about the indexes.

Left alone, it takes any indexed value to be in ten rows. It then reads a whole collection to find fifty sites by their
ids, or every finished capture for each of them. The estimates are fixed, and not gathered by ANALYZE: they cannot go
stale during an import, and a query has the same plan in a test as in a large archive.
"""

from collections.abc import Iterator
from itertools import accumulate, groupby
from operator import mul
from typing import Any

from django.apps import apps
from django.db import connection, transaction

_ROWS, _USUAL = 1_048_576, 10  # SQLite's own assumptions: of a table, and of one value
# Columns in which one value may be in most rows, and the share of rows that it is taken to be in.
_SHARES = {"collection_id": 0.5, "merged_into_id": 0.5, "store_id": 0.5, "state": 0.01, "type_id": 0.01}
_QUEUED = 100  # rows that wait for a job
_COLUMNS = """
    SELECT tables.name, indexes.name, indexes."unique", columns.name
    FROM sqlite_master tables, pragma_index_list(tables.name) indexes, pragma_index_info(indexes.name) columns
    WHERE tables.type = 'table' AND NOT indexes.partial ORDER BY 1, 2, columns.seqno
"""


def install(**signal: Any) -> None:
    """After migrating."""
    if connection.vendor == "sqlite":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("ANALYZE sqlite_master")  # makes the table of estimates, and the second time loads it
            cursor.execute("DELETE FROM sqlite_stat1")
            cursor.executemany(
                "INSERT INTO sqlite_stat1 VALUES (%s, %s, %s)", [*_estimates(cursor), *_queue_estimates()]
            )
            cursor.execute("ANALYZE sqlite_master")


def _estimates(cursor: Any) -> Iterator[tuple[str, str, str]]:
    """Yield each index's estimate: its rows, then those alike in its first column, its first two, and so on."""
    for (table, index, is_unique), rows in groupby(cursor.execute(_COLUMNS).fetchall(), lambda row: row[:3]):
        shares = accumulate((_SHARES.get(row[3], 0) for row in rows), mul)
        alike = [max(round(_ROWS * share), _USUAL) for share in shares]
        if is_unique:
            alike[-1] = 1
        if alike[0] > _USUAL:
            yield table, index, " ".join(map(str, [_ROWS, *alike]))


def _queue_estimates() -> Iterator[tuple[str, str, str]]:
    """Yield an estimate for each partial index of ids alone. It lists a few rows, and not half of the table."""
    for model in apps.get_models():
        for index in model._meta.indexes:
            if index.condition and index.fields == [model._meta.pk.name]:
                yield model._meta.db_table, index.name, f"{_QUEUED} 1"
