"""Comparing the archive with the sites that it was to capture. This runs inside the archive's own process."""

import gzip
import hashlib
import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO

from django.conf import settings
from warcio import ArchiveIterator

from acquisition.content import Archived
from acquisition.models import Capture, CrawlEntry, Resource, WarcFile
from benchmarks.chaos_run import sites
from benchmarks.chaos_run.sites import Site
from collection.models import Event
from crawler.log import read_log
from preservation.models import Copy, FileEvent
from qa.models import Check, Finding

UNFINISHED = (".open", ".part", "journal.jsonl", "resuming-from")


def one_finished_capture(site: Site, captures: list[Capture]) -> Iterator[str]:
    if len(captures) != 1:
        yield f"{len(captures)} captures"
    for capture in captures:
        if capture.state != Capture.State.FINISHED or capture.message or capture.queued_count or capture.error_count:
            yield f"{capture.state}, {capture.queued_count} left, {capture.error_count} errors. {capture.message}"


def every_url_once(site: Site, captures: list[Capture]) -> Iterator[str]:
    """Each attempt reads robots.txt afresh, and archives what it obeyed."""
    for capture in captures:
        counts = Counter(capture.resources.values_list("url", flat=True))
        for url in site.replies.keys() | counts.keys():
            most = (capture.attempt if url.endswith("/robots.txt") else 1) if url in site.replies else 0
            if not min(1, most) <= counts[url] <= most:
                yield f"{url} is in the index {counts[url]} times"
        logged = Counter(line.url for line in read_log(capture.folder) if line.status > 0)
        if logged != counts or capture.url_count != counts.total():
            yield f"{counts.total()} URLs in the index, {logged.total()} in the log, and {capture.url_count} counted"


def right_bytes(site: Site, captures: list[Capture]) -> Iterator[str]:
    rows = Resource.objects.filter(capture__in=captures, url__in=list(site.replies))
    for row in rows.select_related("file", "original__file"):
        sent = site.replies[row.url]
        try:
            with closing(Archived(row)) as archived:
                if b"".join(archived) != sent.body or row.status != int(sent.status[:3]):
                    yield f"{row.url} differs from what was sent"
        except OSError as error:
            yield f"{row.url} cannot be read: {error}"


def valid_warc_files(site: Site, captures: list[Capture]) -> Iterator[str]:
    """Read each with gzip and warcio alone."""
    for file in WarcFile.objects.filter(capture__in=captures):
        try:
            content = (settings.CAPTURES_DIR / file.name).read_bytes()
            gzip.decompress(content)
            found = set()
            records = ArchiveIterator(BytesIO(content), check_digests="raise")
            for record in records:
                record.content_stream().read()
                if record.rec_type in ("response", "revisit"):
                    found.add((record.rec_headers["WARC-Target-URI"], records.get_record_offset()))
        except Exception as error:
            yield f"{file} is not valid: {error!r}"
            continue
        sums = [hashlib.new(name, content).hexdigest() for name in ("md5", "sha1", "sha256")]
        if [len(content), *sums] != [file.size, file.md5, file.sha1, file.sha256]:
            yield f"{file} has other checksums than the database says"
        if found != set(file.resources.values_list("url", "offset")):
            yield f"{file} has other records than the index says"


def checks_done(site: Site, captures: list[Capture]) -> Iterator[str]:
    files = sum(reply.status == "200 OK" and not url.endswith("/robots.txt") for url, reply in site.replies.items())
    wanted = {"is_due": False, "title": site.title, "file_count": files, "completeness": 1, "codes": ""}
    for capture in captures:
        found = Check.objects.filter(capture=capture).values(*wanted).first()
        if found != wanted or Finding.objects.filter(capture=capture).exists():
            yield f"its checks gave {found}"


def no_stray_files(site: Site, captures: list[Capture]) -> Iterator[str]:
    for capture in captures:
        listed = {settings.CAPTURES_DIR / name for name in capture.files.values_list("name", flat=True)}
        for path in capture.folder.parent.rglob("*"):
            is_unlisted = ".warc" in path.name and path not in listed
            if is_unlisted or path.name.endswith(UNFINISHED) or capture.folder not in (path, path.parent):
                yield f"{path.relative_to(settings.CAPTURES_DIR)} is left over"


def no_stuck_rows(site: Site, captures: list[Capture]) -> Iterator[str]:
    for capture in captures:
        odd = {
            "a claim": Capture.objects.filter(pk=capture.pk).exclude(worker="", lease_until=None, halt=""),
            "a claim on its checks": Check.objects.filter(capture=capture).exclude(worker="", lease_until=None),
            "an open crawl entry": CrawlEntry.objects.filter(capture=capture).exclude(state=CrawlEntry.State.CAPTURED),
            "a copy that is called bad": Copy.objects.filter(file__warc__capture=capture, state__in=Copy.BAD),
            "a report of damage": FileEvent.objects.filter(warc__capture=capture, succeeded=False),
        }
        yield from (f"it has {name}" for name, rows in odd.items() if rows.exists())
        told = Event.objects.filter(site=capture.site_id, kind__in=["capture-finished", "capture-failed"]).count()
        if told != 1:
            yield f"the timeline tells of its end {told} times"


DEMANDS = {
    "One finished capture for each site": one_finished_capture,
    "Every URL once in the index": every_url_once,
    "Every record reads with the right bytes": right_bytes,
    "Valid WARC files with true checksums": valid_warc_files,
    "Checks done, and nothing found": checks_done,
    "No stray files": no_stray_files,
    "No stuck rows": no_stuck_rows,
}


def report(seed: int, count: int, port: int) -> None:
    """Print as JSON what falls short of each demand."""
    faults: dict[str, list[str]] = {name: [] for name in DEMANDS}
    for site in (sites.site(seed, number, port) for number in range(count)):
        captures = list(Capture.objects.filter(site__url=site.url))
        for name, demand in DEMANDS.items():
            faults[name] += [f"{site.title}: {fault}" for fault in demand(site, captures)]
    json.dump(faults, sys.stdout)


def spoil() -> None:
    """Do one small harm for each demand to find."""
    twice, short, flipped, unchecked, littered, stuck = Capture.objects.order_by("pk")[:6]
    twice.pk = None
    twice.state = Capture.State.FAILED
    twice.save()
    short.resources.filter(mime="image/gif").first().delete()
    row = flipped.resources.filter(mime="image/gif").first()
    path = settings.CAPTURES_DIR / row.file.name
    content = bytearray(path.read_bytes())
    content[row.offset + row.length // 2] ^= 1
    path.write_bytes(content)
    Check.objects.filter(capture=unchecked).update(completeness=0.9)
    (littered.folder / "left.warc.gz.open").touch()
    Capture.objects.filter(pk=stuck.pk).update(worker="gone")
