from django.db.models import Q

from acquisition.index.seek_maps import map_long_records
from core.jobs import job, periodic


@periodic(seconds=600, exclusive=True)
def map_remaining_records() -> None:
    """Map the long records that were not mapped as they were indexed."""
    map_long_records(Q())


@job
def map_wanted_record(resource_id: int) -> None:
    """Map a record that a reader has opened, ahead of the others."""
    map_long_records(Q(pk=resource_id))
