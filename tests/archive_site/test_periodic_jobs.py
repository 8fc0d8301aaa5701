"""No periodic job reads a whole table that grows with each capture.

Each job's queries are run in an archive, and again when it is much larger, and the database counts what they read.
"""

from collections import Counter

import pytest
from django.db import connection

from acquisition import sweeps
from acquisition.index import tasks as index_tasks
from acquisition.models import Capture, Resource
from catalog import tasks as catalog_tasks
from catalog.fulltext import indexer
from catalog.fulltext import tasks as text_tasks
from catalog.fulltext.index import copies
from catalog.records.publication import publish_collection
from core.jobs import stopping
from dashboard.reports import tallies
from tests.support import growth, make

ADDED = 1000  # captures
ROWS_READ = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"""


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    """So that a small archive counts as large."""
    for module, name in [
        *((sweeps, "STRETCH"), (sweeps, "LATE_IDS"), (indexer, "LOOK_BACK")),
        *((text_tasks, "REVIEWED"), (catalog_tasks, "REVIEWED"), (tallies, "MANY_FILES")),
        (index_tasks, "REVIEWED"),
    ]:
        monkeypatch.setattr(module, name, 10)
    monkeypatch.setattr(copies, "pack", lambda spared=0: None)  # it reads one block, whose size is fixed in triggers
    monkeypatch.setattr(stopping, "wait", lambda seconds: False)


@pytest.fixture(autouse=True)
def new_tables(db):
    """PostgreSQL's plans for small tables depend on the dead rows that earlier tests have left in them."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("TRUNCATE collections_collection RESTART IDENTITY CASCADE")


def reads_of(job):
    """How much each of a job's statements reads, by its SQL."""
    reads = Counter()

    def on_postgresql(run, sql, params, many, context):
        """It counts rows and index entries."""
        with connection.connection.cursor() as cursor:
            cursor.execute(ROWS_READ)
            reads[sql] -= cursor.fetchone()[0]
            result = run(sql, params, many, context)
            cursor.execute(ROWS_READ)
            reads[sql] += cursor.fetchone()[0]
        return result

    def on_sqlite(run, sql, params, many, context):
        """It counts the steps of its programs, of which a row takes at least three."""
        connection.connection.set_progress_handler(lambda: reads.update({sql: 10}), 30)
        return run(sql, params, many, context)

    with connection.execute_wrapper(on_sqlite if connection.vendor == "sqlite" else on_postgresql):
        job()
    if connection.vendor == "sqlite":
        connection.connection.set_progress_handler(None, 0)
    return reads


def read_in_a_round(jobs, site):
    """What each job's statements read after a new capture, once the jobs have caught up with the growth."""
    if connection.vendor == "postgresql":
        # Plan as for tables that are too large to read, unless there is no other way.
        connection.cursor().execute(
            "ANALYZE; SET LOCAL enable_seqscan = off; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off"
        )
    growth.small_capture(site, pages=1, pictures=1)
    for job in jobs.values():
        job()
    rounds = []
    for _ in range(2):  # a job that takes sites in turn may read all of one site's captures, but not every time
        growth.small_capture(site, pages=1, pictures=1)
        reads = {(name, sql): count for name, job in jobs.items() for sql, count in reads_of(job).items()}
        rounds.append(Counter(reads))
    return rounds[0] & rounds[1]


@pytest.mark.both_databases
def test_no_job_reads_more_as_captures_pile_up(collection):
    first, active, *others = (make.approved_site(collection, f"http://site-{n}.example/") for n in range(5))
    capture = growth.small_capture(first, pages=1, pictures=1)
    publish_collection(collection, None)
    jobs = growth.periodic_jobs()
    for job in jobs.values():
        job()
    jobs |= {
        "a scan": lambda: Resource.objects.filter(size=1).exists(),
        "a scan of an index": lambda: list(Capture.objects.filter(state="finished", qa_check=None)),
    }
    growth.multiply(capture, others, 30)
    before = read_in_a_round(jobs, active)
    growth.multiply(capture, [make.approved_site(collection, "http://busy.example/")], ADDED)
    after = read_in_a_round(jobs, active)
    grown = [(*statement, count) for statement, count in (after - before).items() if count > ADDED * 0.8]
    assert [name for name, _sql, _count in grown] == ["a scan", "a scan of an index"], "\n".join(map(str, grown))
