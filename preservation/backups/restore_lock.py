"""Keeping a restore and the archive's other processes apart.

A restore must not replace files under a running archive, and nothing may be served before it has closed again what
was closed since the backup.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from core.locks import alone

LOCK = "in-use"


def unfinished_marker() -> Path:
    """Return the file that exists from just before a restore loads the database until the restore is finished."""
    return settings.DATA_DIR / "restore-unfinished"


def hold_off_restores() -> None:
    """Mark the data folder as in use for as long as this process lives. Raises ValidationError during a restore."""
    try:
        descriptor = os.open(settings.DATA_DIR / f"{LOCK}.lock", os.O_RDONLY | os.O_CREAT, 0o666)
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ValidationError(_("A backup is being restored. Start Gleanery when that has ended.")) from None
    except OSError:  # the disk is full, and the archive must still be readable
        pass
    if unfinished_marker().exists():
        raise ValidationError(_("A restore was broken off. Run the same `gleanery restore` again to finish it."))


@contextmanager
def restoring() -> Iterator[None]:
    """Keep every other process out of the data folder, or raise ValidationError if one is using it."""
    with alone(LOCK) as is_ours:
        if not is_ours:
            text = _("Gleanery is running in %s. Stop all its processes, or set GLEANERY_DATA to a new folder.")
            raise ValidationError(text % settings.DATA_DIR)
        yield
