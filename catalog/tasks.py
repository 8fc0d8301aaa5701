from celery import shared_task

from catalog.drafting import follow_access, refresh_stale
from catalog.models import Record


@shared_task
def refresh_records() -> None:
    refresh_stale(Record.objects.all())


@shared_task
def review_records() -> None:
    """Embargoes and days of notice end by the calendar, which sends no news."""
    if follow_access(Record.objects.all()):
        refresh_records()
