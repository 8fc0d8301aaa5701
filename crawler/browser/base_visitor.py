"""What a page in the browser may ask of its capture: scope, robots.txt, cookies, politeness and the record."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from crawler.browser import chromium
from crawler.browser.cache import Cache
from crawler.browser.gains import Gains
from crawler.browser.proxy import Answer, Request
from crawler.capture.cpu_turns import computing
from crawler.capture.visits import Visitor, is_for_requisite
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop, Tier
from crawler.http import robots
from crawler.http.client import Client, TryLater
from crawler.links import Link
from crawler.statuses import FetchError, Status
from crawler.urls import host_of, origin_of

MAX_BYTES = 32 * 1024 * 1024  # of one answer; a larger file is fetched afterwards, as the plain engine does it
SHARED_BYTES = 4 * 1024 * 1024  # a requisite up to this size is kept from the plain fetch for the browser


class _Halt(threading.Event):
    """Ends the browser's work. It counts as set from the moment that the capture is told to stop."""

    def __init__(self, stop: threading.Event) -> None:
        super().__init__()
        self._stop = stop

    def is_set(self) -> bool:
        return super().is_set() or self._stop.is_set()


class BaseBrowserVisitor(Visitor):
    """`Supply` and `Routes` call its public methods while a page is shown.

    Whoever uses the capture's state or files holds `lock`. The capture's own thread holds it except while it waits.
    """

    def __init__(self, *parts: Any, folder: Path, make_fetcher: Callable[[threading.Event], Fetcher]) -> None:
        super().__init__(*parts)
        self.lock = threading.RLock()
        self.lock.acquire()
        self.halt = _Halt(self._cancel)
        self.gains = Gains()
        self._make_fetcher = make_fetcher
        self.cache = Cache(folder)
        self.robots_files: dict[str, robots.RobotsFile] = {}  # of the hosts that only the browser has been to
        self.sharing = self._client.sharing
        self.known_robots = self._robots.known
        self.is_excluded = self._state.scope.exclusion
        self._later_robots = robots.Robots(self._fetch_later_robots, self.is_excluded, self.robots_files)
        self._stored: set[int] = set()
        self._settled: set[int] = set()  # the URLs that the browser got, and that need no visit of their own
        self._not_reads: set[int] = set()  # the URLs that a page was not allowed to ask for
        self._under_way: list[str] = []  # in the browser
        self._ends_at = time.monotonic() + self._settings.max_seconds - self._state.progress.seconds

    def close(self) -> None:
        self.cache.close()
        if "client" in vars(self):
            self.client.close()
        self.lock.release()

    @cached_property
    def client(self) -> Client:
        """Return the rendering thread's client, which shares the capture's cookies and pauses."""
        return self._client.twin(self._make_fetcher(self.halt), self.halt)

    @cached_property
    def _lacks_browser(self) -> bool:
        return bool(chromium.absence())

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()

    @contextmanager
    def fetching(self, url: str) -> Iterator[None]:
        """Keep the plain fetch from asking for a URL while the browser does."""
        self._under_way.append(url)
        try:
            yield
        finally:
            self._under_way.remove(url)

    def _visit(self, candidate: Candidate) -> None:
        is_refused = hash(candidate.url) in self._not_reads and not candidate.is_seed and candidate.hops[-1] != Hop.LINK
        if is_refused or (candidate.is_requisite and hash(candidate.url) in self._settled):
            self._state.record("done", candidate.url)
        else:
            super()._visit(candidate)

    def _fetch(self, url: str, **request: Any) -> Exchange:
        was_settled = hash(url) in self._settled

        def is_taken(url: str) -> bool:
            return url in self._under_way or (hash(url) in self._settled and not was_settled)

        with self.unlocked():
            return super()._fetch(url, is_taken=is_taken, **request)

    def _fetch_anew(self, candidate: Candidate) -> None:
        self._settled.discard(hash(candidate.url))
        super()._fetch_anew(candidate)

    def _write_records(self, candidate: Candidate, exchange: Exchange, links: list[Link], notes: list[str]) -> None:
        super()._write_records(candidate, exchange, links, notes)
        self._stored.add(_identity(exchange))
        is_spare = candidate.is_requisite and "in-browser" not in notes and self._state.trials.has_pages
        if is_spare and exchange.size <= SHARED_BYTES and not exchange.truncated:
            exchange.body.seek(0)
            answer = Answer(exchange.status, exchange.headers, exchange.body.read())
            self.cache.keep(Request("GET", exchange.url, {}, b""), answer)

    def has_room(self) -> bool:
        """Return whether the capture's limits allow another request. The page itself is still to be counted."""
        settings, progress = self._settings, self._state.progress
        within_budget = settings.max_bytes is None or progress.bytes < settings.max_bytes
        has_time = time.monotonic() < self._ends_at + self._state.seconds_excused
        return within_budget and progress.urls + 1 < settings.max_urls and has_time

    def may_fetch(self, candidate: Candidate, request: Request) -> bool:
        """Check a request against the scope and the limits. A refused GET is logged later, with the page's links."""
        decision = self._state.scope.decide(candidate)
        if not decision.accepted and request.method != "GET":
            self.refuse(candidate, decision.rule, decision.status)
        return decision.accepted and self.has_room()

    def notes_if_allowed(self, candidate: Candidate, request: Request, refusal: FetchError | None) -> list[str] | None:
        """Return the request's annotations for the log, or None if robots.txt's `refusal` stops it."""
        if refusal and self._obeys(refusal, candidate):
            if request.method != "GET":
                self.refuse(candidate, refusal.rule, refusal.status)
            return None
        notes = ["in-browser"] if request.method == "GET" else ["in-browser", f"method:{request.method}"]
        return [*notes, "robots-ignored"] if refusal and refusal.status == Status.ROBOTS else notes

    def refuse(self, candidate: Candidate, rule: str, status: int = Status.BLOCKED) -> None:
        refusal = hash((candidate.url, rule))
        if refusal not in self._stored:
            self._stored.add(refusal)
            self._recorder.missed(candidate, status, rule)

    def refuse_write(self, candidate: Candidate, *, is_get: bool) -> None:
        """Log a request that is not a read. Nor is its URL fetched later, as a guess from a script or a redirect."""
        if is_get:
            self._not_reads.add(hash(candidate.url))
        self.refuse(candidate, "not-a-read")

    def cookie_for(self, request: Request) -> str:
        """Return the Cookie header: the browser's cookies, and those that the site set outside the browser."""
        pairs = [*self._cookies.header_for(request.url).split("; "), *request.headers.get("cookie", "").split("; ")]
        return "; ".join({pair.partition("=")[0]: pair for pair in pairs if pair}.values())

    def keep(
        self, candidate: Candidate, exchange: Exchange, notes: list[str], *, is_settled: bool, with_cookies: bool = True
    ) -> None:
        """Archive what the browser asked for. Unless `is_settled`, its URL may still be visited in its own right."""
        cookies_before = self._cookies.changes
        if with_cookies:
            self._cookies.accept(exchange.url, exchange.header_values("set-cookie"))
        if _identity(exchange) in self._stored or not self.has_room():
            return
        if notes and self._state.frontier.tier(exchange.url) is None:
            self.gains.count_file(exchange)
        awaited = self._state.frontier.tier(exchange.url) == Tier.LINK and "json" in exchange.mime
        with computing():
            if is_settled and not awaited and exchange.url not in self._settings.seeds:
                self._read_and_store(candidate, exchange, notes, cookies_before)
                self._settled.add(hash(candidate.url))
            else:
                self._write_without_links(candidate, exchange, notes)
            self._commit()

    def may_visit(self, candidate: Candidate) -> bool:
        """Return whether a link may be clicked, by the same rules as for following it."""
        file = self._known_anywhere(candidate.url)
        refusal = file and file.refusal(candidate.url)
        if not file or (refusal and self._obeys(refusal, candidate)):
            return False
        if self.keeper and self.keeper.rule_against(candidate):
            return False
        return self._state.scope.decide(candidate).accepted and not self._state.learner.doubts(candidate)

    def _known_anywhere(self, url: str) -> robots.RobotsFile | None:
        return self._robots.known(url) or self._later_robots.known(url)

    def _robots_allow(self, page: Candidate) -> bool:
        """Return whether robots.txt allows a page. After a pause, the rendering thread may be the first to read it."""
        file = self._known_anywhere(page.url)
        if not file:
            file = self._later_robots.read(page.onward(f"{origin_of(page.url)}/robots.txt", Hop.PREREQUISITE))
            self.obey_crawl_delay(page.url, file)
        refusal = file.refusal(page.url)
        return not (refusal and self._obeys(refusal, page))

    def obey_crawl_delay(self, url: str, file: robots.RobotsFile) -> None:
        if self._settings.robots != "ignore":
            self.client.obey_crawl_delay(host_of(url), file.crawl_delay)

    def _fetch_later_robots(self, candidate: Candidate) -> Exchange:
        exchange = self.client.fetch(
            candidate.url,
            is_robots=True,
            is_requisite=is_for_requisite(candidate),
            max_bytes=2 * robots.MAX_BYTES,
            max_seconds=60,
        )
        with self.lock:
            self.keep(candidate, exchange, [], is_settled=False)
        return exchange

    def is_served(self, candidate: Candidate) -> bool | None:
        """Return whether the server has a page at a route's address, or None if it did not answer."""
        try:
            exchange = self.client.fetch(candidate.url, max_bytes=MAX_BYTES, max_seconds=60)
        except (FetchError, TryLater):
            return None
        exchange.body.close()  # it is archived when its turn comes, with its rendering
        return exchange.status < 400

    def take_turn(self, page: Candidate) -> None:
        """Keep the pause before a press or a route, unless each of its requests will keep it."""
        if not self.client.paces_every_request(host_of(page.url)):
            self.client.take_turn(host_of(page.url))

    def pause_after(self, page: Candidate) -> None:
        self.client.pause_anew(host_of(page.url))

    @property
    def cookie_changes(self) -> int:
        return self._cookies.changes

    def visit_again(self, page: Candidate) -> None:
        """Queue a page even if it has been fetched, since a gate stood before it then."""
        self._fetch_anew(page)

    def adopt_cookies(self, cookies: Iterable[Any]) -> None:
        """Keep the cookies that scripts set, so that they are sent with the next pages too."""
        for cookie in cookies:
            self._cookies.adopt(*(cookie[part] for part in ("name", "value", "domain", "path", "secure")))


def _identity(exchange: Exchange) -> int:
    method = exchange.request_head.partition(b" ")[0]
    return hash((method, exchange.url, exchange.request_body, exchange.status, exchange.digest))
