"""The database's triggers that say which parts of the index are out of date.

Rows also go by cascades and change by `update()`, and only the database sees them all. A note is a new row, so that no
writer waits for another.
"""

from typing import Any

from django.db import connection, transaction

from catalog.models import Change
from core.db.triggers import keep_triggers, row_trigger

BLOCK_BITS = 14  # a block of copies covers the resources whose ids differ only in so many bits
SPANS = -1  # in place of a block's number

_PREFIX = "search_"
_RANDOM = {"sqlite": "abs(random() >> 28)", "postgresql": "floor(random() * 2 ^ 35)"}
_SHRUNKEN = """INSERT INTO catalog_leftover (segment) SELECT id FROM catalog_segment
    WHERE text_count <> (SELECT count(*) FROM catalog_text WHERE segment = catalog_segment.id)"""


def install() -> bool:
    """After migrating. If any was missing, nobody saw what changed: note everything, and return True."""
    if Change._meta.db_table not in connection.introspection.table_names():
        return False
    with transaction.atomic(), connection.cursor() as cursor:
        were_missing = keep_triggers(_PREFIX, _triggers())
        if were_missing:
            blocks = f"SELECT resource_id >> {BLOCK_BITS} AS number FROM catalog_copy"
            cursor.execute(_noting(f"{blocks} UNION SELECT number FROM catalog_copyblock UNION SELECT {SPANS}"))
            cursor.execute(_SHRUNKEN)
    return were_missing


def remove(plan: Any = None, **signal: Any) -> None:
    """Before migrating, since neither database will alter what a trigger names."""
    if plan:
        keep_triggers(_PREFIX, [])


def _noting(blocks: str) -> str:
    stamp = _RANDOM[connection.vendor]
    return f"INSERT INTO catalog_change (block, stamp) SELECT number, {stamp} FROM ({blocks}) AS changed"


def _triggers() -> list[str]:
    def block_of(resource: str, source: str = "") -> str:
        return _noting(f"SELECT DISTINCT {resource} >> {BLOCK_BITS} AS number {source}")

    of_spans = _noting(f"SELECT {SPANS} AS number")
    of_capture = block_of("id", "FROM acquisition_resource WHERE capture_id = NEW.id")
    return [
        row_trigger("INSERT", "catalog_copy", block_of("NEW.resource_id")),
        row_trigger("DELETE", "catalog_copy", block_of("OLD.resource_id")),
        row_trigger("UPDATE", "catalog_copy", block_of("NEW.resource_id"), ["text_id", "page", "depth"]),
        row_trigger("UPDATE", "acquisition_resource", block_of("NEW.id"), ["capture_id", "key", "at"]),
        row_trigger("UPDATE", "acquisition_capture", of_capture, ["site_id"]),
        *(row_trigger(event, "access_span", of_spans) for event in ("INSERT", "UPDATE", "DELETE")),
        row_trigger("DELETE", "catalog_text", "INSERT INTO catalog_leftover (segment) VALUES (OLD.segment)"),
    ]
