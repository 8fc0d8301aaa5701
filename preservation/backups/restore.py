"""Bringing a backup back into a data folder and an empty database."""

import os
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import connection, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture, Patch, WarcImport, Worker
from collection.audit.log import Kind, record
from core.batches import batches
from core.db.writers import skip_ids
from core.mail_oauth import KEPT_TOKEN
from core.web.pieces import moment
from preservation.backups import bags
from preservation.backups.databases import Database, own_database
from preservation.backups.restore_lock import unfinished_marker
from preservation.closures.ledger import (
    Reclosed,
    apply_from_backup,
    begin_own_ledger,
    close_for_others_erasures,
    keep_ledgers,
)
from preservation.erasure.unknown_files import ask_for_searches
from preservation.models import Backup, Copy, Erasure, StoredFile
from preservation.models.packages import Package
from preservation.signals import archive_restored
from preservation.stores.copies import sha256_of
from preservation.stores.registry import StoreRegistry, cause_of
from preservation.stores.rounds import prepare
from qa.models import Check


def restore_files(backup: Path, checksums: dict[str, str], advance: Callable[[int], None]) -> list[str]:
    """Restore the files, and return the damaged ones' names. The database comes last, so this can be run again."""
    database, payload = own_database(), backup / bags.PAYLOAD
    if database.file_name not in checksums:
        raise ValidationError(_other_kind(checksums))
    # A restore that was broken off goes on only with the same backup and the same database.
    identity = repr([checksums[database.file_name], *map(connection.settings_dict.get, ("HOST", "PORT", "NAME"))])
    if not database.is_empty():
        if not (unfinished_marker().exists() and unfinished_marker().read_text() == identity):
            raise ValidationError(database.why_not_empty())
        # Its files are in place. To copy them again could undo an erasure that it has carried out.
        return sorted(name for name, checksum in checksums.items() if not _is_whole(payload / name, checksum))
    if not _is_whole(payload / database.file_name, checksums[database.file_name]):
        raise ValidationError(_("The backup's database is damaged or missing, so nothing was restored."))
    database.check_can_load(payload / database.file_name)
    damaged = []
    try:
        for done, name in enumerate(set(checksums) - {database.file_name}, 1):
            is_superseded = name == KEPT_TOKEN and (settings.DATA_DIR / name).exists()  # the backup's may be spent
            if not is_superseded and not _restore(payload / name, settings.DATA_DIR / name, checksums[name]):
                damaged.append(name)
            advance(done)
        if (key := settings.DATA_DIR / "secret-key").exists():
            key.chmod(0o600)
        _load(database, payload / database.file_name, identity)
        os.sync()
    except OSError as error:
        text = _("The backup could not be restored to %(folder)s (%(cause)s). Fix that, and restore it again.")
        raise ValidationError(text % {"folder": settings.DATA_DIR, "cause": cause_of(error)}) from None
    return sorted(damaged)


def _other_kind(checksums: dict[str, str]) -> str:
    if bags.POSTGRESQL in checksums:
        return _("This is a backup of a PostgreSQL database. Set DATABASE_URL to an empty one, and restore it again.")
    return _("This is a backup of the built-in database. Unset DATABASE_URL, and restore it again.")


def _load(database: Database, copy: Path, identity: str) -> None:
    unfinished_marker().write_text(identity)
    os.sync()  # no database may outlast a power cut without its files and the marker
    try:
        database.load(copy)
    except OSError:
        unfinished_marker().unlink()
        raise


def _is_whole(path: Path, checksum: str) -> bool:
    try:
        with path.open("rb") as file:
            return sha256_of(file) == checksum
    except OSError:
        return False


def _restore(source: Path, target: Path, checksum: str) -> bool:
    try:
        with source.open("rb") as file:
            bags.copy_file(file, target, checksum)
    except (FileNotFoundError, ValueError):
        return False
    return True


def take_up_work(backup: Path, restored: set[str]) -> tuple[StoreRegistry, list[Reclosed]]:
    """Free what dead workers held, close what was closed since, and catch up with the stores.

    Call it once the database is up to date.
    """
    stores, lapsed = StoreRegistry(), timezone.now() - timedelta(seconds=1)
    last_capture = _last_capture(stores)
    with transaction.atomic():
        text = _("Restored from the backup of %s. What was logged after that is not here.")
        record(Kind.BACKUP, "restored", text % moment(bags.made_at(backup)), backup.resolve())
        Session.objects.all().delete()  # some have been ended since
        Worker.objects.all().delete()
        for model in (Capture, Patch, WarcImport, Check):
            model.objects.exclude(lease_until=None).update(lease_until=lapsed)
        Package.objects.exclude(held_until=None).update(held_until=lapsed)
        skip_ids(Capture, last_capture)
        Copy.objects.exclude(state=Copy.State.WAITING).update(is_asked=True)  # the stores have moved on since
        folder = settings.CAPTURES_DIR.relative_to(settings.DATA_DIR).as_posix()
        moved_on = StoredFile.objects.exclude(copies__store=stores.data).values_list("pk", "name")
        for ids in batches([pk for pk, name in moved_on if f"{folder}/{name}" in restored], 100):
            now = timezone.now()
            Copy.objects.bulk_create(
                Copy(file_id=pk, store=stores.data, state=Copy.State.GOOD, checked_at=now) for pk in ids
            )
        for erasure in Erasure.objects.filter(is_searched=True, lifted_at=None):
            ask_for_searches(erasure)  # a later capture may have been copied before it was cut
    reclosed = apply_from_backup(stores, backup)
    begin_own_ledger(stores)
    size = sum((backup / bags.PAYLOAD / name).stat().st_size for name in restored)
    # Its own database cannot know of it, and it is to get the snapshots from now on.
    amounts = {"file_count": len(restored), "size": size}
    Backup.objects.get_or_create(amounts, path=str(backup.resolve()), made_at=bags.made_at(backup))
    reclosed += keep_ledgers(stores)
    prepare(stores)
    reclosed += close_for_others_erasures(backup)
    archive_restored.send(Backup)
    unfinished_marker().unlink(missing_ok=True)
    return stores, reclosed


def _last_capture(stores: StoreRegistry) -> int:
    """Return the highest capture id in the stores. It may be newer than the backup, and must not be used again."""
    last = 0
    for store in filter(stores.answers, stores.all):
        try:
            storage = stores.storage(store)
            if thousands := [name for name in storage.listdir("")[0] if name.isdecimal()]:
                numbers = storage.listdir(max(thousands, key=int))[0]
                last = max([last, *(int(name) for name in numbers if name.isdecimal())])
        except OSError as error:
            stores.failed(store, error)
    return last
