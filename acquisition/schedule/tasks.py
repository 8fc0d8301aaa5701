from datetime import timedelta

from django.utils import timezone

from acquisition.agents import overdue, work
from acquisition.models import Pulse
from acquisition.schedule import crawls, outcomes, windows
from core.jobs import periodic

PULSE_EVERY = timedelta(seconds=20)


@periodic(seconds=4)
def run_schedule() -> None:
    now = timezone.now()
    if not Pulse.objects.filter(at__gt=now - PULSE_EVERY).exists():
        Pulse.objects.bulk_create([Pulse(1, now)], update_conflicts=True, unique_fields=["id"], update_fields=["at"])
    windows.open_and_close_windows()
    crawls.run_due_buckets()
    outcomes.retry_failed()


@periodic(seconds=30)
def review_holds() -> None:
    outcomes.settle_overlooked()
    outcomes.call_off_held()
    overdue.withdraw_held()
    work.close_finished()
    crawls.release_held()
