"""The exploring crawl's ordering of the frontier, best first by topic, and what it finds. It uses no database."""

import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django.utils import timezone

from acquisition.links.site_matching import SiteMatcher
from appraisal.analysis.capture_reader import Outlink
from appraisal.analysis.pages import MAX_BYTES, html_text, read_page
from appraisal.discovery.words import ON_TOPIC, Topic, commonest
from appraisal.live_checks import page_age
from core.text import printable
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.links import Found, Link
from crawler.politeness import Gate, pause_after
from crawler.settings import Rule
from crawler.urls import MAX_SEED_LENGTH, host_of, target_of, without_www

# What a link's own words, and the page on which it stands, add to its promise. A site mostly keeps to its topic.
WITHIN_A_SITE, BETWEEN_SITES = (0.25, 0.75), (0.6, 0.25)
UNSPOKEN = 0.6  # how much of its page's promise a link inherits if its own words say nothing
CROWDING = 25  # queued pages of one site that halve the promise of the next
HELD = 0.7  # the collection's own sites are only the way to others
MISSES = 2  # pages off topic, with none on it, after which a site is left
MAX_LEFT = 300  # each is a rule against which every link is tested
MAX_LINKS = 200  # kept for each site
MIN_SITES = 3  # with fewer captured, the topic is also learned from the pages where the crawl starts

_NO_PAGE = re.compile(r"\.(?:pdf|docx?|xlsx?|pptx?|zip|gz|exe|dmg|mp[34]|mov|avi|ics|csv|xml|rss|json)(?:\?|$)", re.I)


@dataclass
class Find:
    """What was seen of one site."""

    url: str  # of its best page
    title: str = ""
    closeness: float = 0  # of that page, at most 1
    published_on: str = ""
    pages: int = 0
    on_topic: int = 0
    is_held: bool = False
    links: dict[str, Any] = field(default_factory=dict)  # as in SiteLinks, from its pages that are on topic


@dataclass(frozen=True)
class Window:
    first: date | None = None
    last: date | None = None

    def __bool__(self) -> bool:
        return bool(self.first or self.last)

    def misses(self, first: date, last: date) -> bool:
        return last < (self.first or date.min) or first > (self.last or date.max)


class Scout:
    """The crawl's `Ranker`. It calls `stop` when it has seen `budget` pages, and `exclude` to leave a site."""

    def __init__(self, topic: Topic, matcher: SiteMatcher, window: Window, budget: int) -> None:
        self.finds: dict[str, Find] = {}
        self.pages = self.on_topic = self.outside_window = 0
        self.stop: Callable[[], None] = lambda: None
        self.exclude: Callable[[Rule], None] = lambda rule: None
        self._left = 0
        self._topic, self._matcher, self._window, self._budget = topic, matcher, window, budget
        self._learns_from_seeds = topic.site_count < MIN_SITES
        self._promise: float | None = 0  # of the page that was seen last; None if its links are not to be followed
        self._queued: Counter[str] = Counter()

    def observe(self, candidate: Candidate, exchange: Exchange, found: Found) -> None:
        if 300 <= exchange.status < 400:
            self._promise = 0
            return
        self.pages += 1
        if self.pages >= self._budget:
            self.stop()
        self._promise = None
        if exchange.status == 200 and "html" in exchange.mime:
            content = exchange.content(MAX_BYTES)
            self._judge(candidate, html_text(exchange.header("content-type"), content), found)

    def rank(self, candidate: Candidate, link: Link) -> float | None:
        if link.hop == Hop.REDIRECT:
            return 0
        if self._promise is None or link.hop != Hop.LINK or _NO_PAGE.search(link.url):
            return None
        address = self._matcher.linked(link.url, link.text, without_www(host_of(candidate.via)))
        span = address and page_age.span_in_address(link.url)
        if not address or (span and self._window.misses(*span)):
            return None
        fit = self._topic.link_fit(link.url, link.text, link.context)
        own = UNSPOKEN * self._promise if fit is None else min(1, fit / self._topic.usual_fit)
        self._queued[address.key] += 1
        for_words, for_page = WITHIN_A_SITE if address == self._matcher.of(candidate.via) else BETWEEN_SITES
        known = self.finds.get(address.key)
        if known and for_page < for_words:  # the site's own pages say more
            own = (own + known.closeness**2) / 2
        promise = (for_words * own + for_page * self._promise) / (1 + self._queued[address.key] / CROWDING)
        return 2 - promise * (HELD if self._matcher.is_held(address) else 1)  # after the seeds, whose rank is 0

    def _judge(self, candidate: Candidate, html: str, found: Found) -> None:
        url = candidate.url
        page = read_page(url, html)
        words = commonest(page.words)
        if candidate.is_seed and self._learns_from_seeds and self._topic.site_count < 100:
            self._topic = self._topic.with_site(words)
        closeness = min(1, self._topic.closeness(words))
        # A front page bears the date of its latest news, and may lead to news of any other.
        is_gateway = candidate.is_seed or target_of(url) == "/"
        day = page_age.published_on(url, html) if self._window else None
        is_outside = bool(day and self._window.misses(day, day))
        self.outside_window += is_outside
        self._promise = None if is_outside and not is_gateway else closeness**2
        address = self._matcher.of(url)
        if not address or len(url) > MAX_SEED_LENGTH:
            return
        find = self.finds.setdefault(address.key, Find(url, is_held=self._matcher.is_held(address)))
        find.pages += 1
        if is_outside:
            return
        if closeness > find.closeness:
            find.url = url
            find.title = page.title
            find.closeness = closeness
            find.published_on = f"{day or ''}"
        if closeness >= ON_TOPIC:
            find.on_topic += 1
            self.on_topic += 1
            self._keep_links(find, address.key, url, found)
        elif find.pages == MISSES and not (find.on_topic or find.is_held) and self._left < MAX_LEFT:
            self._left += 1
            self.exclude(Rule(action="exclude", kind="prefix", value=address.url, source="site"))

    def _keep_links(self, find: Find, own_key: str, url: str, found: Found) -> None:
        today = timezone.localdate().isoformat()
        for link in found.links.values():
            address = link.hop == Hop.LINK and self._matcher.linked(link.url, link.text, without_www(host_of(url)))
            if address and address.key != own_key and len(find.links) < MAX_LINKS:
                outlink = Outlink(link.url, printable(link.text), printable(link.context), url, False, today)
                find.links.setdefault(address.key, outlink)


class PatientGate:
    """Keeps each host's pause without telling the frontier, which would spend the wait, and the budget, on worse links.

    The crawl's own delay must be 0.
    """

    def __init__(self, gate: Gate, delay: float | None) -> None:
        self._gate, self._delay, self._entered = gate, delay, 0.0

    def enter(self, host: str, *, priority: int, cancel: threading.Event, **_: Any) -> bool:
        """Wait as a page does, for as long as it takes."""
        is_in = self._gate.enter(host, priority=priority, cancel=cancel)
        self._entered = time.monotonic()
        return is_in

    def leave(self, host: str, pause: float, page_pause: float = 0) -> None:
        self._gate.leave(host, max(pause, page_pause, pause_after(time.monotonic() - self._entered, self._delay)))
