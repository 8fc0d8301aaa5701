"""Building and measuring one archive for benchmarks/growth.py. Django must be set up first."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from unittest.mock import patch

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from access.replay.links import timestamp
from acquisition.models import Capture, CrawlRequest, Resource, SweepMark, WarcFile
from archive_site import public_limits
from catalog.models import Record
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.models import Site
from core.jobs import stopping
from notification.models import Progress
from tests.support import growth, make

SITES = 1000
BUSY_CAPTURES = 1000
PAGES = 10
PICTURES = 90
BUSY = "http://busy.example/"
ACTIVE = "http://active.example/"


def build(resources: int) -> None:
    began = time.monotonic()
    settings.CAPTURES_DIR.mkdir(parents=True, exist_ok=True)
    collection = create_collection("growing")
    with transaction.atomic():
        urls = [BUSY, ACTIVE, *(f"http://site-{n}.example/" for n in range(SITES - 2))]
        busy, _active, *others = (make.approved_site(collection, url) for url in urls)
        CrawlRequest.objects.all().delete()  # nothing is to be crawled
    capture = growth.small_capture(busy, PAGES, PICTURES)
    _run_jobs()
    with connection.cursor() as cursor, _without_indexes():
        cursor.execute("SET session_replication_role = replica")  # spares checking each foreign key
        growth.multiply(capture, [busy], BUSY_CAPTURES - 1)
        growth.multiply(capture, others, resources // (PAGES + PICTURES) - BUSY_CAPTURES)
        cursor.execute("RESET session_replication_role")
    connection.cursor().execute("VACUUM ANALYZE")
    original = capture.files.get().name
    (settings.CAPTURES_DIR / growth.FOLDER).mkdir()
    for name in WarcFile.objects.exclude(name=original).values_list("name", flat=True):
        (settings.CAPTURES_DIR / name).symlink_to(f"../{original}")
    Progress.objects.bulk_create(
        [Progress(site=site, searched_at=timezone.now() - timedelta(30)) for site in others], ignore_conflicts=True
    )
    publish_collection(collection, None)
    Record.objects.update(stale=True)
    SweepMark.objects.all().delete()
    _run_jobs()
    connection.cursor().execute("ANALYZE")
    counts = f"{Capture.objects.count():,} captures and {Resource.objects.count():,} resources"
    print(f"Built {counts} in {time.monotonic() - began:.0f} s.", file=sys.stderr)


def _run_jobs() -> None:
    for job in growth.periodic_jobs().values():
        job()


@contextmanager
def _without_indexes() -> Iterator[None]:
    """An index is many times quicker to build than to add to."""
    tables = [apps.get_model(label)._meta.db_table for label in ("acquisition.Resource", "catalog.Text")]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = ANY(%s) AND indexdef NOT LIKE '%%UNIQUE%%'",
            [tables],
        )
        indexes = dict(cursor.fetchall())
        cursor.execute(f"DROP INDEX {', '.join(indexes)}")
        yield
        cursor.execute("SET maintenance_work_mem = '1GB'")
        for definition in indexes.values():
            cursor.execute(definition)


def measure() -> None:
    """For each line of input, print what everything costs, in milliseconds."""
    with connection.cursor() as cursor:
        cursor.execute("SET max_parallel_workers_per_gather = 0")  # so that one process does all of PostgreSQL's work
        cursor.execute("SELECT pg_backend_pid()")
        statistics = Path(f"/proc/{cursor.fetchone()[0]}/schedstat")

    def cost_of(work: Callable[[], object]) -> float:
        def used() -> float:
            return time.process_time() * 1000 + int(statistics.read_text().split()[0]) / 10**6

        before = used()
        work()
        return used() - before

    client = Client(headers={"host": settings.REPLAY_URL.partition("://")[2]})
    requests = {name: partial(_get, client, *rest) for name, *rest in _requests()}
    jobs = {f"`{name.rpartition('.')[2]}`": job for name, job in growth.periodic_jobs().items()}
    active = Site.objects.get(url=ACTIVE)
    # Some jobs pause when they are done. On a busy machine, waits for PostgreSQL would use up a request's time.
    with patch.object(stopping, "wait"), patch.object(public_limits, "SECONDS", 60):
        for _line in sys.stdin:
            growth.small_capture(active, PAGES, PICTURES)
            print(json.dumps({name: cost_of(work) for name, work in (requests | jobs).items()}), flush=True)


def _requests() -> list[tuple[str, str, int]]:
    times = Capture.objects.filter(site__url=BUSY).order_by("captured_at").values_list("captured_at", flat=True)
    at = timestamp(times[BUSY_CAPTURES // 2])
    everything = "/cdx?url=*.example"
    return [
        ("Raw replay", f"/web/{at}id_/{BUSY}page/1", 200),
        (
            "Raw replay, with a cache-busting parameter",
            f"/web/{at}rec_/{BUSY}picture.gif?number=7&_=1700000000000",
            200,
        ),
        ("A page's frame and banner", f"/web/{at}/{BUSY}", 200),
        ("A page that was not captured", f"/web/{at}/{BUSY}never/captured", 404),
        ("The TimeGate", f"/web/{BUSY}", 302),
        ("The TimeMap", f"/web/timemap/link/{BUSY}", 200),
        ("The calendar", f"/web/*/{BUSY}", 200),
        ("CDX: one address", f"/cdx?url={BUSY}", 200),
        ("CDX: one address, closest", f"/cdx?url={BUSY}&closest={at}&limit=1", 200),
        ("CDX: the site, closest", f"/cdx?url={BUSY}*&closest={at}&limit=10", 200),
        ("CDX: the site, with a filter", f"/cdx?url={BUSY}*&filter==status:404", 200),
        ("CDX: the site, with a pattern", f"/cdx?url={BUSY}*&filter=~url:.*/page/2&limit=100", 200),
        ("CDX: every site, 1,000 lines", f"{everything}&limit=1000", 200),
        ("CDX: every site, refused as too long", everything, 400),
    ]


def _get(client: Client, path: str, status: int) -> None:
    response = client.get(path)
    make.body(response)
    if response.status_code != status:
        sys.exit(f"{path} answered {response.status_code}")
