"""The rolling audit, which reads every copy within a month, and the copying and repairs that follow from it."""

import time
from collections.abc import Iterator
from datetime import timedelta
from statistics import fmean

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture
from preservation.models import Copy, FileEvent, StoredFile
from preservation.models.stores import OWNERLESS
from preservation.stores import log_bundles
from preservation.stores.copies import check, good_copy, record, write_copies
from preservation.stores.inventory import list_new_files
from preservation.stores.registry import StoreRegistry, stores_locked

MONTH = timedelta(days=30)
# A copy is read again once it is DUE. Those past EARLY are read at a steady pace, so that one busy day's files
# do not all fall due together.
EARLY, DUE = timedelta(days=14), timedelta(days=25)
ROUND = timedelta(minutes=1)
_AT_ONCE = 5000


def made_copies(stores: StoreRegistry) -> QuerySet[Copy]:
    return Copy.objects.filter(store__in=stores.readable).exclude(state=Copy.State.WAITING)


def audit(stores: StoreRegistry, deadline: float) -> None:
    for pk in _due_copies(stores):
        if time.monotonic() > deadline:
            return
        audit_copy(stores, pk)


def _due_copies(stores: StoreRegistry) -> Iterator[int]:
    now = timezone.now()
    copies = made_copies(stores).filter(store__in=[store for store in stores.readable if stores.answers(store)])
    asked = Copy.objects.filter(is_asked=True)  # apart, or SQLite would read each store's copies
    yield from list(copies.filter(pk__in=asked).values_list("pk", flat=True)[:_AT_ONCE])
    aged = copies.filter(checked_at__lt=now - EARLY).order_by("checked_at")
    if oldest := list(aged.values_list("pk", "checked_at", "file__size")[:_AT_ONCE]):
        total = _estimated_bytes([size for _pk, _at, size in oldest]) * len(stores.kept)
        allowance = total * (ROUND / DUE)
        for pk, checked_at, size in oldest:
            if allowance <= 0 and checked_at and checked_at > now - DUE:
                return
            allowance -= size
            yield pk


def _estimated_bytes(sample: list[int]) -> float:
    """Estimate the size of all files from a sample of sizes. Adding them up would read the whole table."""
    ids = StoredFile.objects.order_by("pk").values_list("pk", flat=True)
    count = (ids.last() or 0) - (ids.first() or 0) + 1
    return count * fmean(sample)


def audit_copy(stores: StoreRegistry, pk: int) -> Copy | None:
    """Check one copy and return it. Return None if it could not be checked, or is no longer kept."""
    with stores_locked():
        wanted = StoredFile.objects.filter(pk=OuterRef("file")).exclude(OWNERLESS)
        copy = Copy.objects.filter(Exists(wanted), pk=pk).select_related("file__capture", "store").first()
        if not copy or not check(stores, copy):
            return None
        capture = copy.file.capture
        if capture and capture.state != Capture.State.DELETED and log_bundles.lacks_log(copy.file.name):
            _restore_logs(stores, copy)
        return copy


def _restore_logs(stores: StoreRegistry, copy: Copy) -> None:
    with good_copy(stores, copy.file) as content:
        try:
            if content and log_bundles.put_back(copy.file.name, content):
                record(copy, FileEvent.Kind.RECOVERY, _("The capture's folder had lost its log, which was put back."))
        except OSError as error:
            stores.failed(stores.data, error)


def repair_all(
    stores: StoreRegistry, deadline: float = float("inf"), among: QuerySet[StoredFile] | None = None
) -> None:
    """Repair bad copies, then make first copies. A file that is about to be replaced is not spread further."""
    files = (StoredFile.objects.all() if among is None else among).exclude(OWNERLESS).exclude(warc__awaits_erasure=True)
    sources = Copy.objects.filter(file=OuterRef("file"), state=Copy.State.GOOD, store__in=stores.readable)
    for states in (Copy.BAD, [Copy.State.WAITING]):
        lacking = Copy.objects.filter(Exists(sources), state__in=states)
        lacking = lacking.filter(store__in=[store for store in stores.kept if stores.takes_files(store)])
        lacking = lacking if among is None else lacking.filter(file__in=among)
        in_line = lacking.order_by(F("tried_at").asc(nulls_first=True), "file").values_list("file", flat=True)
        for pk in dict.fromkeys(in_line):
            if time.monotonic() > deadline or not any(map(stores.takes_files, stores.kept)):
                return
            with stores_locked():
                if file := files.filter(pk=pk).first():
                    write_copies(stores, file)


def repair(stores: StoreRegistry, name: str) -> None:
    """Check one file out of turn, and write its bad copies afresh from a good one."""
    files = StoredFile.objects.filter(name=name).exclude(OWNERLESS)
    if not files.exists():
        list_new_files(stores)
    with stores_locked():
        if file := files.select_related("warc").first():
            for copy in made_copies(stores).filter(file=file, state=Copy.State.GOOD).select_related("store"):
                check(stores, copy)
            if not (file.warc and file.warc.awaits_erasure):
                write_copies(stores, file)


def ask_for_check(copies: QuerySet[Copy]) -> int:
    """Mark copies for the next round to check, and return their number."""
    return Copy.objects.filter(pk__in=copies.values("pk")).exclude(state=Copy.State.WAITING).update(is_asked=True)
