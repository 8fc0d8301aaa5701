"""A snapshot of the closures is kept in every store and in the latest backups, where it outlasts the database.

The database notes when it last wrote to each store. A later file there means that the database was restored.
"""

import gzip
import json
import logging
import secrets
import zlib
from contextlib import suppress
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

from django.conf import settings
from django.core.files.base import ContentFile
from django.utils import timezone

from core.db.id_lists import among
from core.locks import locked
from preservation.closures.reapplication import close_for_erasures, reapply
from preservation.closures.snapshot import take_snapshot
from preservation.models import Backup, ClosureChange, Store
from preservation.stores.folders import written_whole
from preservation.stores.registry import StoreRegistry

NAME = "closures.jsonl.gz"  # its date on one line, and the snapshot on the next
MAX_BACKUPS = 50

log = logging.getLogger(__name__)


class Reclosed(NamedTuple):
    as_of: datetime
    lines: list[str]


def note_change() -> None:
    """Ask for a new snapshot. Call it in the transaction that closes or opens something."""
    ClosureChange.objects.create()


def keep_ledgers(stores: StoreRegistry) -> list[Reclosed]:
    """Apply the snapshots that are later than the database, and then write a new one where it is due."""
    with locked("closures"):
        applied = []
        reachable = []
        is_due = False
        latest = Store.objects.get(pk=stores.data.pk).closures_at
        for store in filter(stores.answers, stores.all):
            written_at = Store.objects.get(pk=store.pk).closures_at
            try:
                with stores.storage(store).open(NAME) as file:
                    found_at, snapshot = _read(file, written_at)
            except FileNotFoundError:
                found_at, snapshot = None, None
            except OSError as error:
                stores.failed(store, error)
                continue
            if found_at and snapshot:
                applied.append(_apply(found_at, snapshot))
            reachable.append(store)
            is_due |= not found_at or found_at != written_at or written_at != latest
        changes = list(ClosureChange.objects.values_list("pk", flat=True))
        if changes or is_due:
            # A clock can be set back, and a snapshot must still be later than the last.
            now = max(timezone.now(), latest + timedelta.resolution) if latest else timezone.now()
            _write_everywhere(stores, reachable, now)
            ClosureChange.objects.filter(pk__in=among(changes)).delete()
        return applied


def apply_from_backup(stores: StoreRegistry, backup: Path) -> list[Reclosed]:
    """Apply the snapshots that were added to a backup after it was made. Call it before `begin_own_ledger`.

    Only the archive that made the backup has its erasures carried out. Any other writer may have been a rehearsal.
    """
    maker = Store.objects.get(pk=stores.data.pk).restore_id
    return [
        _apply(found_at, snapshot if writer == maker else snapshot | {"erasures": {}})
        for found_at, writer, snapshot in _snapshots_in(backup)
    ]


def close_for_others_erasures(backup: Path) -> list[Reclosed]:
    """Take down what the backup's remaining erasures cover. Call it once those in the stores have been taken up."""
    return [Reclosed(at, close_for_erasures(snapshot)) for at, _writer, snapshot in _snapshots_in(backup)]


def _snapshots_in(backup: Path) -> list[tuple[datetime, str, dict[str, Any]]]:
    """Return a backup's snapshots, oldest first, each with its date and its writer's restore id."""
    found = []
    for path in backup.glob(f"*-{NAME}"):
        with path.open("rb") as file:
            found_at, snapshot = _read(file, None)
        if found_at and snapshot:
            writer = path.name.removesuffix(f"-{NAME}").partition("-")[2]
            found.append((found_at, writer, snapshot))
    return sorted(found, key=itemgetter(0))


def begin_own_ledger(stores: StoreRegistry) -> None:
    """Give a restored archive its own file in each backup. It may be a rehearsal, beside an archive that lives on."""
    Store.objects.filter(pk=stores.data.pk).update(restore_id=secrets.token_hex(4))


def _apply(found_at: datetime, snapshot: dict[str, Any]) -> Reclosed:
    lines = reapply(snapshot)
    for line in lines:
        log.info("Closed again after a restore: %s", line)
    return Reclosed(found_at, lines)


def _read(file: IO[bytes], since: datetime | None) -> tuple[datetime | None, dict[str, Any] | None]:
    """Return a file's date, and its snapshot if that is later than `since`. A damaged file has neither."""
    try:
        with gzip.open(file, "rt") as lines:
            at = datetime.fromisoformat(json.loads(lines.readline()))
            return at, json.loads(lines.read()) if not since or at > since else None
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError):
        log.warning("A copy of %s is damaged, and is left out.", NAME)
        return None, None


def _write_everywhere(stores: StoreRegistry, reachable: list[Store], now: datetime) -> None:
    content = gzip.compress("\n".join(json.dumps(part, default=str) for part in (now, take_snapshot())).encode(), 3)
    # First, so that our own file never passes for a later one. A store that misses this gets it when it is back.
    Store.objects.filter(pk__in=[store.pk for store in reachable]).update(closures_at=now)
    for store in reachable:
        try:
            stores.storage(store).save(NAME, ContentFile(content))
        except OSError as error:
            stores.failed(store, error)
    restore_id = Store.objects.get(pk=stores.data.pk).restore_id
    name = "-".join(filter(None, [f"{zlib.crc32(bytes(settings.DATA_DIR)):08x}", restore_id, NAME]))
    for backup in map(Path, Backup.objects.order_by("-pk").values_list("path", flat=True)[:MAX_BACKUPS]):
        with suppress(OSError):  # it has been moved away, or made read-only
            if (backup / "bagit.txt").exists():
                with written_whole(backup / name) as file:
                    file.write(content)
