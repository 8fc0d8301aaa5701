from catalog.models import Record
from catalog.records.refresh import follow_access, refresh_stale
from core.jobs import periodic, stopping

SPACING_SECONDS = 2  # a run compiles the access decision four times, however few records it has


@periodic(seconds=60)
def refresh_records(spacing: float = 0) -> None:
    """Refresh stale records, then pause for `spacing` seconds so that changes that come one by one go together."""
    refresh_stale(Record.objects.all())
    stopping.wait(spacing)


@periodic(seconds=600)
def review_records() -> None:
    """Follow embargoes and days of notice, which end by the calendar and send no signal."""
    if follow_access(Record.objects.all()):
        refresh_records()
