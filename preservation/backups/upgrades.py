"""The copy of the database that is made before an upgrade migrates it."""

import hashlib
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from preservation.backups import bags
from preservation.backups.databases import own_database, snapshot

FOLDER = "before-upgrades"
KEPT = 3


def upgrade_backups() -> list[Path]:
    """Return the copies made before upgrades, the oldest first."""
    suffixes = {Path(name).suffix for name in bags.DATABASES}
    return sorted(path for path in (settings.DATA_DIR / FOLDER).glob("*") if path.suffix in suffixes)


def back_up_before_migrating(plan: list[Any], **kwargs: Any) -> None:
    from django.db.migrations.recorder import MigrationRecorder  # slow to load

    if not plan or not settings.COPY_BEFORE_UPGRADE or own_database().is_empty():
        return
    if not (applied := sorted(MigrationRecorder(connection).applied_migrations())):
        return
    schema = hashlib.sha256(repr(applied).encode()).hexdigest()[:8]
    suffix = Path(own_database().file_name).suffix
    path = settings.DATA_DIR / FOLDER / f"{timezone.now():%Y-%m-%d-%H%M%S}-{schema}{suffix}"
    try:
        path.parent.mkdir(exist_ok=True)
        snapshot(path)
    except ValidationError as error:
        raise _not_upgraded(error.messages[0]) from None
    except OSError as error:
        cause = f"It could not be written to {path.parent} ({error.strerror}). Make room there, or mend the cause."
        raise _not_upgraded(cause) from None
    # One for each schema: an upgrade that fails again and again must not push out the copy from before it.
    for repeated in (each for each in upgrade_backups() if each != path and each.stem.endswith(schema)):
        repeated.unlink()
    for old in upgrade_backups()[:-KEPT]:
        old.unlink()
    print(f"Upgrading the database. A copy from before is at {path}.", file=sys.stderr)


def _not_upgraded(cause: str) -> CommandError:
    return CommandError(
        f"The database could not be backed up, so it was not upgraded, and nothing has changed. {cause} Then start "
        "again. Or back it up in another way, and start once with GLEANERY_COPY_BEFORE_UPGRADE=false."
    )
