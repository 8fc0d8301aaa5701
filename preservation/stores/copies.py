"""Checking one copy, writing one from a good one, and recording both. Whoever writes holds `stores_locked`."""

import errno
import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture
from collection.timeline import note
from crawler.shortages import raise_if_shortage
from crawler.warc.checksums import BLOCK
from preservation.models import Copy, FileEvent, StoredFile
from preservation.stores.folders import Folder
from preservation.stores.registry import StoreRegistry

State, Kind = Copy.State, FileEvent.Kind


class _SpoolError(Exception):
    """The fault is the data folder's, and not that of the store which was being read."""


def sha256_of(file: IO[bytes], each_block: Callable[[bytes], object] = len) -> str:
    checksum = hashlib.sha256()
    while block := file.read(BLOCK):
        checksum.update(block)
        each_block(block)
    return checksum.hexdigest()


def check(stores: StoreRegistry, copy: Copy, spool: IO[bytes] | None = None) -> bool:
    """Read a copy and record its state. Return False if its store did not answer, which says nothing of the copy."""
    if not (found := _examine(stores, copy, spool)):
        return False
    state, detail = found
    with transaction.atomic():
        recorded = Copy.objects.select_for_update().filter(pk=copy.pk).values_list("state", flat=True).first()
        if not recorded:  # it was removed while a reader, who holds no lock, was checking it
            return False
        is_news = state != recorded
        _set(copy, state)
        if is_news or state == State.GOOD:
            record(copy, Kind.CHECK, detail, succeeded=state == State.GOOD)
    return True


@contextmanager
def good_copy(stores: StoreRegistry, file: StoredFile) -> Iterator[IO[bytes] | None]:
    """Yield a file on a disk whose checksum has just been found right, or None if no store in reach has one."""
    with ExitStack() as stack:
        copies = file.copies.filter(store__in=stores.readable, state=State.GOOD).select_related("store")
        for copy in sorted(copies, key=lambda copy: stores.readable.index(copy.store)):
            storage = stores.storage(copy.store)
            try:
                spool = None if storage.is_on_disk else stack.enter_context(scratch_file())
                if not check(stores, copy, spool) or copy.state != State.GOOD:
                    continue
                content = spool or stack.enter_context(storage.open(file.name))
                content.seek(0)
            except _SpoolError as error:
                stores.failed(stores.data, error.args[0])
            except OSError as error:
                raise_if_shortage(error)
                continue
            else:
                yield content
                return
        yield None


def scratch_file() -> IO[bytes]:
    """Return a temporary file in the data folder, since /tmp is often small."""
    return TemporaryFile(dir=settings.CAPTURES_DIR)


def write_copies(stores: StoreRegistry, file: StoredFile) -> None:
    """Write each copy that is not yet made, damaged or missing, and read it back."""
    lacking = file.copies.filter(store__in=stores.kept).exclude(state=State.GOOD).select_related("store")
    if not any(stores.takes_files(copy.store) for copy in lacking):
        return
    with good_copy(stores, file) as content:
        lacking.update(tried_at=timezone.now())
        for copy in lacking.all():  # afresh, with those that were just found bad
            if content and stores.takes_files(copy.store):
                _write(stores, copy, content)


def _write(stores: StoreRegistry, copy: Copy, content: IO[bytes]) -> None:
    """Write a copy unless it proves good: someone may have put it right, and a good copy is never written over."""
    is_new, storage = copy.state == State.WAITING, stores.storage(copy.store)
    if not (found := _examine(stores, copy)):
        return
    detail = _("A whole copy was found in place.")
    if found[0] != State.GOOD:
        try:
            if found[0] == State.DAMAGED and not isinstance(storage, Folder):
                storage.delete(copy.file.name)  # or a bucket that keeps versions would keep the damaged one
            storage.save(copy.file.name, File(content))
            if not (found := _examine(stores, copy)):
                return
            if found[0] != State.GOOD:
                raise OSError(errno.EIO, _("a file that was written to it did not read back the same"))
        except OSError as error:
            stores.failed(copy.store, error)
            return
        detail = _("Copied, and read back whole.") if is_new else _("Restored from a good copy, and read back whole.")
    with transaction.atomic():
        _set(copy, State.GOOD)
        record(copy, Kind.REPLICATION if is_new else Kind.RECOVERY, detail)


def _set(copy: Copy, state: Copy.State) -> None:
    changes = {"state": state, "checked_at": timezone.now(), "is_asked": False}
    vars(copy).update(changes)
    Copy.objects.filter(pk=copy.pk).update(**changes)


def _examine(stores: StoreRegistry, copy: Copy, spool: IO[bytes] | None = None) -> tuple[Copy.State, str] | None:
    """Return a copy's state and why. An unreadable file is damaged only if its store answers, and it fails again."""
    for afresh in (False, True):
        if not stores.answers(copy.store, afresh=afresh):
            return None
        try:
            with stores.storage(copy.store).open(copy.file.name) as content:
                checksum, size = sha256_of(content, _writer(spool)), content.tell()
        except FileNotFoundError:
            return (State.MISSING, _("The file is missing.")) if stores.answers(copy.store, afresh=True) else None
        except OSError as error:
            raise_if_shortage(error)
            continue
        if checksum == copy.file.sha256:
            return State.GOOD, _("Its SHA-256 is right.")
        if size != copy.file.size:
            sizes = {"size": f"{size:,}", "right": f"{copy.file.size:,}"}
            return State.DAMAGED, _("It has %(size)s bytes, and should have %(right)s.") % sizes
        return State.DAMAGED, _("Its SHA-256 is wrong.")
    return (State.DAMAGED, _("The file cannot be read.")) if stores.answers(copy.store, afresh=True) else None


def _writer(spool: IO[bytes] | None) -> Callable[[bytes], object]:
    if not spool:
        return len

    def write(block: bytes) -> None:
        try:
            spool.write(block)
            spool.flush()
        except OSError as error:
            raise _SpoolError(error) from error

    spool.seek(0)
    spool.truncate()
    return write


def record(copy: Copy, kind: FileEvent.Kind, detail: str, *, succeeded: bool = True) -> None:
    file = copy.file
    event = {"name": file.name, "store": copy.store.address, "kind": kind, "succeeded": succeeded}
    if kind == FileEvent.Kind.CHECK and succeeded:
        FileEvent.objects.filter(**event).delete()
    is_damage = kind == FileEvent.Kind.CHECK and not succeeded
    FileEvent.objects.create(warc_id=file.warc_id, detail=detail, is_news=is_damage, **event)
    short = file.name.rpartition("/")[2]
    if is_damage:
        is_missing = copy.state == State.MISSING
        text = _("A copy of the file %s is missing") if is_missing else _("A copy of the file %s is damaged")
        note(_sites_of(file), None, "file-damaged", text % short)
    elif kind == FileEvent.Kind.RECOVERY and succeeded:
        note(_sites_of(file), None, "file-repaired", _("The file %s was restored from a good copy") % short)


def _sites_of(file: StoredFile) -> list[int]:
    capture_id = file.capture_id or (file.warc and file.warc.capture_id)
    source_id = file.source_id or (file.warc and file.warc.source_id)
    captures = Capture.objects.filter(Q(imports=source_id) if source_id else Q(pk=capture_id))
    return list(captures.values_list("site", flat=True).distinct())
