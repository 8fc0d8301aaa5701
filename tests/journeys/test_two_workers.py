"""The shared set-up, with two of every process, through what can go wrong on Election Day."""

import itertools
import signal
from collections import defaultdict
from contextlib import closing

import psycopg2
import redis
from celery import Celery

from tests.acquisition.dispatching import chain
from tests.crawler.support import assert_sound
from tests.support.needs import eventually
from tests.testweb.wire import NOT_FOUND, Server

HOSTS = ["127.0.0.2", "127.0.0.3", "127.0.0.4"]
ACCOUNTS, PAGES, DELAY = 3, 6, 0.2
MESSAGES = {
    "acquisition.tasks.wake_dispatcher": "crawl",
    "acquisition.tasks.index_captures": "work",
    "acquisition.schedule.tasks.run_schedule": "work",
}


def test_each_due_site_is_captured_once_and_politely(shared_archive):
    archive, pages = shared_archive, chain(PAGES)
    database = psycopg2.connect(archive.environment["DATABASE_URL"])
    database.autocommit = True

    def rows(query, *values):
        cursor = database.cursor()
        cursor.execute(query, values)
        return cursor.fetchall()

    def deliver_twice():
        with Celery(broker=archive.environment["REDIS_URL"], set_as_current=False) as sender:
            for task, queue in [*MESSAGES.items()] * 2:
                sender.send_task(task, queue=queue)

    def answer(request):
        return pages.get("/" if request.target.startswith("/account") else request.target, NOT_FOUND)

    with closing(database), Server(HOSTS, 0, answer, latency=0.02) as server:
        seeds = [server.url(f"/account{n}", host) for host in HOSTS for n in range(ACCOUNTS)]  # sites share hosts
        (archive.folder / "seeds.csv").write_text("\n".join(["URL", *seeds]))
        archive.run("create_collection", "vote")
        rows("UPDATE collections_collection SET default_profile = %s RETURNING id", f'{{"delay": {DELAY}}}')
        crawlers = [archive.start("worker", "crawl") for _ in range(2)]
        for command in [("worker", "work"), ("scheduler",)] * 2:
            archive.start(*command)
        eventually(lambda: len(rows("SELECT 1 FROM acquisition_worker")) == 6)
        archive.run("import_seeds", "seeds.csv", "--collection", "vote", "--approve")  # makes them due, in "once"
        deliver_twice()

        busy = "SELECT worker FROM acquisition_capture WHERE state = 'running' AND url_count > 1"
        ((name,), *_) = eventually(lambda: rows(busy))
        next(process for process in crawlers if f":{process.pid}:" in name).send_signal(signal.SIGKILL)
        redis.from_url(archive.environment["REDIS_URL"]).flushall()
        deliver_twice()
        # Rather than wait for the leases to run out.
        assert rows("UPDATE acquisition_capture SET lease_until = now() WHERE worker = %s RETURNING id", name)

        eventually(lambda: len(rows("SELECT 1 FROM acquisition_capture WHERE state = 'finished'")) == len(seeds), 180)
        deliver_twice()
        archive.run("health")
        captures = rows("SELECT id, site_id, attempt FROM acquisition_capture")
        counts = rows("SELECT count(DISTINCT url) FROM acquisition_resource GROUP BY capture_id")

    assert len({site for _id, site, _attempt in captures}) == len(captures) == len(seeds)
    assert max(attempt for *_, attempt in captures) == 2
    assert counts == [(PAGES + 1,)] * len(seeds)  # with robots.txt
    folders = list((archive.data / "captures").glob("*/*/*"))
    assert len(folders) == len(seeds)
    for folder in folders:
        assert_sound(folder)
    by_host = defaultdict(list)
    for request in server.log:
        by_host[request.host].append(request)
    assert min(b.began - a.ended for log in by_host.values() for a, b in itertools.pairwise(log)) > DELAY * 0.95
    assert "Traceback" not in archive.log
