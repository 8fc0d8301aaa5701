"""A folder of recent responses, which the captures of every process and machine share."""

import hashlib
import json
import os
import secrets
import shutil
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from crawler.files import PARTIAL_SUFFIX

MAX_SECONDS = 15 * 60  # so a record's date stays close to those of the pages that need it
MAX_ENTRY_BYTES = 64 * 1024 * 1024
MAX_BYTES = 512 * 1024 * 1024
MIN_ENTRY_BYTES = 16 * 1024  # what a smaller entry counts as, which limits their number
TRIM_SHARE = 8  # a process trims the folder each time that it has written this fraction of MAX_BYTES
MAX_UNSHAREABLE = 20_000


class SharedCache:
    """Each entry is a file: a line of JSON, and then a body. Trouble with the disk only makes entries go missing.

    A process has one SharedCache for a folder, from `cache_in`. In it, its captures also agree on who fetches what.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._written = 0
        self._leaders: dict[Hashable, threading.Event] = {}
        self._unshareable: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        """Arrive in another process as that process's own."""
        return cache_in, (self._folder,)

    def open(self, key: str) -> tuple[dict[str, Any], IO[bytes]] | None:
        """Return an entry's fields and its open body, or None if there is no such entry or it has expired."""
        try:
            file = open(self._path(key), "rb")  # noqa: SIM115 - the caller closes it
        except OSError:
            return None
        with suppress(OSError, ValueError):
            kept_at, expires, fields = json.loads(file.readline())
            if kept_at - MAX_SECONDS < time.time() < expires:
                return fields, file
        file.close()
        return None

    def keep(self, key: str, fields: dict[str, Any], body: IO[bytes], expires: float) -> None:
        """Store an entry until the time `expires`, or for MAX_SECONDS if that is sooner."""
        now = time.time()
        path = self._path(key)
        partial = f"{path}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}"
        try:
            self._folder.mkdir(mode=0o770, exist_ok=True)
            with open(partial, "wb") as file:
                file.write(json.dumps([now, min(expires, now + MAX_SECONDS), fields]).encode() + b"\n")
                shutil.copyfileobj(body, file)
                self._written += max(file.tell(), MIN_ENTRY_BYTES)
            os.replace(partial, path)
        except OSError:
            _remove(partial)
        if self._written >= MAX_BYTES // TRIM_SHARE:
            self._written = 0
            self.trim()

    def trim(self) -> None:
        """Remove the entries that are too old, and the oldest of the others until the rest fit."""
        files = []
        for entry in self._entries():
            with suppress(OSError):
                status = entry.stat()
                files.append((status.st_mtime, max(status.st_size, MIN_ENTRY_BYTES), entry.path))
        room = MAX_BYTES
        too_old = time.time() - MAX_SECONDS
        for written_at, size, path in sorted(files, reverse=True):
            room -= size
            if room < 0 or written_at < too_old:
                _remove(path)

    def clear(self) -> None:
        """Remove every entry. Raises OSError if one stays."""
        for entry in self._entries():
            Path(entry.path).unlink(missing_ok=True)

    @contextmanager
    def leading(self, task: Hashable) -> Iterator[threading.Event | None]:
        """Yield None to the first thread that sets about a task. The others get an event, set when it has left off."""
        with self._lock:
            other = self._leaders.get(task)
            if not other:
                self._leaders[task] = threading.Event()
        try:
            yield other
        finally:
            if not other:
                self._leaders.pop(task).set()

    def note_answer(self, key: str, *, is_shareable: bool) -> None:
        if len(self._unshareable) >= MAX_UNSHAREABLE:
            self._unshareable.clear()
        if is_shareable:
            self._unshareable.discard(key)
        else:
            self._unshareable.add(key)

    def is_unshareable(self, key: str) -> bool:
        """Return whether the latest answer could not be shared, so that it is no use waiting for another's."""
        return key in self._unshareable

    def _path(self, key: str) -> str:
        return f"{self._folder}/{hashlib.sha256(key.encode()).hexdigest()}"

    def _entries(self) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(self._folder))
        except (FileNotFoundError, NotADirectoryError):
            return []


@cache
def cache_in(folder: Path) -> SharedCache:
    return SharedCache(folder)


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)
