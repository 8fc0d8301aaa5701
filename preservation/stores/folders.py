"""Django storages for a folder, and for reading a file from whichever store has it."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, storages

from crawler.checksums import BLOCK
from crawler.files import PARTIAL_SUFFIX

REST_SECONDS = 30  # for which a store that failed is asked last


@contextmanager
def written_whole(path: Path, *, sync: bool = True) -> Iterator[IO[bytes]]:
    """The file takes its name, and any earlier file's place, only once all of it is written.

    Whoever writes very many may leave out `sync`, and call os.sync() after the last.
    """
    partial = Path(f"{path}{PARTIAL_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
                if hasattr(os, "posix_fadvise"):  # so that the check which follows reads the disk, and not the cache
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


class Folder(FileSystemStorage):
    def __init__(self, address: str, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)
        self.address = address

    def _save(self, name: str, content: File) -> str:
        content.seek(0)
        with written_whole(Path(self.path(name))) as file:
            shutil.copyfileobj(content, file, BLOCK)
        return name

    def delete(self, name: str) -> None:
        super().delete(name)
        super().delete(f"{name}{PARTIAL_SUFFIX}")  # left by a process that was killed


def further_stores() -> dict[str, Any]:
    """By alias: the main store, if that is not the data folder, and then the replicas."""
    return {alias: storages[alias] for alias in settings.STORAGES if alias not in ("default", "staticfiles")}


class AnyCopy(FileSystemStorage):
    """The default storage. A file is born in the data folder, and may since have moved on or been lost there."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._resting: dict[str, float] = {}

    def _open(self, name: str, mode: str = "rb") -> File:
        try:
            return super()._open(name, mode)  # type: ignore[misc]
        except FileNotFoundError as error:
            failure: OSError = error
        for store in sorted(further_stores().values(), key=lambda s: self._resting.get(s.address, 0) > time.time()):
            try:
                return store.open(name)
            except FileNotFoundError:
                continue
            except OSError as error:
                failure, self._resting[store.address] = error, time.time() + REST_SECONDS
        raise failure

    def exists(self, name: str) -> bool:
        return super().exists(name) or any(store.exists(name) for store in further_stores().values())

    def size(self, name: str) -> int:
        with self.open(name) as file:
            return file.size
