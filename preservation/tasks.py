from core.jobs import enqueue_on_commit, job, periodic
from preservation.closures.ledger import keep_ledgers
from preservation.erasure import execution
from preservation.models import ClosureChange
from preservation.stores import audit, rounds
from preservation.stores.registry import StoreRegistry


@periodic(seconds=60, exclusive=True)
def look_after_stores() -> None:
    rounds.look_after_stores()


@periodic(seconds=10)
def write_closures() -> None:
    if ClosureChange.objects.exists():
        keep_ledgers(StoreRegistry())


@job
def repair_file(name: str) -> None:
    """Repair a file in which a reader met damage."""
    audit.repair(StoreRegistry(), name)


@job
def carry_out_erasures() -> None:
    """Hide erased content at once, even while `finish_erasures` or a round is busy with a large file."""
    execution.begin_erasures(StoreRegistry())
    enqueue_on_commit(finish_erasures)


@job
def finish_erasures() -> None:
    execution.carry_out_erasures(StoreRegistry())
