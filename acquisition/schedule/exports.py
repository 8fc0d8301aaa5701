"""The history of requests and crawls, shaped like appendices C to E of the Election 2002 report. Times are in UTC."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby

from django.db.models import Aggregate, Count, Max, Min, Prefetch, Q
from lxml import etree

from acquisition.models import Crawl, CrawlEntry, CrawlRequest
from collection.buckets import code_of
from collection.models import Collection, Site
from core.batches import batches
from core.db.walks import in_batches
from core.text import printable
from core.web.spreadsheets import csv_text

_SUMMARY_PARTS = ("times", "first", "last", "not_times", "not_first", "not_last")


def requests_xml(collection: Collection) -> Iterator[str]:
    codes = _codes(collection)
    requests = Prefetch("crawl_requests", CrawlRequest.objects.order_by("started_at", "pk"))
    sites = collection.sites.filter(pk__in=CrawlRequest.objects.values("site")).select_related("producer__type")
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<seed-data>\n'
    for batch in in_batches(sites.prefetch_related("seeds", requests).order_by("pk"), 500):
        yield "".join(_crawl_info(site, codes) for site in batch)
    yield "</seed-data>\n"


def detail_text(collection: Collection) -> Iterator[str]:
    """Yield a line for each URL that a crawl captured."""
    codes = _codes(collection)
    crawls = Crawl.objects.filter(bucket__collection=collection).order_by("bucket", "number")
    for pk, bucket, number in crawls.values_list("pk", "bucket", "number"):
        captured = CrawlEntry.objects.filter(crawl=pk, state=CrawlEntry.State.CAPTURED)
        for urls in batches(captured.values_list("url", flat=True).distinct().order_by("url")):
            yield "".join(f"{codes[bucket]}|{number}|{url.replace('|', '%7C')}\n" for url in urls)


def summary_csv(collection: Collection) -> Iterator[str]:
    return csv_text(_summary_rows(collection))


def _summary_rows(collection: Collection) -> Iterator[list[object]]:
    codes = _codes(collection)
    yield ["URL", *(f"{code}_{part}" for code in codes.values() for part in _SUMMARY_PARTS)]
    tallies: dict[str, Aggregate] = {}
    for prefix, which in (("", Q(state=CrawlEntry.State.CAPTURED)), ("not_", ~Q(state=CrawlEntry.State.CAPTURED))):
        tallies[f"{prefix}times"] = Count("crawl", filter=which, distinct=True)
        tallies[f"{prefix}first"] = Min("crawl__started_at", filter=which)
        tallies[f"{prefix}last"] = Max("crawl__started_at", filter=which)
    ended = CrawlEntry.objects.filter(crawl__bucket__collection=collection).exclude(state=CrawlEntry.State.PENDING)
    rows = ended.values_list("url", "crawl__bucket").annotate(**tallies).order_by("url")
    for url, of_url in groupby(rows, key=lambda row: row[0]):
        of_bucket: dict[int, list[object]] = defaultdict(lambda: [0, "", "", 0, "", ""])
        for _url, bucket, *cells in of_url:
            of_bucket[bucket] = [cell if isinstance(cell, int) else _stamp(cell) for cell in cells]
        yield [url, *(cell for bucket in codes for cell in of_bucket[bucket])]


def _crawl_info(site: Site, codes: dict[int, str]) -> str:
    info = etree.Element("crawl-info", url=printable(site.url))
    for request in site.crawl_requests.all():
        category = "LIVE" if request.window_id else printable(str(site.producer.type or ""))
        times = {"started": _stamp(request.started_at), "stopped": _stamp(request.stopped_at)}
        crawl = etree.SubElement(info, "crawl", {"category": category, "period": codes[request.bucket_id], **times})
        for seed in site.seeds.all():
            ended_before = seed.ends_on and seed.ends_on < request.started_at.date()
            began_after = seed.starts_on and request.stopped_at and seed.starts_on > request.stopped_at.date()
            if not (ended_before or began_after):
                etree.SubElement(crawl, "include", url=printable(seed.url))
    return etree.tostring(info, encoding="unicode", pretty_print=True)


def _codes(collection: Collection) -> dict[int, str]:
    return {bucket.pk: code_of(bucket) for bucket in collection.buckets.all()}


def _stamp(moment: datetime | None) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if moment else ""
