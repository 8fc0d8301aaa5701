"""A little room that is held back in the data folder, so that the archive can start on a full disk.

Even to read a database, SQLite must write an index file beside it, which it removes when the last process leaves.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

NAME = "reserve"
SIZE = 1024 * 1024
ROOM_TO_START = 128 * 1024


def keep_reserve(folder: Path) -> None:
    """Give up a part of the reserve if SQLite needs it, or fill the reserve if there is room to spare."""
    path = folder / NAME
    with suppress(OSError):
        free = shutil.disk_usage(folder).free
        held = path.stat().st_size if path.exists() else 0
        if free < ROOM_TO_START and not any(index.stat().st_size for index in folder.glob("*-shm")):
            os.truncate(path, max(held - ROOM_TO_START, 0))
        elif held < SIZE and free > 2 * SIZE:
            path.write_bytes(os.urandom(SIZE))  # zeros would take no room on a disk that compresses
