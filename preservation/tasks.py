from celery import shared_task

from preservation.erasure import carrying
from preservation.stores import auditing, rounds
from preservation.stores.places import Places


@shared_task
def look_after_stores() -> None:
    rounds.look_after_stores()


@shared_task
def repair_file(name: str) -> None:
    """A reader met damage in this file."""
    auditing.repair(Places(), name)


@shared_task
def carry_out_erasures() -> None:
    """A round does this too, but one may be busy with a large file."""
    carrying.carry_out_erasures(Places())
