"""Crawl requests, crawls and captures, with their files, resources and stored copies."""

from collections import Counter
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple

from access.models import EntryPage, Miss, ProblemReport, Thumbnail
from acquisition.models import Alert, Capture, Crawl, CrawlEntry, CrawlRequest, Deletion, Handover, Resource, WarcFile
from benchmarks.scale_data.rows import NOW, chance, fill, mixed, numbers, pks, some, spread
from collection.models import Bucket, Collection, Site
from core.batches import batches
from core.db.writers import insert_rows
from crawler.surt import url_key
from preservation.models import Backup, Copy, FileEvent, Store, StoredFile

URL_COUNT = 11
_STATES = {"finished": 95, "failed": 4.5, "stopped": 0.5}
_FILES = [("", "text/html"), ("site.css", "text/css"), *((f"{n % 3}/{n}", "text/html") for n in range(2, 7))]
_FILES += [(f"pictures/{n}.jpg", "image/jpeg") for n in range(100)]


class Made(NamedTuple):
    pk: int
    site: Site
    at: datetime
    state: str


def add_captures(sites: list[Site], busy: Site, hours: int) -> list[Made]:
    """Each site was captured in the last year, and four in five again this month. `busy` is captured every hour."""
    made = []
    stay = _request(CrawlRequest(bucket=(hourly := _bucket(busy, "hourly")), started_at=NOW - timedelta(90)), [busy])
    times = spread(range(hours), hours / 24 + 1, 1)
    crawls = fill(Crawl(bucket=hourly, is_listed=True), number=range(1, hours + 1), started_at=times, due_at=times)
    made += _capture([busy] * hours, times, crawls, stay * hours, ["finished"] * hours)
    for _collection, group in groupby(sites, lambda site: site.collection_id):
        own = list(group)
        once = CrawlRequest(bucket=_bucket(own[0], "once"), origin="approval", standing="done")
        once.started_at, once.stopped_at = NOW - timedelta(300), NOW - timedelta(299)
        made += _crawl(once, own, spread(own, 299, 30), mixed(own, _STATES))
        again = [site for site in some(own, 0.82) if site.state == "approved"]
        states = mixed(again, _STATES | {"deleted": 0.3})
        states[: len(again) // 100] = ["waiting"] * (len(again) // 100)
        monthly = CrawlRequest(bucket=_bucket(own[0], "monthly"), origin="frequency", started_at=NOW - timedelta(40))
        made += _crawl(monthly, again, spread(again, 25), states)
    _add_what_follows(made)
    return [one for one in made if one.state != "waiting"]


def _bucket(site: Site, slug: str) -> Bucket:
    return site.collection.buckets.get(slug=slug)


def _request(pattern: CrawlRequest, sites: list[Site]) -> list[int]:
    return fill(pattern, site=pks(sites))


def _crawl(stay: CrawlRequest, sites: list[Site], times: list[datetime], states: list[str]) -> list[Made]:
    crawl = Crawl.objects.create(
        bucket=stay.bucket, number=stay.bucket.crawls.count() + 1, started_at=times[0], is_listed=True
    )
    return _capture(sites, times, [crawl.pk] * len(sites), _request(stay, sites), states)


def _capture(
    sites: list[Site], times: list[datetime], crawls: list[int], stays: list[int], states: list[str]
) -> list[Made]:
    frozen, urls = Capture.objects.earliest("pk").crawl_settings, [site.url for site in sites]
    ended = [None if state == "waiting" else at for state, at in zip(states, times, strict=True)]
    is_held = [state in ("finished", "deleted") for state in states]
    ids = fill(
        Capture(),
        site=pks(sites),
        state=states,
        crawl_settings=[frozen | {"seeds": [url]} for url in urls],
        host=[site.short_url for site in sites],
        requested_at=times,
        started_at=ended,
        finished_at=ended,
        captured_at=[at if held else None for at, held in zip(times, is_held, strict=True)],
        entry_url=[url * held for url, held in zip(urls, is_held, strict=True)],
        url_count=[URL_COUNT] * len(sites),
        byte_count=numbers(sites, 500_000),
        message=["The host could not be found." * (state == "failed") for state in states],
    )
    results = {"waiting": "pending", "failed": "failed", "stopped": "failed"}
    outcomes = [results.get(state, "captured") for state in states]
    reasons = ["failed" * (outcome == "failed") for outcome in outcomes]
    fill(CrawlEntry(tries=1), crawl=crawls, request=stays, url=urls, capture=ids, state=outcomes, reason=reasons)
    return list(map(Made, ids, sites, times, states))


def _add_what_follows(made: list[Made]) -> None:
    finished = [one for one in made if one.state == "finished"]
    keys = [url_key(one.site.url) for one in finished]
    fill(EntryPage(), capture=pks(finished), key=keys, opening_key=keys)
    fill(Thumbnail(done_at=NOW), capture=pks(finished))
    fill(Deletion(former_state="finished", reason="Parked"), capture=[o.pk for o in made if o.state == "deleted"])
    missed = some(finished, 0.1)
    urls = [one.site.url + "gone.js" for one in missed]
    fill(Miss(), capture=pks(missed), url=urls, url_hash=[_hash(url)[:40] for url in urls], count=numbers(missed, 50))
    reported = some(finished, 0.005)
    pattern = ProblemReport(kind="missing", sender="-", text="A picture is missing.")
    fill(pattern, capture=pks(reported), url=[one.site.url for one in reported])
    failing = list({one.site for one in some([one for one in made if one.state == "failed"], 0.2)})
    alert = Alert(kind="site", text="Its last captures failed.")
    fill(alert, site=pks(failing), key=map(str, pks(failing)), collection=[site.collection_id for site in failing])


def add_agents_crawl(collection: Collection) -> None:
    """The next monthly crawl has just been asked of the demo's agent."""
    agent, bucket = Handover.objects.get().agent, collection.buckets.get(slug="monthly")
    Handover.objects.create(bucket=bucket, agent=agent)
    terms = {"agent": agent, "deliver_by": NOW + timedelta(30), "is_listed": True}
    crawl = bucket.crawls.create(number=bucket.crawls.count() + 1, started_at=NOW, **terms)
    stays = dict(bucket.requests.filter(stopped_at=None).values_list("pk", "site__url"))
    fill(CrawlEntry(crawl=crawl, asked_of_agent=True, awaits_agent=True), request=stays, url=stays.values())


def add_files(made: list[Made], resource_count: int) -> None:
    """A WARC file for each finished capture, kept with its logs in two stores."""
    finished = [one for one in made if one.state in ("finished", "deleted")]
    names = [f"{one.pk // 1000:04}/{one.pk}/1/gleanery-{one.pk}-1-00000.warc.gz" for one in finished]
    described = {"name": names, "size": numbers(names, 500_000), "sha256": [_hash(name) for name in names]}
    files = fill(WarcFile(md5="0" * 32, sha1="0" * 40), capture=pks(finished), **described)
    stored = fill(StoredFile(kind="warc"), warc=files, **described)
    described["name"] = [name.replace("warc.gz", "logs.zip") for name in names]
    stored += fill(StoredFile(kind="logs"), capture=pks(finished), **described)
    for store in Store.objects.all():
        states = mixed(stored, {"good": 998, "waiting": 1.9, "damaged": 0.1})
        fill(Copy(store=store), file=stored, state=states, checked_at=spread(stored, 80))
    for kind in ("replication", "fixity check"):
        fill(FileEvent(kind=kind, store="replica-1", succeeded=True), warc=files, name=names, at=spread(files, 80))
    fill(Backup(file_count=len(stored), size=10**10), path=[f"/backups/{n}" for n in range(52)])
    counts = Counter(chance.choices(range(len(files)), k=resource_count - 2 * len(files)))
    columns = ["capture", "file", "at", "url", "key", "mime", "digest", "size"]
    for batch in batches(enumerate(zip(finished, files, strict=True)), 5000):
        rows = []
        for number, (one, file) in batch:
            key, digest = url_key(one.site.url), f"sha1:{_hash(str(file))[:29].upper()}"
            rows += [
                (one.pk, file, one.at, one.site.url + path, key + path, mime, f"{digest}{n:03}", 900 * n)
                for n, (path, mime) in enumerate(_FILES[: 2 + counts[number]])
            ]
        insert_rows(Resource(status=200, offset=0, length=900), columns, rows)


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()
