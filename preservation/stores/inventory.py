"""Listing new files, and the copies that each store is to hold."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from acquisition.external.files import ALIAS, drop_working_copies, locate
from acquisition.models import Capture, WarcFile, WarcImport
from acquisition.sweeps import Sweep
from acquisition.warc_files import stored_name
from core.batches import batches
from core.db.id_lists import ids_of
from core.db.writers import insert, insert_rows
from preservation.models import Copy, Store, StoredFile
from preservation.models.stores import EXTERNAL_COPY
from preservation.stores.copies import sha256_of
from preservation.stores.log_bundles import zip_logs
from preservation.stores.registry import StoreRegistry, stores_locked

Kind = StoredFile.Kind
Arrival = tuple[StoredFile, datetime | None]  # unsaved, and when its checksum was taken


def list_new_files(stores: StoreRegistry) -> None:
    """List the files of captures and imports that have ended. Until then, their folders are another process's."""
    _list(stores, ids_of(_unlisted()))
    _plan_copies(stores, StoredFile.objects.all())


def list_recent_files(stores: StoreRegistry) -> None:
    """Do as `list_new_files`, without looking at every file."""
    sweeps = {
        "pk": Sweep("unlisted files", WarcFile),
        "capture": Sweep("files of captures", Capture, with_stretch=False),
        "source": Sweep("files of imports", WarcImport, with_stretch=False),
    }
    ids = set()
    for via, sweep in sweeps.items():
        ids.update(ids_of(sweep.narrow(_unlisted(), via)))
    if _list(stores, ids):
        for sweep in sweeps.values():
            sweep.finish()
    sweep = Sweep("copies", StoredFile, key=[store.pk for store in stores.kept])
    _plan_copies(stores, sweep.narrow(StoredFile.objects.all()))
    sweep.finish()


def _unlisted() -> QuerySet[WarcFile]:
    new = WarcFile.objects.filter(stored=None).exclude(capture__state__in=Capture.UNDER_WAY)
    return new.filter(Q(source=None) | Q(source__state=WarcImport.State.FINISHED))


def _list(stores: StoreRegistry, file_ids: Iterable[int]) -> bool:
    """List these files and any logs that wait. Return False if some files are left for the next round."""
    new = _unlisted()
    is_whole = True
    for ids in batches(sorted(file_ids), 200):
        with stores_locked():
            warcs = list(new.filter(pk__in=ids).select_related("capture", "source").order_by("pk"))
            arrivals = _with_originals(warcs)
            with transaction.atomic():
                still_there = set(WarcFile.objects.filter(pk__in=ids).select_for_update().values_list("pk", flat=True))
                if len(still_there) == len(warcs):
                    add_files(stores, arrivals)
                else:
                    is_whole = False
    _add_logs(stores)
    return is_whole


def describe(path: Path, kind: Kind, **owner: Any) -> Arrival:
    """Describe a file that has just been written below CAPTURES_DIR."""
    with path.open("rb") as file:
        checksum = sha256_of(file)
        return StoredFile(name=stored_name(path), kind=kind, size=file.tell(), sha256=checksum, **owner), timezone.now()


def add_files(stores: StoreRegistry, arrivals: Sequence[Arrival]) -> None:
    insert([file for file, _at in arrivals])
    born = []
    for file, at in arrivals:
        if extent := locate(file.name):
            _add_external_copies(stores, file, extent.place, at)
        else:
            born.append((file.pk, at or timezone.now()))
    insert_rows(Copy(store=stores.data, state=Copy.State.GOOD), ["file", "checked_at"], born)
    for store in stores.all[1:]:
        insert_rows(Copy(store=store), ["file"], [(pk,) for pk, _at in born])


def _add_external_copies(stores: StoreRegistry, file: StoredFile, place: str, at: datetime | None) -> None:
    """List a file that lies in an external place. That stands in for the main store, but not for the replicas."""
    store = Store.objects.get_or_create(address=ALIAS + place)[0]
    found = Copy(file_id=file.pk, store=store, state=Copy.State.GOOD, checked_at=at or timezone.now())
    Copy.objects.bulk_create([found, *(Copy(file_id=file.pk, store=replica) for replica in stores.kept[1:])])


def _with_originals(warcs: list[WarcFile]) -> list[Arrival]:
    arrivals: list[Arrival] = []
    last_in_folder = {PurePosixPath(warc.name).parent: warc for warc in warcs if warc.capture_id}
    for warc in warcs:
        file = StoredFile(name=warc.name, kind=Kind.WARC, size=warc.size, sha256=warc.sha256, warc=warc)
        file.awaits_papers = last_in_folder.get(PurePosixPath(warc.name).parent) == warc
        at = warc.capture.finished_at if warc.capture else None
        arrivals.append((file, warc.source.uploaded_at if warc.source else at))
    for source in {warc.source for warc in warcs if warc.source and locate(warc.name)}:
        drop_working_copies(source)  # if its process was killed before it could
    originals = WarcImport.objects.filter(pk__in={warc.source_id for warc in warcs}, stored=None).exclude(stored_as="")
    for source in originals.exclude(files__name=F("stored_as")):
        details = {"name": source.stored_as, "size": source.size, "sha256": source.sha256}
        arrivals.append((StoredFile(kind=Kind.ORIGINAL, source=source, **details), source.uploaded_at))
        _remove_unindexed_members(source)
    return arrivals


def _add_logs(stores: StoreRegistry) -> None:
    """Zip and list logs. On a full disk they wait; WARC files do not, since moving those may be what makes room."""
    waiting = WarcFile.objects.filter(stored__awaits_papers=True)
    for ids in batches(list(waiting.values_list("pk", flat=True)), 50):
        with stores_locked():
            try:
                zipped = [(warc, zip_logs(warc)) for warc in waiting.filter(pk__in=ids)]
                arrivals = [describe(path, Kind.LOGS, capture_id=warc.capture_id) for warc, path in zipped if path]
            except OSError as error:
                stores.failed(stores.data, error)
                return
            with transaction.atomic():
                add_files(stores, arrivals)
                StoredFile.objects.filter(warc__in=ids).update(awaits_papers=False)


def _remove_unindexed_members(source: WarcImport) -> None:
    """Delete unpacked files that the index does not use. The original has them; no audit or erasure would see these."""
    used = set(source.files.values_list("name", flat=True))
    for path in list((settings.CAPTURES_DIR / source.stored_as).parent.glob("attempt-*/**/*")):
        if path.is_file() and stored_name(path) not in used:
            path.unlink()


def _plan_copies(stores: StoreRegistry, files: QuerySet[StoredFile]) -> None:
    """Add the copies of these files that a store which is new in the settings is to hold."""
    for store in stores.kept:
        is_lacking = ~Exists(Copy.objects.filter(store=store, file=OuterRef("pk")))
        if store == stores.main:
            is_lacking = ~Exists(Copy.objects.filter(Q(store=store) | EXTERNAL_COPY, file=OuterRef("pk")))
        for ids in batches(ids_of(files.filter(is_lacking))):
            with stores_locked():
                lacking = StoredFile.objects.filter(is_lacking, pk__in=ids)
                insert_rows(Copy(store=store), ["file"], list(lacking.values_list("pk")))
