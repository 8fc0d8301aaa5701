"""The demo's archive, grown large for benchmarks/scale.py. Django must be set up first.

The demo and one large site are built by the real steps. The other rows are written straight to the database, and have
no files. There are twenty resources for each site; only the demo's pages are in the full-text index.
"""

import sys
import time

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from acquisition.index.indexer import index_waiting
from acquisition.models import Capture, Resource
from benchmarks.quality import write_capture
from benchmarks.scale_data import advice, captures, checks, letters, sites
from catalog.fulltext.indexer import index_all
from collection.accounts.people import add_roles
from collection.lifecycle import create_collection
from collection.models import Collection, Role, Site
from dashboard.models import ReportMail
from dashboard.reports.tallies import take_tallies
from demo.archive import SLUG, build_archive
from demo.web import fictional_web
from preservation.structure import page_maps
from qa.checks.runner import check_waiting
from tests.support import make

RESOURCES_A_SITE = 20
# Neither outlasts the connection. PostgreSQL is spared checking each foreign key.
_HASTE = {"sqlite": "PRAGMA cache_size = -1500000", "postgresql": "SET session_replication_role = replica"}
LARGE, BUSY = "http://large.example/", "http://busy.example/"


def build(site_count: int) -> None:
    began = time.monotonic()

    def done(step: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s  {step}", file=sys.stderr, flush=True)

    with fictional_web() as web:
        build_archive(web, lambda text: None)
    index_all()
    main, second = Collection.objects.get(slug=SLUG), create_collection("second", template="election")
    _add_people([main, second])
    done("the demo")
    large, busy = (make.approved_site(main, url, url[7:-9].title(), "press") for url in (LARGE, BUSY))
    for edition in (0, 1):
        latest = write_capture(large, max(site_count, 100), edition)
        write_capture(busy, 12, edition)
        index_waiting()
        check_waiting()
    page_maps.pages_of(latest)
    page_maps.map_waiting()
    done("two large captures")
    connection.cursor().execute(_HASTE[connection.vendor])
    with transaction.atomic():
        held = sites.add_sites(second, site_count // 25)
        held += sites.add_sites(main, site_count - Site.objects.count())
        done("sites")
        made = captures.add_captures(held, busy, site_count // 25)
        captures.add_files(made, site_count * RESOURCES_A_SITE - Resource.objects.count())
        done("captures")
        checks.add_checks(made)
        letters.add_notices(held)
        advice.add_advice(held, made)
        done("checks, notices and advice")
        sites.add_records(held, [large, busy])
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # as autovacuum would have, in an archive that took longer to grow
    sites.add_the_rest(main, held)
    captures.add_agents_crawl(main)
    for scope in (main, None):
        ReportMail.objects.create(collection=scope, recipients=[], next_since=timezone.localdate())
    take_tallies()
    done(
        ", ".join(f"{model.objects.count():,} {model._meta.verbose_name_plural}" for model in (Site, Capture, Resource))
    )


def _add_people(collections: list[Collection]) -> None:
    User.objects.create(username="administrator", is_superuser=True)
    for name, role in (("cora", Role.Name.CURATOR), ("partner", Role.Name.PARTNER), ("spare", Role.Name.NOMINATOR)):
        for collection in collections:
            add_roles(User.objects.get_or_create(username=name)[0], collection, [role])
