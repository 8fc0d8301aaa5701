"""Locks in the data folder, which every process shares. One dies with its holder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings


@contextmanager
def locked(job: str) -> Iterator[None]:
    """Hold the lock, waiting for it if need be."""
    with (settings.DATA_DIR / f"{job}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def alone(job: str) -> Iterator[bool]:
    """Hold the lock and yield True, or yield False if another has it."""
    with (settings.DATA_DIR / f"{job}.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        yield is_ours
