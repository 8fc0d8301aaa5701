"""One round of looking after the stores. A periodic job runs one each minute."""

import time
from collections.abc import Callable

from preservation.closures.ledger import keep_ledgers
from preservation.erasure.execution import carry_out_erasures, note_finished
from preservation.erasure.ledger import read_ledgers
from preservation.stores.audit import audit, repair_all
from preservation.stores.damage_mail import report
from preservation.stores.inventory import list_new_files, list_recent_files
from preservation.stores.registry import StoreRegistry
from preservation.stores.removal import carry_out_removals, clear_data_folder

SECONDS = 56  # of which the audit gets at most half, so that a backlog of one job does not starve the other


def prepare(stores: StoreRegistry, list_files: Callable[[StoreRegistry], None] = list_new_files) -> None:
    """List new files and carry out erasures. Call it before any copying, so that nothing erased is spread."""
    keep_ledgers(stores)
    read_ledgers(stores)
    list_files(stores)
    carry_out_erasures(stores)
    carry_out_removals(stores)


def conclude(stores: StoreRegistry) -> None:
    clear_data_folder(stores)
    note_finished()
    stores.note_recoveries()
    report(stores)


def look_after_stores() -> None:
    stores = StoreRegistry()
    prepare(stores, list_recent_files)
    start = time.monotonic()
    audit(stores, start + SECONDS / 2)
    repair_all(stores, max(start + SECONDS, time.monotonic() + SECONDS / 2))
    conclude(stores)
