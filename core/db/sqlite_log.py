"""SQLite's write-ahead log. On PostgreSQL, and inside a transaction, these functions do nothing."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection


@contextmanager
def durable_commits() -> Iterator[None]:
    """Make each commit outlast a power cut. As we usually run it, SQLite may forget the last few."""
    if not _has_log():
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous=FULL")
        try:
            yield
        finally:
            cursor.execute("PRAGMA synchronous=NORMAL")


def empty_log() -> bool:
    """Empty the log, which holds deleted rows. Return False if a reader is still using it."""
    if not _has_log():
        return True
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        is_busy = cursor.fetchone()[0]
    return not is_busy


def _has_log() -> bool:
    return connection.vendor == "sqlite" and not connection.in_atomic_block
