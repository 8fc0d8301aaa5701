"""Room for captures."""

import shutil

from django.conf import settings
from django.utils.translation import gettext as _


def free_bytes() -> int:
    return shutil.disk_usage(settings.CAPTURES_DIR).free


def has_room() -> bool:
    """Captures pause before the disk is quite full, so that the database can still write to it."""
    return free_bytes() >= settings.MIN_FREE_BYTES


def no_room_message() -> str:
    return _("The disk is full, or nearly. What the capture had is safe, and it goes on by itself once there is room.")
