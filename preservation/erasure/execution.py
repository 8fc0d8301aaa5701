"""Carrying erasures through. Each step can be tried again, and an erasure is finished only when every store is done."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import BorrowedPayload, Capture, WarcFile
from acquisition.worker.shared_cache import shared_cache
from collection.audit.watching import changing
from core.db.sqlite_log import empty_log
from core.locks import alone, locked
from preservation.erasure.adoption import adopt_replacements
from preservation.erasure.index_removal import hide
from preservation.erasure.ledger import write_orders
from preservation.erasure.leftovers import clear_database_copies
from preservation.erasure.replacement import causes_of, replace_file
from preservation.erasure.unindexed import Search
from preservation.erasure.unknown_files import ask_for_searches, search_stores
from preservation.models import ErasedRecord, Erasure, Removal, StoredFile
from preservation.stores.audit import repair_all
from preservation.stores.inventory import list_new_files
from preservation.stores.registry import StoreRegistry, cause_of, stores_locked
from preservation.stores.removal import carry_out_removals

log = logging.getLogger(__name__)


def begin_erasures(stores: StoreRegistry) -> list[Erasure]:
    """Tell the stores of new orders, and hide what they cover. Return the orders whose files are still unsearched."""
    write_orders(stores)
    with locked("hiding"):
        unsearched = list(Erasure.objects.filter(finished_at=None, is_searched=False))
        for erasure in unsearched:
            hide(erasure)
    return unsearched


def carry_out_erasures(stores: StoreRegistry) -> None:
    unsearched = begin_erasures(stores)  # before anything that may be slow or fail
    open_orders = Erasure.objects.filter(finished_at=None)
    awaiting_imports = Erasure.objects.filter(unsearched_files__isnull=False).distinct()
    unsearched_stores = Removal.objects.filter(name=Removal.STRAYS, done_at=None)
    waiting_files = WarcFile.objects.filter(awaits_erasure=True)
    if not any(work.exists() for work in (open_orders, awaiting_imports, unsearched_stores, waiting_files)):
        return
    with alone("erasing") as is_ours:
        if not is_ours:
            return
        open_orders.exclude(problem="").update(problem="")
        list_new_files(stores)
        if unsearched or unsearched_stores.exists():
            with _noting_failure(open_orders, _("The stores could not be searched for replaced files")):
                adopt_replacements(stores)
        for erasure in unsearched:
            with _noting_failure(open_orders.filter(pk=erasure.pk), _("The search could not be finished")):
                Search(erasure).run(WarcFile.objects.all())
                ask_for_searches(erasure)
                open_orders.filter(pk=erasure.pk).update(is_searched=True)
        for erasure in awaiting_imports.all():
            _search_imports(erasure)
        search_stores(stores)  # before any cutting: a revisit in an unknown file may need an erased record's payload
        repair_all(stores, among=StoredFile.objects.filter(erasure__in=open_orders))
        _replace_files(stores)
        carry_out_removals(stores)
        note_finished()


def _search_imports(erasure: Erasure) -> None:
    """Search the files that were imported after the order was given."""
    for pk in list(erasure.unsearched_files.values_list("pk", flat=True)):
        with _noting_failure(Erasure.objects.filter(pk=erasure.pk), _("The search could not be finished")):
            Search(erasure).run(WarcFile.objects.filter(pk=pk))
            erasure.unsearched_files.remove(pk)


def _replace_files(stores: StoreRegistry) -> None:
    """Replace the waiting files, first those that borrow payloads. One that also lends may need a second pass."""
    waiting = WarcFile.objects.filter(awaits_erasure=True).exclude(stored=None)
    borrowing = waiting.filter(pk__in=BorrowedPayload.objects.values("resource__file"))
    for pk in [*borrowing.values_list("pk", flat=True), *waiting.values_list("pk", flat=True)]:
        with stores_locked():
            if warc := waiting.filter(pk=pk).select_related("stored").first():
                concerned = Erasure.objects.filter(pk__in=causes_of(warc).values("erasure"))
                with _noting_failure(concerned, _("The file %s could not be replaced") % warc.name):
                    replace_file(stores, warc)


@contextmanager
def _noting_failure(erasures: QuerySet[Erasure], what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.warning("%s (%s).", what, error)
        erasures.update(problem=f"{what} ({cause_of(error)}).")


def note_finished() -> None:
    waiting = WarcFile.objects.filter(awaits_erasure=True)
    captures = Capture.objects.filter(Q(pk__in=waiting.values("capture")) | Q(imports__in=waiting.values("source")))
    uncut = ErasedRecord.objects.filter(Q(file__isnull=False) | Q(capture__in=captures), erasure=OuterRef("pk"))
    unremoved = Removal.objects.filter(erasure=OuterRef("pk"), done_at=None)
    done = Erasure.objects.filter(~Exists(uncut), ~Exists(unremoved), finished_at=None, is_searched=True)
    for erasure in done.all():
        with locked("hiding"):  # a capture that ended just as the order was given may have slipped past both
            if not erasure.lifted_at and hide(erasure):
                continue
        if not empty_log():
            problem = _("The database's log still holds erased text, because another process is reading from it.")
            done.filter(pk=erasure.pk).update(problem=problem)
            continue
        try:
            shared_cache().clear()  # it may also hold what no capture has yet brought into the index
        except OSError as error:
            problem = _("The folder of shared responses could not be emptied (%s).") % cause_of(error)
            done.filter(pk=erasure.pk).update(problem=problem)
            continue
        deleted = clear_database_copies(erasure)
        with transaction.atomic(), changing(Erasure.objects.filter(pk=erasure.pk)):
            if done.filter(pk=erasure.pk).update(finished_at=timezone.now(), problem="") and deleted:
                text = ngettext(
                    "%d copy of the database from before an upgrade was deleted.",
                    "%d copies of the database from before upgrades were deleted.",
                    deleted,
                )
                erasure.add_remark(text % deleted)
