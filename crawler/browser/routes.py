"""An application's client-side routes: links that its scripts answer, without loading a page.

Each is clicked once in a capture, because what a click fetches can differ from what loading its address does.
"""

import re
import time
from collections.abc import Iterator

from crawler.browser.base_visitor import BaseBrowserVisitor
from crawler.browser.interception import Supply
from crawler.browser.pool import Visit
from crawler.browser.rendering import View, read_views
from crawler.frontier import Candidate, Hop
from crawler.traps.addresses import hint_in
from crawler.urls import resolve

MAX_ROUTES = 200  # from one page
MAX_SECONDS = 600  # for all of them, pauses included
MAX_IGNORED = 5  # clicks that a page leaves to the browser, before it is taken for one with no routes

_HASH_ROUTE = re.compile(r"#(!|/)")
_FILE = re.compile(r"\.(?!html?$|php$|aspx?$)[a-z][a-z0-9]{1,3}$", re.IGNORECASE)


class Routes:
    def __init__(self, visitor: BaseBrowserVisitor, page_seconds: float) -> None:
        self._visitor, self._seconds = visitor, page_seconds
        self._tried: set[int] = set()
        self._are_served: bool | None = None  # whether the server knows the routes' addresses

    def follow(self, visit: Visit, supply: Supply, page: Candidate, view: View) -> Iterator[tuple[View, bool]]:
        """Click each route. Yield its view, and whether that can be reached only from this page."""
        visitor, deadline = self._visitor, time.monotonic() + MAX_SECONDS
        trail = [(page, view)]
        followed = 0
        ignored = 0
        while followed < MAX_ROUTES and time.monotonic() < deadline and visitor.has_room():
            source, view = trail[-1]
            with supply.lock:
                link, candidate = self._next(source, view, only_hashes=ignored >= MAX_IGNORED)
            if not candidate:
                if len(trail) == 1:
                    return
                trail.pop()
                self._back(visit)
                continue
            with supply.held(link):
                if not visit.do("click", link, seconds=self._seconds):
                    ignored += 1
                    continue
                is_own = bool(_HASH_ROUTE.search(link)) or not self._is_served(candidate)
                visitor.take_turn(page)
            followed += 1
            visit.do("explore", self._seconds / 2, seconds=self._seconds)
            shown = read_views(visit, self._seconds)[0]
            visitor.pause_after(page)
            has_moved = shown.url != view.url
            yield shown, is_own and has_moved
            if has_moved and is_own:
                trail.append((candidate, shown))
            elif has_moved:
                self._back(visit)

    def _next(self, source: Candidate, view: View, *, only_hashes: bool) -> tuple[str, Candidate | None]:
        for link in view.routes:
            is_hash = _HASH_ROUTE.search(link)
            url = resolve(link, link)
            if not url or hash(link) in self._tried or link == view.url:
                continue
            if not is_hash and (only_hashes or "#" in link or hint_in(url) or _FILE.search(url.partition("?")[0])):
                continue
            self._tried.add(hash(link))
            candidate = source.onward(url, Hop.LINK)
            if self._visitor.may_visit(candidate):
                return link, candidate
        return "", None

    def _is_served(self, candidate: Candidate) -> bool:
        if self._are_served is None:
            self._are_served = self._visitor.is_served(candidate)
        return self._are_served is not False

    def _back(self, visit: Visit) -> None:
        visit.do("back", self._seconds / 2, seconds=self._seconds)
