"""Checking one copy, and writing one from a good one. Whoever writes holds `stores_locked`."""

import errno
import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryFile
from typing import IO

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from crawler.warc.checksums import BLOCK
from preservation.models import Copy, FileEvent, StoredFile
from preservation.stores.events import record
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


def check(places: StoreRegistry, copy: Copy, spool: IO[bytes] | None = None) -> bool:
    """Read it all, and record its state. False if its store did not answer, which says nothing of the copy."""
    if not (found := _examine(places, copy, spool)):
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
def good_copy(places: StoreRegistry, file: StoredFile) -> Iterator[IO[bytes] | None]:
    """An open file on a disk, whose checksum has just been found right; None if no store in reach has one."""
    with ExitStack() as stack:
        copies = file.copies.filter(store__in=places.all, state=State.GOOD).select_related("store")
        for copy in sorted(copies, key=lambda copy: places.all.index(copy.store)):
            storage = places.storage(copy.store)
            try:
                spool = None if isinstance(storage, Folder) else stack.enter_context(scratch_file())
                if not check(places, copy, spool) or copy.state != State.GOOD:
                    continue
                content = spool or stack.enter_context(storage.open(file.name))
                content.seek(0)
            except _SpoolError as error:
                places.failed(places.data, error.args[0])
            except OSError:
                continue
            else:
                yield content
                return
        yield None


def scratch_file() -> IO[bytes]:
    """In the data folder, since /tmp is often small."""
    return TemporaryFile(dir=settings.CAPTURES_DIR)


def mend(places: StoreRegistry, file: StoredFile) -> None:
    """Write each copy that is not yet made, damaged or missing, and read it back."""
    lacking = file.copies.filter(store__in=places.kept).exclude(state=State.GOOD).select_related("store")
    if not any(places.takes_files(copy.store) for copy in lacking):
        return
    with good_copy(places, file) as content:
        lacking.update(tried_at=timezone.now())
        for copy in lacking.all() if content else ():  # afresh, with those that were just found bad
            if content and places.takes_files(copy.store):
                _write(places, copy, content)


def _write(places: StoreRegistry, copy: Copy, content: IO[bytes]) -> None:
    """What is there is looked at first: someone may have put it right, and a good copy is never written over."""
    is_new, storage = copy.state == State.WAITING, places.storage(copy.store)
    if not (found := _examine(places, copy)):
        return
    detail = _("A whole copy was found in place.")
    if found[0] != State.GOOD:
        try:
            if found[0] == State.DAMAGED and not isinstance(storage, Folder):
                storage.delete(copy.file.name)  # or a bucket that keeps versions would keep the damaged one
            storage.save(copy.file.name, File(content))
            if not (found := _examine(places, copy)):
                return
            if found[0] != State.GOOD:
                raise OSError(errno.EIO, _("a file that was written to it did not read back the same"))
        except OSError as error:
            places.failed(copy.store, error)
            return
        detail = _("Copied, and read back whole.") if is_new else _("Restored from a good copy, and read back whole.")
    with transaction.atomic():
        _set(copy, State.GOOD)
        record(copy, Kind.REPLICATION if is_new else Kind.RECOVERY, detail)


def _set(copy: Copy, state: Copy.State) -> None:
    changes = {"state": state, "checked_at": timezone.now(), "is_asked": False}
    vars(copy).update(changes)
    Copy.objects.filter(pk=copy.pk).update(**changes)


def _examine(places: StoreRegistry, copy: Copy, spool: IO[bytes] | None = None) -> tuple[Copy.State, str] | None:
    """A file that cannot be read is damaged only if its store answers, and it then fails again."""
    for afresh in (False, True):
        if not places.answers(copy.store, afresh=afresh):
            return None
        try:
            with places.storage(copy.store).open(copy.file.name) as content:
                checksum, size = sha256_of(content, _writer(spool)), content.tell()
        except FileNotFoundError:
            return (State.MISSING, _("The file is missing.")) if places.answers(copy.store, afresh=True) else None
        except OSError:
            continue
        if checksum == copy.file.sha256:
            return State.GOOD, _("Its SHA-256 is right.")
        if size != copy.file.size:
            return State.DAMAGED, _("It has %(size)s bytes, and should have %(right)s.") % {
                "size": f"{size:,}",
                "right": f"{copy.file.size:,}",
            }
        return State.DAMAGED, _("Its SHA-256 is wrong.")
    return (State.DAMAGED, _("The file cannot be read.")) if places.answers(copy.store, afresh=True) else None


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
