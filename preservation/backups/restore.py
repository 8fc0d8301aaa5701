"""Bringing a backup back into a data folder that has no database."""

import os
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture, Patch, WarcImport, Worker
from core.batches import batches
from core.db.writers import skip_ids
from preservation.backups import bags
from preservation.backups.backup import require_embedded
from preservation.backups.upgrades import database_path
from preservation.closures.ledger import Reclosed, apply_from_backup, keep_ledgers
from preservation.erasure.unknown_files import ask_for_searches
from preservation.models import Backup, Copy, Erasure, StoredFile
from preservation.models.packages import Package
from preservation.stores.copies import sha256_of
from preservation.stores.registry import StoreRegistry, cause_of
from preservation.stores.rounds import prepare
from qa.models import Check


def restore_files(backup: Path, checksums: dict[str, str], advance: Callable[[int], None]) -> list[str]:
    """Restore the files, and return the damaged ones' names. The database comes last, so this can be run again."""
    require_embedded()
    database, payload = database_path(), backup / bags.PAYLOAD
    if database.exists() and database.stat().st_size:
        raise ValidationError(
            _("%s holds an archive already. Set GLEANERY_DATA to a new folder, or stop Gleanery and move %s away.")
            % (settings.DATA_DIR, database.name)
        )
    if not _is_whole(payload / bags.DATABASE, checksums[bags.DATABASE]):
        raise ValidationError(_("The backup's database is damaged or missing, so nothing was restored."))
    damaged = []
    try:
        for done, name in enumerate(set(checksums) - {bags.DATABASE}, 1):
            if not _restore(payload / name, settings.DATA_DIR / name, checksums[name]):
                damaged.append(name)
            advance(done)
        if (key := settings.DATA_DIR / "secret-key").exists():
            key.chmod(0o600)
        for suffix in ("-wal", "-shm"):  # of a database that was moved away
            Path(f"{database}{suffix}").unlink(missing_ok=True)
        _restore(payload / bags.DATABASE, database, checksums[bags.DATABASE])
        os.sync()
    except OSError as error:
        text = _("The backup could not be restored to %(folder)s (%(cause)s). Fix that, and restore it again.")
        raise ValidationError(text % {"folder": settings.DATA_DIR, "cause": cause_of(error)}) from None
    return sorted(damaged)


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
    reclosed = apply_from_backup(backup)
    made_at = datetime.fromtimestamp((backup / bags.PAYLOAD / bags.DATABASE).stat().st_mtime, UTC)
    size = sum((backup / bags.PAYLOAD / name).stat().st_size for name in restored)
    # Its own database cannot know of it, and it is to get the snapshots from now on.
    Backup.objects.create(path=str(backup.resolve()), file_count=len(restored), size=size, made_at=made_at)
    reclosed += keep_ledgers(stores)
    prepare(stores)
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
