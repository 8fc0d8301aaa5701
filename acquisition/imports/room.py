"""What an import does when the disk is full."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

from django.conf import settings
from django.db import OperationalError
from django.utils.translation import gettext as _

from acquisition.worker import disk_space
from crawler.shortages import is_full_disk

RESERVE_BYTES = 512 * 1024

_POSTGRESQL_FULL = "53100"


def lacks_room(error: BaseException) -> bool:
    """Return whether a file or the database could not be written for lack of room."""
    if not isinstance(error, OperationalError):
        return is_full_disk(error)
    cause = error.__cause__
    if getattr(cause, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL or getattr(cause, "pgcode", "") == _POSTGRESQL_FULL:
        return True
    return disk_space.is_full()  # SQLite has other names for it too


def no_room_message() -> str:
    return _("The disk is full. Nothing is lost, and the import will carry on once there is room in the data folder.")


@contextmanager
def reserve() -> Iterator[None]:
    """Hold back a little room, so that the database can afterwards still note that an import has stopped."""
    with TemporaryFile(dir=settings.DATA_DIR) as file:
        file.write(bytes(RESERVE_BYTES))
        file.flush()
        yield
