"""Finding the bytes behind a stored name, if they lie outside our stores."""

import errno
import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from django.conf import settings
from django.core.files.storage import storages

from acquisition.models import ExternalFile, WarcFile, WarcImport
from core.locks import locked
from crawler.files import PARTIAL_SUFFIX
from crawler.warc.checksums import BLOCK

ALIAS = "external:"  # a place's name follows, both in STORAGES and in its store's address
FOLDER = "imports/external-"  # with which such files' stored names begin, so that no other file costs a query


class Extent(NamedTuple):
    place: str
    path: str
    member: tuple[int, int] | None = None  # the offset and size, if it is only a part of that file


def places() -> dict[str, Any]:
    """Return by name the storages of GLEANERY_EXTERNAL."""
    return {alias.removeprefix(ALIAS): storages[alias] for alias in settings.STORAGES if alias.startswith(ALIAS)}


def locate(name: str) -> Extent | None:
    """Return where a stored file lies, or None if it is in our own stores."""
    if not name.startswith(FOLDER):
        return None
    external = ExternalFile.objects.filter(folder="/".join(name.split("/")[:2]), is_used=True).first()
    if not external:
        return None
    if name == external.name:
        return Extent(external.place, external.path)
    member = external.members.get(WarcFile.objects.filter(name=name).values_list("sha256", flat=True).first())
    return Extent(external.place, external.path, (member[0], member[1])) if member else None


def bring(place: Any, path: str, target: Path) -> None:
    """Put a link to a file at `target` or, if it is in a bucket, a copy. Raises OSError."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = Path(f"{target}{PARTIAL_SUFFIX}")
    partial.unlink(missing_ok=True)
    if place.is_on_disk:
        partial.symlink_to(place.real_path(path))
    else:
        with place.read(path) as content, partial.open("xb") as copy:
            shutil.copyfileobj(content, copy, BLOCK)
    partial.replace(target)


@contextmanager
def at_hand(source: WarcImport) -> Iterator[None]:
    """Make an external file look like any other for the length of its import. Raises OSError."""
    extent = locate(source.stored_as)
    path = settings.CAPTURES_DIR / source.stored_as
    if extent and not path.exists():
        if extent.place not in places():
            raise OSError(errno.ENODEV, f"GLEANERY_EXTERNAL no longer names {extent.place}")
        bring(places()[extent.place], extent.path, path)
    yield
    if extent and WarcImport.objects.filter(pk=source.pk, state=WarcImport.State.FINISHED).exists():
        with locked("stores"):
            drop_working_copies(source)


def drop_working_copies(source: WarcImport) -> None:
    """Delete the links and copies that a finished import worked on. Call it under the stores' lock."""
    for name in {source.stored_as, *source.files.values_list("name", flat=True)}:
        if locate(name):
            (settings.CAPTURES_DIR / name).unlink(missing_ok=True)


def part_of_file(file: IO[bytes], offset: int, size: int) -> IO[bytes]:
    """Return a part of a file as a file of its own. Closing it closes the whole."""
    return io.BufferedReader(_FilePart(file, offset, size))


class _FilePart(io.RawIOBase):
    def __init__(self, file: IO[bytes], offset: int, size: int) -> None:
        self._file = file
        self._offset = offset
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._offset + self._position)
        block = self._file.read(max(min(len(buffer), self._size - self._position), 0))
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)

    def close(self) -> None:
        self._file.close()
        super().close()
