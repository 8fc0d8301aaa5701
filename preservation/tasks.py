from celery import shared_task

from core.jobs import job, periodic
from preservation.erasure import execution
from preservation.stores import audit, rounds
from preservation.stores.registry import StoreRegistry


@periodic(seconds=60, exclusive=True)
def look_after_stores() -> None:
    rounds.look_after_stores()


@job
def repair_file(name: str) -> None:
    """Repair a file in which a reader met damage."""
    audit.repair(StoreRegistry(), name)


@shared_task
def carry_out_erasures() -> None:
    """A round does this too, but one may be busy with a large file."""
    execution.carry_out_erasures(StoreRegistry())
