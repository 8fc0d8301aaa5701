"""Locks in the data folder, which every process shares. One dies with its holder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings


@contextmanager
def stores_locked() -> Iterator[None]:
    """Held while one file is checked, copied, replaced or removed, so that no copying can undo a removal."""
    with (settings.DATA_DIR / "stores.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def alone(job: str) -> Iterator[bool]:
    """Yields False if the job is being done already."""
    with (settings.DATA_DIR / f"{job}.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
