from celery import shared_task

from preservation.erasure import execution
from preservation.stores import audit, rounds
from preservation.stores.registry import StoreRegistry


@shared_task
def look_after_stores() -> None:
    rounds.look_after_stores()


@shared_task
def repair_file(name: str) -> None:
    """A reader met damage in this file."""
    audit.repair(StoreRegistry(), name)


@shared_task
def carry_out_erasures() -> None:
    """A round does this too, but one may be busy with a large file."""
    execution.carry_out_erasures(StoreRegistry())
