"""One page's time in the browser, from loading it to leaving it."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing

from crawler.browser import pool
from crawler.browser.base_visitor import BaseBrowserVisitor
from crawler.browser.interception import Supply
from crawler.browser.process import BrowserError, BrowserTimeoutError
from crawler.browser.proxy import Answer
from crawler.browser.rendering import Gathering
from crawler.browser.routes import Routes
from crawler.content.renderings import Rendering
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop
from crawler.links import Found, Link
from crawler.settings import Settings

MAX_PICTURES = 8  # of seeds, and as many again of other pages

logger = logging.getLogger(__name__)


class PageReader:
    """Shows a capture's pages, one at a time. Its caller holds a slot of the pool, and not the visitor's lock."""

    def __init__(
        self, visitor: BaseBrowserVisitor, settings: Settings, make_fetcher: Callable[[threading.Event], Fetcher]
    ) -> None:
        self._visitor = visitor
        self._settings = settings
        self._make_fetcher = make_fetcher
        self._routes = Routes(visitor, settings.page_seconds)
        self._guest = pool.Guest(settings.user_agent, visitor.halt)
        self._seeds = self._others = 0

    def read(self, candidate: Candidate, exchange: Exchange, found: Found, notes: list[str]) -> Rendering | None:
        """Show the page, adding to its links and annotations. If the browser fails, what was gathered is kept."""
        visitor = self._visitor
        exchange.body.seek(0)
        supply = Supply(visitor, candidate, Answer(200, exchange.headers, exchange.body.read()), self._make_fetcher)
        gathering = Gathering(candidate.url, found)
        settings = self._settings
        cookies = self._guest.cookies
        try:
            with closing(supply), pool.for_captures().window(self._guest, supply.answer) as visit:
                view = gathering.show(visit, settings.page_seconds, with_picture=self._wants_picture(candidate))
                visitor.pause_after(candidate)
                if "nofollow" not in found.robots or settings.robots == "ignore":
                    for shown, is_own in self._routes.follow(visit, supply, candidate, view):
                        gathering.add(shown, with_text=is_own)
            visitor.adopt_cookies(cookie for cookie in self._guest.cookies if cookie not in cookies)
        except BrowserError as error:
            logger.warning("%s could not be rendered. %s", candidate.url, error)
            notes.append("render-timeout" if isinstance(error, BrowserTimeoutError) else "render-failed")
            visitor.pause_after(candidate)
        for url in supply.requisites:
            found.keep(Link(url, Hop.EMBED))
        return gathering.rendering()

    def _wants_picture(self, candidate: Candidate) -> bool:
        """Choose the seeds, and the 1st, 2nd, 4th, 8th and so on of the other pages, to reach deep into a site."""
        if candidate.is_seed:
            self._seeds += 1
            return self._seeds <= MAX_PICTURES
        if candidate.is_requisite:
            return False
        self._others += 1
        return self._others.bit_count() == 1 and self._others < 2**MAX_PICTURES
