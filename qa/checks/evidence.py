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
from crawler.embeds import addresses
from crawler.files import read_lines
from crawler.frontier import Hop
from crawler.links import Found, css, html
from crawler.links.found import TooManyLinksError
from crawler.outcome import Outcome, read_outcome
from crawler.outlinks import read_requisites
from crawler.shortages import raise_if_shortage
from crawler.statuses import Status
from crawler.traps.addresses import Address
from crawler.traps.report import Trap, read_traps
from crawler.urls import domain_of, host_of, without_www
from qa.checks.text import HTML_TYPES, Reading, read_page
from qa.models import ReplayedPage

PAGES_READ = 6  # besides the front page
FRAMES_READ = 4
COPIES_READ = 3  # of one page, besides the first
IMPORTED_PAGES_READ = 50  # which have no list of links
MAX_REDIRECTS = 10
LONG_CHAIN = 20  # pages of one shape and nearly one size

# The rules that refuse what no capture should have.
_ON_PURPOSE = {"not-a-read", "unsafe-method", "live-connection", "action", "unseen", "others-feed"}

log = logging.getLogger(__name__)


class IndexRow(NamedTuple):
    pk: int
    url: str
    status: int
    mime: str
    redirect: str
    size: int
    digest: str
    method: str

    @property
    def is_good(self) -> bool:
        return 200 <= self.status < 300 and not self.redirect

    @property
    def is_html(self) -> bool:
        return self.mime in HTML_TYPES

    @property
    def is_manifest(self) -> bool:
        """Return whether it lists the parts of a stream."""
        return self.mime.endswith(("mpegurl", "dash+xml")) or self.url.partition("?")[0].endswith((".m3u8", ".mpd"))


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
    def __init__(self, capture: Capture, rows: Sequence[IndexRow], replayed: Sequence[ReplayedPage] = ()) -> None:
        self.capture, self.settings = capture, capture.crawl_settings
        self.replayed = replayed  # by the visual check
        self.rows: dict[str, IndexRow] = {}
        self.later_copies: defaultdict[str, list[IndexRow]] = defaultdict(list)  # of pages
        for row in rows:
            known = self.rows.get(row.url)
            if not known or _replaces(row, known):
                self.rows[row.url] = row
            elif row.is_good and row.is_html and known.is_html and row.method == "GET":
                self.later_copies[row.url].append(row)
        self.folders = folders_of(capture) if capture.attempt else []
        ended = read_outcome(self.folders[0]) if self.folders else None
        self.outcome = ended[0] if ended else Outcome()
        self.front_url = capture.entry_url or next((seed.final_url for seed in self.outcome.seeds), "")
        self.readings: dict[str, Reading] = {}  # `gather` fills it
        self._is_own: dict[str, bool] = {}
        self.log: dict[str, Logged] = {}  # by URL
        self.rendered: set[str] = set()
        self.never_rendered: set[str] = set()  # though they waited for the browser
        self.refused: set[str] = set()  # on purpose, such as writes
        self._read_logs()

    @property
    def has_failed(self) -> bool:
        return self.capture.state == Capture.State.FAILED

    @property
    def front(self) -> Reading | None:
        return self.readings.get(self.front_url)

    def _read_logs(self) -> None:
        """Read the crawl logs. An answer beats a refusal: a link that was out of scope may be embedded too."""
        for folder in self.folders:
            for line in read_lines(folder / crawl_log.FILE_NAME):
                _, code, size, url, hops, via, *_, notes = line.split()
                status = int(code)
                logged = Logged(status, int(size) if status > 0 else 0, hops.rstrip("R-")[-1:], via, notes)
                if _log_replaces(logged, self.log.get(url)):
                    self.log[url] = logged
                if status > 0 and "rendered" in notes and "rendered" in notes.split(","):
                    self.rendered.add(url)
                    self.never_rendered.discard(url)
                elif status < 0 and logged.rule == "not-rendered":
                    self.never_rendered.add(url)
                elif status < 0 and logged.rule in _ON_PURPOSE:
                    self.refused.add(url)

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
        lines, embedded = self.log, (Hop.EMBED.value, Hop.SPECULATIVE.value, Hop.ENCLOSURE.value)
        pages = [
            row
            for row in self.files
            if row.is_html and self.is_own(row.url) and not (row.url in lines and lines[row.url].hop in embedded)
        ]
        return sorted(pages, key=lambda row: row.url != self.front_url)

    @cached_property
    def feeds(self) -> list[IndexRow]:
        """Return the feeds that have files, such as episodes, which the capture set out to take."""
        urls = {line.via for line in self.log.values() if line.hop == Hop.ENCLOSURE and line.rule != "others-feed"}
        return [row for row in self.files if row.url in urls and not row.is_html]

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
        page_urls = {row.url for row in self.pages}
        frames = islice((row for row in self.files if row.is_html and row.url not in page_urls), FRAMES_READ)
        sheets = [] if self.folders else [row for row in self.files if row.mime == "text/css"][:IMPORTED_PAGES_READ]
        rows = [*front, *self.steady_sample, *self.twins[:1], *frames, *sheets]
        return rows + [copy for row in rows for copy in self.later_copies.get(row.url, [])[-COPIES_READ:]]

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

    def has_film(self, url: str) -> bool:
        """Return whether the film of the player at this address was kept, so that replay shows a plain player."""
        return bool(self._films) and addresses.description_url(url) in self._films

    @cached_property
    def _films(self) -> set[str]:
        return {row.url for row in self.rows.values() if row.mime == addresses.MIME}

    def rule_against_film(self, url: str) -> str:
        """Return why the film of the player at this address was left out, if it was."""
        line = self.log.get(addresses.description_url(url))
        return line.rule if line else ""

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
    """Read the captures' evidence, in three queries if their patches are prefetched."""
    rows = defaultdict(list)
    index = Resource.objects.filter(capture__in=captures, is_orphan=False).order_by("method", "pk")  # GET first
    for capture_id, *values in index.values_list("capture", *IndexRow._fields).iterator(10_000):
        rows[capture_id].append(IndexRow(*values))
    replayed = defaultdict(list)
    for page in ReplayedPage.objects.filter(visual_check__capture__in=captures).defer("picture", "difference"):
        replayed[page.visual_check_id].append(page)
    gathered = [Evidence(capture, rows.pop(capture.pk, []), replayed[capture.pk]) for capture in captures]
    reader_of = {row.pk: evidence for evidence in gathered for row in evidence.to_read()}
    resources = Resource.objects.select_related("file", "original__file").in_bulk(reader_of)
    for pk in sorted(resources, reverse=True):
        resource = resources[pk]
        evidence = reader_of[pk]
        later = evidence.readings.get(resource.url)
        try:
            if not (later and later.is_rendered):
                reading = read_page(resource, maybe_rendered=may_be_rendered(evidence.capture))
                evidence.readings[resource.url] = later if later and not reading.is_rendered else reading
        except OSError as error:  # the audit of files reports damage; the other checks still hold
            raise_if_shortage(error)
            log.warning("%s cannot be read for its checks (%s).", resource.url, error)
    return gathered


def _log_replaces(later: Logged, known: Logged | None) -> bool:
    """Return whether a later line counts instead. A page's own line stays when a script asks for the page too."""
    if not known:
        return True
    if later.status < 0:
        return known.status < 0 and later.hop == Hop.EMBED
    is_for_a_script = "in-browser" in later.notes and later.hop == Hop.EMBED and known.hop != Hop.EMBED
    return known.status < 0 or not is_for_a_script


def _replaces(later: IndexRow, known: IndexRow) -> bool:
    """Return whether a later answer counts instead. Of two good ones, replay serves the first unless it stands in."""
    if later.is_good and known.is_good:
        return stands_in_for(known, later, same_capture=True) or (known.status == 206 and later.status != 206)
    return (later.is_good, bool(later.redirect)) >= (known.is_good, bool(known.redirect))
