from celery import shared_task

from catalog.drafting import refresh_stale
from catalog.models import Record


@shared_task
def refresh_records() -> None:
    refresh_stale(Record.objects.all())
