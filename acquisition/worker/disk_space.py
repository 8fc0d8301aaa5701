"""Room for captures."""

import shutil

from django.conf import settings
from django.utils.translation import gettext as _

FULL_BYTES = 1024 * 1024


def free_bytes() -> int:
    return shutil.disk_usage(settings.CAPTURES_DIR).free


def has_room() -> bool:
    """Return whether captures may run. They pause before the disk is full, so that the database can still write."""
    return free_bytes() >= settings.MIN_FREE_BYTES


def is_full() -> bool:
    """Return whether not even the database can be expected to write."""
    return shutil.disk_usage(settings.DATA_DIR).free < FULL_BYTES


def no_room_message() -> str:
    return _("The disk is full, or nearly full. Nothing is lost, and the capture will resume once there is space.")
