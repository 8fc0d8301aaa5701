"""Copying the embedded database, and putting a copy in its place."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils.translation import gettext as _

from preservation.backups import bags


def database_path() -> Path:
    return Path(connection.settings_dict["NAME"])


class SqliteDatabase:
    file_name = bags.SQLITE

    def check_can_copy(self) -> None:
        """Nothing is needed but Python's own SQLite."""

    def copy_to(self, path: Path, queries: Sequence[str] = ()) -> list[list[Any]]:
        """Copy the database without its free pages, which may hold deleted text."""
        try:
            with closing(sqlite3.connect(database_path(), timeout=60)) as database:
                database.execute("VACUUM INTO ?", [str(path)])
            with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as copy:
                return [copy.execute(query).fetchall() for query in queries]
        except sqlite3.Error as error:
            raise OSError(None, str(error)) from error

    def is_empty(self) -> bool:
        return not (database_path().exists() and database_path().stat().st_size)

    def why_not_empty(self) -> str:
        text = _("%s holds an archive already. Set GLEANERY_DATA to a new folder, or stop Gleanery and move %s away.")
        return text % (settings.DATA_DIR, database_path().name)

    def check_can_load(self, path: Path) -> None:
        """Every version of SQLite reads the file."""

    def load(self, path: Path) -> None:
        for suffix in ("-wal", "-shm"):  # of a database that was moved away
            Path(f"{database_path()}{suffix}").unlink(missing_ok=True)
        with path.open("rb") as file:
            bags.copy_file(file, database_path())
