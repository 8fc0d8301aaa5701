"""Backing up a running archive.

The files are copied, then the database, and then the files that came or changed meanwhile. So the backup has every
file that its database names, and the archive never has to pause.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.utils.translation import gettext as _

from acquisition.external.files import locate
from acquisition.models import Capture, WarcFile, WarcImport
from acquisition.models.builds import datasets_folder, packages_folder
from acquisition.worker import gates
from collection.audit.log import Kind, record
from core import disk_reserve
from core.locks import alone
from crawler.capture import journal
from crawler.files import PARTIAL_SUFFIX
from preservation.backups import bags, upgrades
from preservation.backups.databases import own_database, snapshot
from preservation.backups.sqlite import database_path
from preservation.closures import ledger
from preservation.models import Backup, StoredFile
from preservation.stores.copies import good_copy, sha256_of
from preservation.stores.folders import capture_id_of, further_stores, unless_gone
from preservation.stores.registry import StoreRegistry, cause_of, stores_locked

MAX_TRIES = 5
_NAMED = (
    f"SELECT name, sha256 FROM {WarcFile._meta.db_table} UNION SELECT name, sha256 FROM {StoredFile._meta.db_table} "
    "WHERE COALESCE(source_id, capture_id, erasure_id) IS NOT NULL "
    f"UNION SELECT stored_as, sha256 FROM {WarcImport._meta.db_table} WHERE state IN ('waiting', 'running')"
)
_LAST_CAPTURE = f"SELECT COALESCE(MAX(id), 0) FROM {Capture._meta.db_table}"


class Made(NamedTuple):
    backup: Backup
    faults: list[str]  # files that the archive itself lacks


def back_up(out: Path, *, whole: bool = True, advance: Callable[[int], None] = lambda done: None) -> Made:
    """Write a backup, which appears at `out` only when complete. Unless `whole`, skip files moved to the main store."""
    own_database().check_can_copy()  # now, and not after hours of copying files
    out = out.expanduser().resolve()
    if out.is_relative_to(settings.DATA_DIR):
        raise ValidationError(_("A backup cannot lie inside the data folder. Choose a folder on another disk."))
    partial = out.with_name(f"{out.name}{PARTIAL_SUFFIX}")
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise ValidationError(_("%s is there already. Name a new folder.") % out)
        with alone("backup") as is_ours:
            if not is_ours:
                raise ValidationError(_("Another backup is being made. Wait for it to end."))
            if (partial / bags.PAYLOAD).is_dir():  # from a backup that was killed
                shutil.rmtree(partial)
            partial.mkdir(mode=0o700, parents=True)
            try:
                mirror = _Mirror(partial / bags.PAYLOAD, advance)
                faults = mirror.fill(whole)
                size = sum((mirror.folder / name).stat().st_size for name in mirror.checksums)
                bags.seal(partial, mirror.checksums, size)
                os.sync()
                partial.replace(out)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        text = _("The backup could not be written to %(out)s (%(cause)s). Nothing of it was kept.")
        raise ValidationError(text % {"out": out, "cause": cause_of(error)}) from None
    with transaction.atomic():
        record(Kind.BACKUP, "backed-up", _("Backup made"), out)
        return Made(Backup.objects.create(path=str(out), file_count=len(mirror.checksums), size=size), faults)


def count_files() -> int:
    return sum(len(names) for _folder, names in _folders())


def _folders() -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder to back up, with the names of its files."""
    left_out = {
        settings.DATA_DIR / "broker",
        settings.SHARED_CACHE_DIR,
        settings.DATA_DIR / gates.FOLDER_NAME,
        settings.DATA_DIR / upgrades.FOLDER,
    }
    left_out |= {packages_folder(), datasets_folder()}  # they can be built again
    left_out |= {Path(store.address) for store in further_stores().values()}
    for folder, inner, names in os.walk(settings.DATA_DIR, onerror=unless_gone, followlinks=True):
        inner[:] = [name for name in inner if Path(folder, name) not in left_out and not name.endswith(PARTIAL_SUFFIX)]
        yield Path(folder), _wanted(Path(folder), names)


def _wanted(folder: Path, names: list[str]) -> list[str]:
    """Return the names to copy. A running capture's journal comes first, so its other files hold all that it lists."""
    if folder == settings.DATA_DIR:
        names = [name for name in names if name != disk_reserve.NAME]
        database = (*bags.DATABASES, database_path().name) if connection.vendor == "sqlite" else bags.DATABASES
        names = [name for name in names if not name.startswith(database) and not name.endswith(".lock")]
    if folder == settings.CAPTURES_DIR:  # a restore must not put an older one in its place
        names = [name for name in names if name != ledger.NAME]
    is_import = folder.parent.name == "imports"  # whose file may have any name
    names = [name for name in names if is_import or not name.endswith(PARTIAL_SUFFIX)]
    return sorted(names, key=lambda name: name != journal.FILE_NAME)


class _Mirror:
    def __init__(self, folder: Path, advance: Callable[[int], None]) -> None:
        self.folder, self._advance = folder, advance
        self.checksums: dict[str, str] = {}
        self._seen: dict[str, tuple[int, int]] = {}
        self._captures = settings.CAPTURES_DIR.relative_to(settings.DATA_DIR).as_posix()

    def fill(self, whole: bool) -> list[str]:
        stores = StoreRegistry()  # before the database is copied, which must know the token in the stores' markers
        self.folder.mkdir()
        self._copy_files()
        with stores_locked():
            for _try in range(MAX_TRIES):
                named, last_capture = self._copy_database()
                present = self._copy_files()
                lacking = [name for name, checksum in named.items() if self.checksums.get(name) != checksum]
                lacking = [name for name in lacking if not locate(name.removeprefix(f"{self._captures}/"))]
                if all(self._is_still_named(name) for name in lacking):  # or one was deleted just now
                    break
            for name in set(self.checksums) - set(named) - set(bags.DATABASES):
                if name not in present or capture_id_of(name.removeprefix(f"{self._captures}/")) > last_capture:
                    del self.checksums[name]
                    (self.folder / name).unlink()
            wanted = lacking if whole or stores.main == stores.data else [name for name in lacking if name in present]
            return [name for name in wanted if not self._fetch(stores, name)]

    def _copy_database(self) -> tuple[dict[str, str], int]:
        """Return the checksums of the files that the copy names, and the id of its last capture."""
        path = self.folder / own_database().file_name
        named, last_capture = snapshot(path, [_NAMED, _LAST_CAPTURE])
        with path.open("rb") as file:
            self.checksums[path.name] = sha256_of(file)
        return {f"{self._captures}/{name}": checksum for name, checksum in named}, last_capture[0][0]

    def _copy_files(self) -> set[str]:
        """Copy the files that are new or have changed. Return the names of all that are there."""
        present: set[str] = set()
        for folder, names in _folders():
            for _try in range(MAX_TRIES):  # a capture renames a file when it closes it
                copied = [self._copy(folder / name) for name in names]
                if all(copied):
                    break
                names = _wanted(folder, next(os.walk(folder), ("", [], []))[2])
            present.update(filter(None, copied))
            self._advance(len(self.checksums))
        return present

    def _copy(self, path: Path) -> str:
        """Copy a file if it has changed. Return its name, or nothing if it has gone."""
        name = path.relative_to(settings.DATA_DIR).as_posix()
        try:
            source = path.open("rb")
        except FileNotFoundError:
            return ""
        with source:
            details = os.fstat(source.fileno())
            version = (details.st_size, details.st_mtime_ns)
            if self._seen.get(name) != version:
                self.checksums[name] = bags.copy_file(source, self.folder / name)
                self._seen[name] = version
        return name

    def _fetch(self, stores: StoreRegistry, name: str) -> bool:
        """Try to copy a file that has moved to the main store, or is damaged in the data folder."""
        if file := StoredFile.objects.filter(name=name.removeprefix(f"{self._captures}/")).first():
            with good_copy(stores, file) as content:
                if content:
                    self.checksums[name] = bags.copy_file(content, self.folder / name)
                    return True
        return False

    def _is_still_named(self, name: str) -> bool:
        name = name.removeprefix(f"{self._captures}/")
        others = StoredFile.objects.filter(name=name).exclude(source=None, capture=None, erasure=None)
        waiting = WarcImport.objects.filter(stored_as=name).exclude(state=WarcImport.State.FAILED)
        return WarcFile.objects.filter(name=name).exists() or others.exists() or waiting.exists()
