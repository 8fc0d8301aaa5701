"""A URL's visit where the engine has a browser. The page is fetched as any other, and then handed to Chromium."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from crawler import robots
from crawler.browser import chromium, pool
from crawler.browser.cache import Cache
from crawler.browser.choice import Choice
from crawler.browser.process import BrowserError, BrowserTimeoutError
from crawler.browser.proxy import Answer, Request
from crawler.browser.rendering import Gathering
from crawler.browser.routes import Routes
from crawler.browser.supply import MOST_BYTES, Supply
from crawler.client import TryLater
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop, Tier
from crawler.links import Found, Link
from crawler.renderings import Rendering
from crawler.statuses import FetchError, Status
from crawler.turns import computing
from crawler.urls import host_of
from crawler.visits import Visitor

logger = logging.getLogger(__name__)


class BrowsingVisitor(Visitor):
    """Its other public methods are for `Supply` and `Routes`, while a page is shown."""

    def __init__(self, *parts: Any, folder: Path, make_fetcher: Callable[[threading.Event], Fetcher]) -> None:
        super().__init__(*parts)
        self.cache = Cache(folder)
        self.robots_files: dict[str, robots.RobotsFile] = {}  # of the hosts that only the browser has been to
        self.known_robots, self.is_excluded = self._robots.known, self._state.scope.exclusion
        self._make_fetcher = make_fetcher
        self._choice, self._routes = Choice(self._settings), Routes(self, self._settings.page_seconds)
        self._guest = pool.Guest(self._settings.user_agent, self._cancel)
        self._stored: set[int] = set()
        self._ends_at = time.monotonic() + self._settings.max_seconds - self._state.progress.seconds

    def close(self) -> None:
        self.cache.close()

    def _process(self, candidate: Candidate, exchange: Exchange, notes: list[str], cookies_before: int) -> None:
        is_own = self._state.scope.is_own_host(candidate.url)
        if exchange.size > MOST_BYTES or not self._choice.wants(candidate, exchange, is_own=is_own):
            return super()._process(candidate, exchange, notes, cookies_before)
        if chromium.absence():
            return super()._process(candidate, exchange, [*notes, "no-browser"], cookies_before)
        with computing():
            found = self._read(candidate, exchange, text=True)
        sent_urls, sent_words = {url for url, _hop in found.links}, set(" ".join(found.text).lower().split())
        rendering = self._render(candidate, exchange, found, notes)
        if rendering:
            found.text = [rendering.text]
            new_words = set(rendering.text.lower().split()) - sent_words
            self._choice.learn(brought_more=bool(new_words) or any(url not in sent_urls for url, _ in found.links))
        with computing():
            notes += ["rendered"] * bool(rendering) + ["screenshot"] * bool(rendering and rendering.picture)
            self._absorb(candidate, exchange, found, notes, cookies_before)
            if rendering:
                self._recorder.rendered(candidate.url, rendering)
            self._commit()
        return None

    def _render(self, candidate: Candidate, exchange: Exchange, found: Found, notes: list[str]) -> Rendering | None:
        """Whatever befalls the browser, what was gathered until then stands."""
        exchange.body.seek(0)
        supply = Supply(self, candidate, Answer(200, exchange.headers, exchange.body.read()), self._make_fetcher)
        gathering, settings, tries = Gathering(candidate.url, found), self._settings, self._client.tries
        self._client.tries = 1
        cookies = self._guest.cookies
        try:
            with closing(supply), pool.for_captures().visit(self._guest, supply.answer) as visit:
                view = gathering.show(visit, settings.page_seconds, with_picture=self._choice.wants_picture(candidate))
                self.pause_after(candidate)
                if "nofollow" not in found.robots or settings.robots == "ignore":
                    for shown, is_own in self._routes.follow(visit, supply, candidate, view):
                        gathering.add(shown, with_text=is_own)
            self._take_cookies(cookies)
        except BrowserError as error:
            logger.warning("%s could not be rendered. %s", candidate.url, error)
            notes.append("render-timeout" if isinstance(error, BrowserTimeoutError) else "render-failed")
            self.pause_after(candidate)
        self._client.tries = tries
        for url in supply.requisites:
            found.keep(Link(url, Hop.EMBED))
        return gathering.rendering()

    def _take_cookies(self, earlier: list[Any]) -> None:
        """Those that scripts set are sent with the next pages too."""
        for cookie in self._guest.cookies:
            if cookie not in earlier:
                self._cookies.adopt(*(cookie[part] for part in ("name", "value", "domain", "path", "secure")))

    def _archive(self, candidate: Candidate, exchange: Exchange, links: list[Link], notes: list[str]) -> None:
        super()._archive(candidate, exchange, links, notes)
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
                self._digest(candidate, exchange, notes, cookies_before)
            else:
                self._archive_alone(candidate, exchange, notes)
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
