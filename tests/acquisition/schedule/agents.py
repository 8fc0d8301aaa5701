"""What the tests of outside agents share."""

import io

from django.utils import timezone

from acquisition.agents.deliveries import deliver
from acquisition.agents.handovers import hand_over
from acquisition.imports.importer import run_import
from acquisition.schedule.crawls import run_due_buckets, run_now
from tests.acquisition.schedule.steps import bucket
from tests.support.warcs import NOON, warc

API = "/api/v1/agent/"


def agents_crawl(collection, cast, slug="daily", **terms):
    hand_over(bucket(collection, slug), cast.user("agent"), cast.user("curator"), **terms)
    made = run_now(bucket(collection, slug), None)
    run_due_buckets()
    return made


def of_today(*records):
    """A file of these records, with today's date in place of their usual one."""
    now = f"{timezone.now():%Y-%m-%dT%H:%M:%SZ}".encode()
    return warc(*(each.replace(NOON.encode(), now) for each in records))


def sent(crawl, *records):
    """The delivery, once it has been read."""
    content = of_today(*records)
    source, _is_new = deliver(crawl, io.BytesIO(content), "sent.warc.gz", len(content))
    run_import(source)
    source.refresh_from_db()
    return source
