"""Keeping PostgreSQL's planner on course during an import, which outruns autovacuum."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

# Tables of more than a few pages, which were empty or nearly so when they were last looked at.
_OUTGROWN = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace AND pg_has_role(relowner, 'USAGE')
        AND CASE WHEN reltuples < 200 THEN pg_relation_size(oid) > 65536 + 4 * 8192 * relpages::bigint END
"""
_BY_KEY = {"enable_hashjoin": "off", "enable_mergejoin": "off", "random_page_cost": "1.1"}


@contextmanager
def looking_up_by_key() -> Iterator[None]:
    """Open a transaction in which joins go through indexes, for work on one batch of rows that were just written.

    The planner takes them to be on disk, and would rather read whole tables again for every batch.
    """
    with transaction.atomic():
        _set_locally(_BY_KEY)
        yield
        _set_locally(dict.fromkeys(_BY_KEY, "DEFAULT"))  # an outer transaction may go on


def _set_locally(settings: dict[str, str]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("; ".join(f"SET LOCAL {name} = {value}" for name, value in settings.items()))


def analyze_new_tables() -> None:
    """Gather statistics on tables that have just begun to fill. With none, a list of ids is taken to match all rows."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_OUTGROWN)
            for (table,) in cursor.fetchall():
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")
