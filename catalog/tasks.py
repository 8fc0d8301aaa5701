from celery import shared_task

from catalog.models import Record
from catalog.records.refresh import follow_access, refresh_stale
from core.jobs import Runs

SPACING_SECONDS = 2  # a run compiles the access decision four times, however few records it has

_runs = Runs()


@shared_task
def refresh_records(spacing: float = 0) -> None:
    _runs.run(_refresh_waiting, spacing)


def _refresh_waiting() -> bool:
    refresh_stale(Record.objects.all())
    return False


@shared_task
def review_records() -> None:
    """Embargoes and days of notice end by the calendar, which sends no news."""
    if follow_access(Record.objects.all()):
        refresh_records()
