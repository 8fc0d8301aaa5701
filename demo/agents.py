"""The demo's outside agent, which has one bucket and has delivered its first crawl."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings

from acquisition.agents import work
from acquisition.agents.deliveries import deliver
from acquisition.agents.handovers import agents_of, hand_over
from acquisition.imports.importer import run_import
from acquisition.schedule.crawls import run_due_buckets, run_now
from collection.models import Collection
from crawler.engine import Engine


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
