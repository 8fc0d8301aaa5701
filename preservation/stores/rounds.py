"""One round of looking after the stores. A periodic job runs one each minute."""

import time

from preservation.erasure.execution import carry_out_erasures, note_finished
from preservation.erasure.ledger import read_ledgers
from preservation.stores.audit import audit, mend_all
from preservation.stores.damage_mail import report
from preservation.stores.inventory import enrol
from preservation.stores.registry import StoreRegistry
from preservation.stores.removal import carry_out_removals, clear_data_folder

SECONDS = 56  # of which the audit gets at most half, so that a backlog of one job does not starve the other


def prepare(places: StoreRegistry) -> None:
    """Erasures come before any copying, so that nothing erased is spread."""
    read_ledgers(places)
    enrol(places)
    carry_out_erasures(places)
    carry_out_removals(places)


def conclude(places: StoreRegistry) -> None:
    clear_data_folder(places)
    note_finished()
    places.note_recoveries()
    report(places)


def look_after_stores() -> None:
    places = StoreRegistry()
    prepare(places)
    start = time.monotonic()
    audit(places, start + SECONDS / 2)
    mend_all(places, max(start + SECONDS, time.monotonic() + SECONDS / 2))
    conclude(places)
