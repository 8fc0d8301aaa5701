"""The demo's buckets, an event window that is still to come, and an outside agent that has delivered a crawl."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from acquisition.agents import work
from acquisition.agents.deliveries import deliver
from acquisition.agents.handovers import agents_of, hand_over
from acquisition.imports.importer import run_import
from acquisition.models import EventWindow
from acquisition.schedule.crawls import run_due_buckets, run_now
from acquisition.schedule.requests import start_requests
from acquisition.schedule.windows import add_sites, save_window
from collection.buckets import add_bucket
from collection.models import Collection
from collection.profiles import Profile
from crawler.engine import Engine


@transaction.atomic
def add_schedule(collection: Collection) -> None:
    if collection.event_windows.exists():
        return
    sites = collection.sites
    front_page = Profile(scope="page")
    press, candidates = (sites.filter(producer__type__name=name) for name in ("Press", "Candidate"))
    start_requests(sites.all(), collection.buckets.get(slug="weekly"), None)
    start_requests(candidates, collection.buckets.get(slug="daily"), None, front_page)
    start_requests(press, add_bucket(collection, "Weekday mornings", "30 6 * * MON-FRI"), None, front_page)
    opening = (timezone.localtime() + timedelta(days=3)).replace(hour=7, minute=0, second=0, microsecond=0)
    window = EventWindow(collection=collection, name="Recount day", bucket=collection.buckets.get(slug="hourly"))
    window.profile = front_page
    window.starts_at = opening
    window.ends_at = opening + timedelta(hours=16)
    add_sites(save_window(window, None), press | candidates, None)


def add_agent(collection: Collection) -> None:
    bucket = collection.buckets.get(slug="weekday-mornings")
    if bucket.crawls.exists():
        return
    hand_over(bucket, agents_of(collection).get(), None)
    crawl = run_now(bucket, None)
    run_due_buckets()
    crawl.refresh_from_db()
    with TemporaryDirectory() as folder:
        for pk, asked in work.hand_out(list(work.due().filter(crawl=crawl))).items():
            Engine(replace(asked, delay=0), Path(folder, str(pk)), "example-crawls", guard=settings.NETWORK_GUARD).run()
        for path in sorted(Path(folder).glob("*/*.warc.gz")):
            with path.open("rb") as file:
                run_import(deliver(crawl, file, path.name, path.stat().st_size)[0])
    work.finish(crawl)
