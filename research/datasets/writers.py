"""Writing a table as CSV or Parquet, a few rows at a time."""

import csv
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from core.web.spreadsheets import inert
from research.datasets.columns import Table, Type

GROUP_ROWS = 20_000
GROUP_CHARACTERS = 8_000_000


def write_csv(table: Table, path: Path) -> int:
    """Write the table, and return its number of rows."""
    count = 0
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read UTF-8
        writer = csv.writer(file)
        writer.writerow(column.name for column in table.columns)
        for row in table.rows:
            writer.writerow(inert(as_text(value)) for value in row)
            count += 1
    return count


def write_parquet(table: Table, path: Path) -> int:
    """Write the table, and return its number of rows."""
    import pyarrow as pa  # slow to load
    import pyarrow.parquet as pq

    types = {
        Type.TEXT: pa.string(),
        Type.INTEGER: pa.int64(),
        Type.NUMBER: pa.float64(),
        Type.TIME: pa.timestamp("us", "UTC"),
    }
    schema = pa.schema(
        pa.field(column.name, types[column.type], metadata={"description": str(column.description)})
        for column in table.columns
    )
    count = 0
    with path.open("wb") as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _groups(table.rows):
            writer.write_batch(pa.record_batch(list(zip(*group, strict=True)), schema=schema))
            count += len(group)
    return count


def as_text(value: object) -> object:
    """Spell out a time, and leave a whole number without its point."""
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _groups(rows: Iterator[tuple]) -> Iterator[list[tuple]]:
    group: list[tuple] = []
    characters = 0
    for row in rows:
        group.append(row)
        characters += sum(len(value) for value in row if isinstance(value, str))
        if len(group) >= GROUP_ROWS or characters >= GROUP_CHARACTERS:
            yield group
            group = []
            characters = 0
    if group:
        yield group
