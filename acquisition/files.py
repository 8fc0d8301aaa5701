"""Taking a closed WARC file into the archive, reading it whole, and removing it."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction

from acquisition.models import Capture, WarcFile
from acquisition.signals import files_changed
from collection.batches import batches
from crawler.checksums import BLOCK, Checksums, checksums_of, noted_checksums


def stored_name(path: Path) -> str:
    """A file that is written below CAPTURES_DIR has this name in every store."""
    return path.relative_to(settings.CAPTURES_DIR).as_posix()


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """For reading a whole file from a disk. One that has moved to another store is fetched. Raises OSError."""
    if (path := settings.CAPTURES_DIR / name).exists():
        yield path
        return
    with default_storage.open(name) as stored, TemporaryDirectory(".part", dir=settings.CAPTURES_DIR) as folder:
        with (copy := Path(folder, path.name)).open("wb") as file:
            shutil.copyfileobj(stored, file, BLOCK)
        yield copy


def closed_file(capture: Capture, path: Path, noted: Checksums | None = None) -> WarcFile:
    """Unsaved. The file is read unless its checksums were noted when it closed."""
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
    """From the database and every store, even one that is out of reach just now. No resource may point into them."""
    names = {file.pk: file.name for file in files}
    for ids in batches(names):
        WarcFile.objects.filter(pk__in=ids).delete()

    def unlink() -> None:
        for name in names.values():
            (settings.CAPTURES_DIR / name).unlink(missing_ok=True)

    transaction.on_commit(unlink, robust=True)
    files_changed.send(WarcFile)
