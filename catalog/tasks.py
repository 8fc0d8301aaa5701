from access.policy.surt_ranges import state_of_spans
from acquisition.models import Capture
from acquisition.sweeps import change_of, stretch, within
from catalog.models import Record
from catalog.records.refresh import follow_access, follow_conditions, refresh_stale
from catalog.records.showings import follow_showings
from catalog.sheets import uploads
from core.db.id_lists import among
from core.jobs import periodic, stopping

SPACING_SECONDS = 2  # a run compiles the access decision four times, however few records it has
REVIEWED = 10_000  # captures, whose sites' records are looked at in one run


@periodic(seconds=60)
def refresh_records(spacing: float = 0) -> None:
    """Refresh stale records, then pause for `spacing` seconds so that changes that come one by one go together."""
    refresh_stale(Record.objects.all())
    stopping.wait(spacing)


@periodic(seconds=600)
def review_records() -> None:
    """Follow embargoes and days of notice, which end by the calendar and send no signal.

    Whether another capture has become the one to describe is asked of some sites in each run, as that reads them all.
    """
    with change_of("records", state_of_spans()) as has_changed:
        if has_changed:
            follow_showings(Record.objects.all())
            follow_access(Record.objects.filter(pk__in=among(follow_conditions(Record.objects.all()))))
    with stretch("records by site", Capture.objects.all(), REVIEWED, "site") as bounds:
        follow_access(Record.objects.filter(within("site", *bounds)))
    refresh_records()


@periodic(seconds=3600)
def discard_old_sheets() -> None:
    uploads.discard_old()
