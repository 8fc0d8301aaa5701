from typing import Any

from celery.signals import beat_init
from django.db.models import Q

from acquisition.index.seek_maps import map_long_records
from acquisition.models import Capture, Resource
from acquisition.sweeps import Sweep, stretch, within
from core.jobs import enqueue_on_commit, job, periodic, stopping

REVIEWED = 100_000  # resources in each run, besides those of new captures


@periodic(seconds=600, exclusive=True)
def map_remaining_records() -> None:
    """Map the long records that were not mapped as they were indexed."""
    captures = Sweep("long records of captures", Capture, with_stretch=False)
    map_long_records(captures.test("capture"))
    if stopping.is_set():
        return
    captures.finish()
    with stretch("long records", Resource.objects.all(), REVIEWED) as bounds:
        map_long_records(within("pk", *bounds))


@beat_init.connect
def map_at_start(**_: Any) -> None:
    """Spare the first readers after an upgrade the wait for the schedule."""
    enqueue_on_commit(map_remaining_records)


@job
def map_wanted_record(resource_id: int) -> None:
    """Map a record that a reader has opened, ahead of the others."""
    map_long_records(Q(pk=resource_id))
