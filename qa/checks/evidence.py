"""All that the checks know of a capture, read once: its index, its logs, and a few of its pages."""

import heapq
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from acquisition.content import may_be_rendered
from acquisition.index.error_pages import stands_in_for
from acquisition.models import Capture, Resource
from acquisition.patches.orders import folders_of
from crawler import log as crawl_log
from crawler.files import read_lines
from crawler.frontier import Hop
from crawler.links import Found, css, html
from crawler.links.found import TooManyLinksError
from crawler.outcome import Outcome, read_outcome
from crawler.outlinks import read_requisites
from crawler.statuses import Status
from crawler.traps.addresses import Address
from crawler.traps.report import Trap, read_traps
from crawler.urls import domain_of, host_of, without_www
from qa.checks.text import HTML_TYPES, Reading, read_page

PAGES_READ = 6  # besides the front page
IMPORTED_PAGES_READ = 50  # which have no list of links
MAX_REDIRECTS = 10
LONG_CHAIN = 20  # pages of one shape and nearly one size

log = logging.getLogger(__name__)


class IndexRow(NamedTuple):
    pk: int
    url: str
    status: int
    mime: str
    redirect: str
    size: int
    digest: str

    @property
    def is_good(self) -> bool:
        return 200 <= self.status < 300 and not self.redirect

    @property
    def is_html(self) -> bool:
        return self.mime in HTML_TYPES


class Logged(NamedTuple):
    status: int
    size: int
    hop: str  # the last that was no redirect; none for a seed
    via: str
    notes: str

    @property
    def rule(self) -> str:
        return next((note[5:] for note in self.notes.split(",") if note.startswith("rule:")), "")


class Evidence:
    def __init__(self, capture: Capture, rows: Sequence[IndexRow]) -> None:
        self.capture, self.settings = capture, capture.crawl_settings
        self.rows: dict[str, IndexRow] = {}
        for row in rows:
            known = self.rows.get(row.url)
            if not known or _replaces(row, known):
                self.rows[row.url] = row
        self.folders = folders_of(capture) if capture.attempt else []
        ended = read_outcome(self.folders[0]) if self.folders else None
        self.outcome = ended[0] if ended else Outcome()
        self.front_url = capture.entry_url or next((seed.final_url for seed in self.outcome.seeds), "")
        self.readings: dict[str, Reading] = {}  # `gather` fills it
        self._is_own: dict[str, bool] = {}

    @property
    def has_failed(self) -> bool:
        return self.capture.state == Capture.State.FAILED

    @property
    def front(self) -> Reading | None:
        return self.readings.get(self.front_url)

    @cached_property
    def log(self) -> dict[str, Logged]:
        """Return the crawl log by URL. An answer beats a refusal: a link that was out of scope may be embedded too."""
        lines: dict[str, Logged] = {}
        for folder in self.folders:
            for line in read_lines(folder / crawl_log.FILE_NAME):
                _, code, size, url, hops, via, *_, notes = line.split()
                status = int(code)
                hop = hops.rstrip("R-")[-1:]
                if status > 0 or url not in lines or (lines[url].status < 0 and hop == Hop.EMBED):
                    lines[url] = Logged(status, int(size) if status > 0 else 0, hop, via, notes)
        return lines

    @cached_property
    def traps(self) -> list[Trap]:
        """Return the traps that the crawler gave up, and the calendars that it followed to its depth limit."""
        learned = list(read_traps(self.folders[0])) if self.folders else []
        too_deep = (Address.of(url) for url, line in self.log.items() if line.status == Status.TOO_MANY_HOPS)
        cut = {address.shape: address for address in islice(too_deep, 1000) if address.is_dated}
        sizes = defaultdict(list)
        for row in self.pages if cut and not learned else ():
            sizes[Address.of(row.url).shape].append(row.size)
        return learned or [
            Trap("trap-calendar", address.shape_pattern(), address.url, len(alike), dropped=1)
            for shape, address in cut.items()
            if len(alike := sizes[shape]) >= LONG_CHAIN and max(alike) < 1.1 * min(alike)
        ]

    @cached_property
    def files(self) -> list[IndexRow]:
        """Return the files that were obtained, without robots.txt files."""
        return [row for row in self.rows.values() if row.is_good and not row.url.endswith("/robots.txt")]

    @cached_property
    def pages(self) -> list[IndexRow]:
        """Return the site's own pages, the front page first. A page that another embeds does not count."""
        lines, embedded = self.log, (Hop.EMBED.value, Hop.SPECULATIVE.value)
        pages = [
            row
            for row in self.files
            if row.is_html and self.is_own(row.url) and not (row.url in lines and lines[row.url].hop in embedded)
        ]
        return sorted(pages, key=lambda row: row.url != self.front_url)

    @cached_property
    def twins(self) -> list[IndexRow]:
        """Return the largest group of pages with identical content, if it has three or more."""
        digest, count = next(iter(Counter(row.digest for row in self.pages).most_common(1)), ("", 0))
        return [row for row in self.pages if row.digest == digest] if count >= 3 else []

    @cached_property
    def steady_sample(self) -> list[IndexRow]:
        """Return a sample of pages that is the same from one capture of the site to the next."""
        most = PAGES_READ if self.folders else IMPORTED_PAGES_READ
        return self.pages[:1] + heapq.nsmallest(most, self.pages[1:], key=lambda row: crc32(row.url.encode()))

    def to_read(self) -> list[IndexRow]:
        row = self.rows.get(self.front_url)
        front = [row] if row and (row.is_html or not row.mime) else []
        sheets = [] if self.folders else [row for row in self.files if row.mime == "text/css"][:IMPORTED_PAGES_READ]
        return [*front, *self.steady_sample, *self.twins[:1], *sheets]

    def requisites(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each document that has embedded files, with those that are known."""
        for folder in self.folders:
            yield from read_requisites(folder)
        for url, reading in () if self.folders else self.readings.items():
            found = Found(url, wants_text=False)
            try:
                (css if self.rows[url].mime == "text/css" else html).extract(reading.markup, found)
            except TooManyLinksError:
                continue
            yield url, [link.url for link in found.links.values() if link.hop == Hop.EMBED]

    def end_of(self, url: str) -> str:
        """Return where a URL leads, through the redirects that were captured."""
        for _ in range(MAX_REDIRECTS):
            row = self.rows.get(url)
            if not row or not row.redirect:
                break
            url = row.redirect
        return url

    def is_own(self, url: str) -> bool:
        host = host_of(url)
        if host not in self._is_own:
            self._is_own[host] = owner_of(host) in self._owners
        return self._is_own[host]

    @cached_property
    def _owners(self) -> set[str]:
        urls = [self.front_url, *self.settings.get("seeds", ()), *(seed.final_url for seed in self.outcome.seeds)]
        return {owner_of(host_of(url)) for url in urls if url}


def owner_of(host: str) -> str:
    """Return the registered domain. Each port of a numeric address is a site of its own."""
    try:
        return host if host[0] == "[" or host.partition(":")[0].replace(".", "").isdigit() else domain_of(host)
    except ValueError:  # a host that another tool accepted
        return without_www(host)


def gather(captures: Sequence[Capture]) -> list[Evidence]:
    """Read the captures' evidence, in two queries if their patches are prefetched."""
    rows = defaultdict(list)
    index = Resource.objects.filter(capture__in=captures, is_orphan=False).order_by("method", "pk")  # GET first
    for capture_id, *values in index.values_list("capture", *IndexRow._fields).iterator(10_000):
        rows[capture_id].append(IndexRow(*values))
    gathered = [Evidence(capture, rows.pop(capture.pk, [])) for capture in captures]
    reader_of = {row.pk: evidence for evidence in gathered for row in evidence.to_read()}
    for pk, resource in Resource.objects.select_related("file", "original__file").in_bulk(reader_of).items():
        evidence = reader_of[pk]
        try:
            evidence.readings[resource.url] = read_page(resource, maybe_rendered=may_be_rendered(evidence.capture))
        except OSError as error:  # the audit of files reports damage; the other checks still hold
            log.warning("%s cannot be read for its checks (%s).", resource.url, error)
    return gathered


def _replaces(later: IndexRow, known: IndexRow) -> bool:
    """Return whether a later answer counts instead. Of two good ones, replay serves the first unless it stands in."""
    if later.is_good and known.is_good:
        return stands_in_for(known, later, same_capture=True) or (known.status == 206 and later.status != 206)
    return (later.is_good, bool(later.redirect)) >= (known.is_good, bool(known.redirect))
