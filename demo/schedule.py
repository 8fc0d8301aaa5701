"""The demo's buckets, and an event window that is still to come."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from acquisition.models import EventWindow
from acquisition.schedule.requests import start_requests
from acquisition.schedule.windows import add_sites, save_window
from collection.buckets import add_bucket
from collection.models import Collection
from collection.profiles import Profile


@transaction.atomic
def add_schedule(collection: Collection) -> None:
    if collection.event_windows.exists():
        return
    sites, buckets, front_page = collection.sites, collection.buckets, Profile(scope="page")
    press, candidates = (sites.filter(producer__type__name=name) for name in ("Press", "Candidate"))
    start_requests(sites.all(), buckets.get(slug="weekly"), None)
    start_requests(candidates, buckets.get(slug="daily"), None, front_page)
    start_requests(press, add_bucket(collection, "Weekday mornings", "30 6 * * MON-FRI"), None, front_page)
    opening = (timezone.localtime() + timedelta(days=3)).replace(hour=7, minute=0, second=0, microsecond=0)
    window = EventWindow(collection=collection, name="Recount day", bucket=buckets.get(slug="hourly"))
    window.profile, window.starts_at, window.ends_at = front_page, opening, opening + timedelta(hours=16)
    add_sites(save_window(window, None), press | candidates, None)
