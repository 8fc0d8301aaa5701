"""Taking a closed WARC file into the archive, reading it whole, and removing it."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction

from acquisition.models import Capture, WarcFile
from acquisition.signals import files_changed
from core.batches import batches
from crawler.warc.checksums import BLOCK, Checksums, checksums_of, noted_checksums


def stored_name(path: Path) -> str:
    """Return the name that a file below CAPTURES_DIR has in every store."""
    return path.relative_to(settings.CAPTURES_DIR).as_posix()


def open_checked(name: str) -> AbstractContextManager[IO[bytes]]:
    """Open a copy whose checksum is right. Each bad one on the way is recorded, and its repair is started.

    Raises OSError if no store in reach has one; its number is EBADMSG if there is a damaged one.
    """
    return default_storage.open_checked(name)  # type: ignore[attr-defined]


def has_bad_copy(name: str) -> bool:
    return default_storage.has_bad_copy(name)  # type: ignore[attr-defined]


@contextmanager
def open_best(name: str) -> Iterator[IO[bytes]]:
    """Open a copy as `open_checked` does, or a damaged one where there is no other. Raises OSError."""
    with ExitStack() as files:
        try:
            content = files.enter_context(open_checked(name))
        except OSError:
            content = files.enter_context(default_storage.open(name))
        yield content


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """Yield the path of the best copy of a file, which is fetched if it is not in the data folder. Raises OSError."""
    path = settings.CAPTURES_DIR / name
    with open_best(name) as stored:
        if stored.name == str(path):
            yield path
            return
        with TemporaryDirectory(".part", dir=settings.CAPTURES_DIR) as folder:
            copy = Path(folder, path.name)
            with copy.open("wb") as file:
                shutil.copyfileobj(stored, file, BLOCK)
            yield copy


def closed_file(capture: Capture, path: Path, noted: Checksums | None = None) -> WarcFile:
    """Return an unsaved row for a file. The file is read unless its checksums were noted when it closed."""
    if not noted or noted.size != path.stat().st_size:
        with path.open("rb") as file:
            noted = checksums_of(file)
    return WarcFile(capture=capture, name=stored_name(path), **noted._asdict())


def register_file(capture: Capture, path: Path) -> WarcFile:
    """Add a closed file, which lies below CAPTURES_DIR, to a capture. It is then audited and copied to every store."""
    file = closed_file(capture, path, noted_checksums(path.parent).get(path.name))
    file.save()
    files_changed.send(WarcFile)
    return file


@transaction.atomic
def remove_files(files: Iterable[WarcFile]) -> None:
    """Delete files from the database and every store, even an unreachable one. No resource may point into them."""
    names = {file.pk: file.name for file in files}
    for ids in batches(names):
        WarcFile.objects.filter(pk__in=ids).delete()

    def unlink() -> None:
        for name in names.values():
            (settings.CAPTURES_DIR / name).unlink(missing_ok=True)

    transaction.on_commit(unlink, robust=True)
    files_changed.send(WarcFile)
