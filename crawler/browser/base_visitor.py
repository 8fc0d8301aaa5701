"""What a page in the browser may ask of its capture: scope, robots.txt, cookies, politeness and the record."""

import time
from pathlib import Path
from typing import Any

from crawler.browser.cache import Cache
from crawler.browser.proxy import Request
from crawler.capture.cpu_turns import computing
from crawler.capture.visits import Visitor
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Tier
from crawler.http import robots
from crawler.http.client import TryLater
from crawler.links import Link
from crawler.statuses import FetchError, Status
from crawler.urls import host_of

MOST_BYTES = 32 * 1024 * 1024  # of one answer; a larger file is fetched afterwards, as the plain engine does it


class BaseBrowserVisitor(Visitor):
    """`Supply` and `Routes` call its public methods while a page is shown."""

    def __init__(self, *parts: Any, folder: Path) -> None:
        super().__init__(*parts)
        self.cache = Cache(folder)
        self.robots_files: dict[str, robots.RobotsFile] = {}  # of the hosts that only the browser has been to
        self.known_robots = self._robots.known
        self.is_excluded = self._state.scope.exclusion
        self._stored: set[int] = set()
        self._ends_at = time.monotonic() + self._settings.max_seconds - self._state.progress.seconds

    def close(self) -> None:
        self.cache.close()

    def _write_records(self, candidate: Candidate, exchange: Exchange, links: list[Link], notes: list[str]) -> None:
        super()._write_records(candidate, exchange, links, notes)
        self._stored.add(_identity(exchange))

    def has_room(self) -> bool:
        """Whether the capture's limits allow another request. The page itself is still to be counted."""
        settings, progress = self._settings, self._state.progress
        within_budget = settings.max_bytes is None or progress.bytes < settings.max_bytes
        return within_budget and progress.urls + 1 < settings.max_urls and time.monotonic() < self._ends_at

    def may_fetch(self, candidate: Candidate, request: Request) -> bool:
        """A GET that is refused is logged when the page's links are, with the rest."""
        decision = self._state.scope.decide(candidate)
        if not decision.accepted and request.method != "GET":
            self.refuse(candidate, decision.rule, decision.status)
        return decision.accepted and self.has_room()

    def notes_if_allowed(self, candidate: Candidate, request: Request, refusal: FetchError | None) -> list[str] | None:
        """`refusal` is robots.txt's."""
        if refusal and self._heeds(refusal, candidate):
            if request.method != "GET":
                self.refuse(candidate, refusal.rule, refusal.status)
            return None
        notes = ["in-browser", *([f"method:{request.method}"] if request.method != "GET" else [])]
        return [*notes, "robots-ignored"] if refusal and refusal.status == Status.ROBOTS else notes

    def refuse(self, candidate: Candidate, rule: str, status: int = Status.BLOCKED) -> None:
        if (refusal := hash((candidate.url, rule))) not in self._stored:
            self._stored.add(refusal)
            self._recorder.missed(candidate, status, rule)

    def cookie_for(self, request: Request) -> str:
        """The browser's, and those that the site set while no browser was looking."""
        pairs = [*self._cookies.header_for(request.url).split("; "), *request.headers.get("cookie", "").split("; ")]
        return "; ".join({pair.partition("=")[0]: pair for pair in pairs if pair}.values())

    def keep(self, candidate: Candidate, exchange: Exchange, notes: list[str], *, is_settled: bool) -> None:
        """Archive what the browser asked for. Unless `is_settled`, its URL may still be visited in its own right."""
        cookies_before = self._cookies.changes
        self._cookies.accept(exchange.url, exchange.header_values("set-cookie"))
        if _identity(exchange) in self._stored or not self.has_room():
            return
        awaited = self._state.frontier.tier(exchange.url) == Tier.LINK and "json" in exchange.mime
        with computing():
            if is_settled and not awaited and exchange.url not in self._settings.seeds:
                self._read_and_store(candidate, exchange, notes, cookies_before)
            else:
                self._write_without_links(candidate, exchange, notes)
            self._commit()

    def may_visit(self, candidate: Candidate) -> bool:
        """Whether a link may be clicked, as it might be followed."""
        state, file = self._state, self._robots.known(candidate.url)
        if not file or ((refusal := file.refusal(candidate.url)) and self._heeds(refusal, candidate)):
            return False
        return state.scope.decide(candidate).accepted and not state.learner.doubts(candidate)

    def is_served(self, candidate: Candidate) -> bool | None:
        """Whether the server has a page at a route's address. None if it would not say."""
        try:
            exchange = self._client.fetch(candidate.url, max_bytes=MOST_BYTES, max_seconds=60)
        except (FetchError, TryLater):
            return None
        exchange.body.close()  # it is archived when its turn comes, with its rendering
        return exchange.status < 400

    def take_turn(self, page: Candidate) -> None:
        self._client.take_turn(host_of(page.url))

    def pause_after(self, page: Candidate) -> None:
        self._client.pause_anew(host_of(page.url))


def _identity(exchange: Exchange) -> int:
    method = exchange.request_head.partition(b" ")[0]
    return hash((method, exchange.url, exchange.request_body, exchange.status, exchange.digest))
