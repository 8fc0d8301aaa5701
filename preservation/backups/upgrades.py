"""A consistent copy of the embedded database, and the one that is made before an upgrade migrates it."""

import hashlib
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from crawler.files import PARTIAL_SUFFIX

FOLDER = "before-upgrades"
KEPT = 3


def database_path() -> Path:
    return Path(connection.settings_dict["NAME"])


def snapshot(path: Path) -> None:
    """Copy the database while others write, without free pages, which may hold deleted text. Raises OSError."""
    partial = Path(f"{path}{PARTIAL_SUFFIX}")
    try:
        partial.unlink(missing_ok=True)
        with closing(sqlite3.connect(database_path(), timeout=60)) as database:
            database.execute("VACUUM INTO ?", [str(partial)])
        partial.replace(path)
    except sqlite3.Error as error:
        raise OSError(None, str(error)) from error
    finally:
        partial.unlink(missing_ok=True)


def upgrade_backups() -> list[Path]:
    """Return the copies made before upgrades, the oldest first."""
    return sorted((settings.DATA_DIR / FOLDER).glob("*.sqlite3"))


def back_up_before_migrating(plan: list[Any], **kwargs: Any) -> None:
    from django.db.migrations.recorder import MigrationRecorder  # slow to load

    if not plan or connection.vendor != "sqlite" or not database_path().is_file():
        return
    if not (applied := sorted(MigrationRecorder(connection).applied_migrations())):
        return
    schema = hashlib.sha256(repr(applied).encode()).hexdigest()[:8]
    path = settings.DATA_DIR / FOLDER / f"{timezone.now():%Y-%m-%d-%H%M%S}-{schema}.sqlite3"
    try:
        path.parent.mkdir(exist_ok=True)
        snapshot(path)
    except OSError as error:
        raise CommandError(
            f"The database could not be backed up to {path.parent} ({error.strerror}), so it was not upgraded. "
            "Make room there, and start again."
        ) from None
    # One for each schema: an upgrade that fails again and again must not push out the copy from before it.
    for repeated in (each for each in upgrade_backups() if each != path and each.stem.endswith(schema)):
        repeated.unlink()
    for old in upgrade_backups()[:-KEPT]:
        old.unlink()
    print(f"Upgrading the database. A copy from before is at {path}.", file=sys.stderr)
