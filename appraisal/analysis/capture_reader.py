"""Reading a capture: its main pages' words and fingerprints, and its links to other sites. Nothing here writes."""

import logging
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from acquisition.content import read_body
from acquisition.links.documents import DamagedListError, anchors_in, listed_documents
from acquisition.links.site_matching import SiteMatcher, recommends, unwrapped
from acquisition.models import Capture, Resource
from appraisal.analysis.pages import MAX_BYTES, html_text, read_page
from appraisal.discovery.words import commonest
from appraisal.models import Reading
from core.text import printable
from crawler.content.fingerprints import brief_hash, fingerprint_of
from crawler.outcome import read_outcome
from crawler.outlinks import Anchor
from crawler.shortages import raise_if_shortage
from crawler.urls import host_of, resolve, without_www

MAIN_PAGES = 12  # the entry page and those with the shortest addresses, which stay the same from capture to capture
LINK_PAGES = 2000  # of a capture that has no list of links
MAX_TARGETS = 10_000  # other sites, for each site
SITE_WORDS = 300

log = logging.getLogger(__name__)


class Outlink(NamedTuple):
    """One site's link to another. It is stored as a list."""

    url: str
    text: str
    context: str
    page: str
    is_everywhere: bool  # on nearly all of the site's pages
    first_seen: str  # a date
    is_current: bool = True


class _Row(NamedTuple):
    pk: int
    url: str
    status: int
    mime: str
    digest: str
    length: int


class Reader:
    """Reads the captures of one site, and remembers their pages, which often repeat."""

    def __init__(self, matcher: SiteMatcher, site_id: int, seeds: list[str], *, with_prints: bool) -> None:
        self._matcher, self._site_id, self._with_prints = matcher, site_id, with_prints
        self._own = {address.key for address in map(matcher.of, seeds) if address}
        self._known: dict[str, tuple[str, Counter[str]]] = {}  # by digest
        self._sizes: dict[int, int] = {}  # by capture, how many rows were read

    def open(self, capture: Capture) -> None:
        """Load a capture's index, for the methods below."""
        self._capture = capture
        self._rows = [_Row(*row) for row in capture.resources.filter(method="GET").values_list(*_Row._fields)]
        self._sizes[capture.pk] = len(self._rows)
        entry = resolve(capture.entry_url, "")
        if address := self._matcher.of(entry) if entry else None:
            self._own.add(address.key)
        self._own_hosts = {without_www(host_of(entry))} if entry else set()
        pages = {row.url: row for row in self._rows if row.status in (200, 304) and "html" in row.mime}
        self._pages = [row for row in pages.values() if self._is_own(row.url)]
        self._pages.sort(key=lambda row: (row.url != capture.entry_url, len(row.url), row.url))

    def is_intact(self) -> bool:
        """Return whether all that was read is still in the index."""
        return Resource.objects.filter(capture__in=self._sizes, method="GET").count() == sum(self._sizes.values())

    @property
    def urls(self) -> set[str]:
        return {row.url for row in self._rows}

    def read(self) -> tuple[Reading, list[str]]:
        """Return the unsaved reading, and a longer list of words than it keeps."""
        capture, main = self._capture, self._pages[:MAIN_PAGES]
        for row, url, text in self._texts([row for row in main if row.digest not in self._known]):
            page = read_page(url, text)
            has_print = self._with_prints and page.visible.lines
            fingerprint = fingerprint_of([page.title, *page.visible.lines]) if has_print else ""
            self._known[row.digest] = fingerprint, page.words
        counts: Counter[str] = Counter()
        prints: dict[str, str] = {}
        for row in main:
            page_print, words = self._known.get(row.digest, ("", Counter()))
            counts.update(words)
            prints |= {brief_hash(row.url, 4): page_print} if page_print else {}
        if not main:  # a seed that is a document
            entries = (row for row in self._rows if row.url == capture.entry_url)
            prints = {brief_hash(row.url, 4): brief_hash(row.digest, 12) for row in entries}
        asked = [row for row in self._rows if not row.url.endswith(("/robots.txt", "/favicon.ico"))]
        errors = max(sum(row.status >= 400 for row in asked), capture.error_count)
        reading = Reading(
            capture=capture,
            url_count=capture.url_count,
            at=capture.captured_at or capture.finished_at or capture.requested_at,
            shape=_shape(capture),
            pages=len(self._pages),
            error_share=1 if capture.state == Capture.State.FAILED else min(1, errors / max(len(asked), 1)),
            stored_bytes=sum(row.length for row in self._rows),
            words=" ".join(commonest(counts)),
            prints=prints if capture.state == Capture.State.FINISHED else {},
            rest_print=_rest_print(asked, prints) if self._with_prints else "",
        )
        _add_certificate(reading)
        return reading, commonest(counts, SITE_WORDS)

    def links(self) -> dict[str, Outlink]:
        """Return the links by the other site's key. Of several links to one site, the one with most words is kept."""
        best: dict[str, tuple[int, Anchor, str]] = {}
        pages: Counter[str] = Counter()
        for page, anchors in self._documents():
            host, here = without_www(host_of(page)), set()
            for anchor in anchors:
                url, text, context = anchor
                url = unwrapped(url) if "?" in url else url
                key = self._matcher.key_of(url)
                if not key or key in self._own:
                    continue
                wordiness, known = 2 * len(text) + len(context), best.get(key)
                if known and wordiness <= known[0]:
                    here.add(key)
                elif (known or len(best) < MAX_TARGETS) and recommends(url, text, host):
                    here.add(key)
                    best[key] = wordiness, anchor, page
            pages.update(here)
        day = f"{self._capture.at:%Y-%m-%d}"
        everywhere = max(4, 0.8 * len(self._pages))
        return {
            key: Outlink(unwrapped(url), _storable(text), _storable(context), page, pages[key] >= everywhere, day)
            for key, (_wordiness, (url, text, context), page) in best.items()
        }

    def _documents(self) -> Iterator[tuple[str, list[Anchor]]]:
        """Yield each page's links, from the crawler's list if there is one. Pages that left the index do not count."""
        wanted = {row.url for row in self._rows if row.status == 200 and self._is_own(row.url)}
        is_listed = False
        try:
            for document in listed_documents(self._capture):
                is_listed = True
                if document.url in wanted:
                    yield document.url, document.links
        except DamagedListError:
            is_listed = False
        for _row, url, text in self._texts([] if is_listed else self._pages[:LINK_PAGES]):
            yield url, anchors_in(url, text)

    def _is_own(self, url: str) -> bool:
        """Return whether a URL is the site's own, since a capture may hold pages of other sites too."""
        parsed = resolve(url, "") if self._capture.is_imported else url
        if not parsed:
            return False
        address = self._matcher.of(parsed)
        if not address:
            return url == self._capture.entry_url
        if address.key in self._own or self._matcher.held.get(address.key) == self._site_id:
            return True
        host = without_www(host_of(parsed))
        takes_domain = self._capture.crawl_settings.get("scope") == "domain"
        return takes_domain and any(f".{host}".endswith(f".{own}") for own in self._own_hosts)

    def _texts(self, rows: list[_Row]) -> Iterator[tuple[_Row, str, str]]:
        ids = [row.pk for row in rows]
        resources = Resource.objects.select_related("file", "original__file").in_bulk(ids) if ids else {}
        for row in rows:
            try:
                text = html_text(*read_body(resources[row.pk], MAX_BYTES))
            except (OSError, KeyError) as error:  # one lost record must not cost the advice on the rest
                raise_if_shortage(error)
                log.warning("%s could not be read for appraisal (%r).", row.url, error)
            else:
                yield row, resolve(row.url, "") or row.url, text


def _rest_print(rows: list[_Row], prints: dict[str, str]) -> str:
    """Return one hash for the files that have no fingerprint of their own."""
    digests = {row.digest for row in rows if row.status == 200 and brief_hash(row.url, 4) not in prints}
    return brief_hash(" ".join(sorted(digests)))


def _storable(text: str) -> str:
    return text if text.isprintable() else printable(text)


def _shape(capture: Capture) -> str:
    """Return a hash of the capture's scope and limits, or "" if its size says nothing of the site's."""
    if capture.is_imported or capture.stopped_early or capture.added_rules:
        return ""
    names = ("scope", "scope_prefixes", "max_hops", "rules", "robots", "max_urls", "max_bytes", "max_seconds")
    return brief_hash(repr([capture.crawl_settings.get(name) for name in names]))


def _add_certificate(reading: Reading) -> None:
    finished = None if reading.capture.is_imported else read_outcome(reading.capture.folder)
    for seed in finished[0].seeds[:1] if finished else ():
        reading.certificate_has_expired = seed.certificate_flaw == "expired"
        if seed.certificate_expires:
            reading.certificate_expires = date.fromisoformat(seed.certificate_expires)
