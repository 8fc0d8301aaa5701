from typing import Any

from celery.signals import beat_init
from django.db.models import Q

from acquisition.index.seek_maps import map_long_records
from core.jobs import enqueue_on_commit, job, periodic


@periodic(seconds=600, exclusive=True)
def map_remaining_records() -> None:
    """Map the long records that were not mapped as they were indexed."""
    map_long_records(Q())


@beat_init.connect
def map_at_start(**_: Any) -> None:
    """Spare the first readers after an upgrade the wait for the schedule."""
    enqueue_on_commit(map_remaining_records)


@job
def map_wanted_record(resource_id: int) -> None:
    """Map a record that a reader has opened, ahead of the others."""
    map_long_records(Q(pk=resource_id))
