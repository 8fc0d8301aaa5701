"""What a backup needs of a database, of either kind."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from django.db import connection

from crawler.files import PARTIAL_SUFFIX
from preservation.backups.sqlite import SqliteDatabase


class Database(Protocol):
    file_name: str  # of its copy in a backup

    def check_can_copy(self) -> None:
        """Raise ValidationError if a program is lacking."""

    def copy_to(self, path: Path, queries: Sequence[str] = ()) -> list[list[Any]]:
        """Copy one moment to a new file while others write, and return each query's rows then. Raises OSError."""

    def is_empty(self) -> bool: ...

    def why_not_empty(self) -> str:
        """Return what to tell someone who tries to restore over it."""

    def check_can_load(self, path: Path) -> None:
        """Raise ValidationError if no program here can read this copy."""

    def load(self, path: Path) -> None:
        """Fill the empty database from a copy, wholly or not at all. Raises OSError."""


def own_database() -> Database:
    if connection.vendor == "sqlite":
        return SqliteDatabase()
    from preservation.backups.postgresql import PostgresqlDatabase  # the embedded set-up need not load psycopg2

    return PostgresqlDatabase()


def snapshot(path: Path, queries: Sequence[str] = ()) -> list[list[Any]]:
    """Copy the database as `Database.copy_to` does, to a file that gets its name only when it is whole."""
    partial = Path(f"{path}{PARTIAL_SUFFIX}")
    try:
        partial.unlink(missing_ok=True)
        answers = own_database().copy_to(partial, queries)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return answers
