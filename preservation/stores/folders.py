"""A Django storage for a folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, storages

from crawler.files import PARTIAL_SUFFIX
from crawler.warc.checksums import BLOCK


@contextmanager
def written_whole(path: Path, *, sync: bool = True) -> Iterator[IO[bytes]]:
    """Open a file that takes its name, and replaces any earlier file, only once all of it is written.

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


def capture_id_of(name: str) -> int:
    """Return the id of the capture in whose folder a stored file lies, or 0."""
    parts = name.split("/")
    return int(parts[1]) if len(parts) > 2 and parts[0].isdecimal() and parts[1].isdecimal() else 0


def unless_gone(error: OSError) -> None:
    """Raise the error unless the folder is gone. os.walk would otherwise skip a folder that cannot be read."""
    if not isinstance(error, FileNotFoundError):
        raise error


class Folder(FileSystemStorage):
    is_on_disk = True

    def __init__(self, address: str, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)
        self.address = address

    def _save(self, name: str, content: File) -> str:
        content.seek(0)
        with written_whole(Path(self.path(name))) as file:
            shutil.copyfileobj(content, file, BLOCK)
        return name

    def names(self) -> Iterator[str]:
        """Yield the name of every file."""
        for folder, _inner, names in os.walk(self.location, onerror=unless_gone):
            yield from (Path(folder, name).relative_to(self.location).as_posix() for name in names)

    def delete(self, name: str) -> None:
        super().delete(name)
        super().delete(f"{name}{PARTIAL_SUFFIX}")  # left by a process that was killed


def further_stores() -> dict[str, Any]:
    """Return by alias the main store, if that is not the data folder, and then the replicas."""
    return {alias: storages[alias] for alias in settings.STORAGES if alias == "main" or alias.startswith("replica-")}
