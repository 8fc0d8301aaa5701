"""An application's client-side routes: links that its scripts answer, without loading a page.

Each is clicked once in a capture, because what a click fetches can differ from what loading its address does.
"""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from crawler.actions import link_acts
from crawler.browser.base_visitor import BaseBrowserVisitor
from crawler.browser.controls import label_acts
from crawler.browser.interception import Supply
from crawler.browser.pool import Visit
from crawler.browser.remarks import Remarks
from crawler.browser.rendering import View, read_views
from crawler.frontier import Candidate, Hop
from crawler.links import html
from crawler.links.found import Found, TooManyLinksError
from crawler.signin import links
from crawler.traps.addresses import hint_in
from crawler.urls import resolve

MAX_ROUTES = 200  # from one page
MAX_SECONDS = 600  # for all of them, pauses included
MAX_IGNORED = 5  # clicks that a page leaves to the browser, before it is taken for one with no routes

_HASH_ROUTE = re.compile(r"#(!|/)")
_FILE = re.compile(r"\.(?!html?$|php$|aspx?$)[a-z][a-z0-9]{1,3}$", re.IGNORECASE)


class Route(NamedTuple):
    view: View
    is_own: bool  # it can be reached only from this page
    has_more: bool  # to scroll


def explore(visit: Visit, supply: Supply, seconds: float) -> bool:
    """Let a page settle and scroll through it, again if its requests were held up. Return whether there is more."""
    while True:
        has_more: bool = visit.do("explore", seconds / 2, seconds=seconds)
        if not supply.pacing.await_line():
            return has_more


class Routes:
    def __init__(self, visitor: BaseBrowserVisitor, page_seconds: float) -> None:
        self._visitor, self._seconds = visitor, page_seconds
        self._tried: set[int] = set()
        self._outcomes: dict[int, bool] = {}  # for each link that a page answered, whether it went anywhere
        self._are_served: bool | None = None  # whether the server knows the routes' addresses

    def follow(self, visit: Visit, supply: Supply, page: Candidate, view: View, remarks: Remarks) -> Iterator[Route]:
        """Click each route, and yield it while the browser shows it."""
        visitor, deadline = self._visitor, time.monotonic() + MAX_SECONDS
        trail = [(page, view)]
        followed = 0
        ignored = 0
        heeded = None
        while visitor.has_room():
            source, view = trail[-1]
            if view is not heeded:
                self._heed(source, view)
                heeded = view
            with supply.lock:
                link, candidate = self._next(source, view, only_hashes=ignored >= MAX_IGNORED)
            if not candidate:
                if len(trail) == 1:
                    return
                trail.pop()
                self._back(visit)
                continue
            is_hash = bool(_HASH_ROUTE.search(link))
            if followed >= MAX_ROUTES or time.monotonic() > deadline:
                self._tried.remove(hash(link))
                if is_hash or self._are_served is False:  # or else the crawler reaches the rest by itself
                    remarks.limit("routes")
                return
            with supply.held():
                if not visit.do("click", link, is_hash or self._are_served is False, seconds=self._seconds):
                    ignored += 1
                    continue
                supply.begin_route(link)
                is_own = is_hash or not self.is_served(candidate)
                visitor.take_turn(page)
            followed += 1
            has_more = explore(visit, supply, self._seconds)
            shown = read_views(visit, self._seconds)[0]
            visitor.pause_after(page)
            has_moved = shown.url != view.url
            self._outcomes[hash(link)] = has_moved
            yield Route(shown, is_own or not has_moved, has_more and has_moved)
            if has_moved and is_own:
                trail.append((candidate, shown))
            elif has_moved:
                self._back(visit)
            else:  # it was a button, and may have brought its own successor
                trail[-1] = (source, shown)

    def has_followed(self, link: str) -> bool:
        return self._outcomes.get(hash(link)) is True

    def has_pressed(self, link: str) -> bool:
        """Return whether a click on this link has changed a page without leading anywhere."""
        return self._outcomes.get(hash(link)) is False

    def is_served(self, candidate: Candidate) -> bool:
        """Return whether the server has pages at the routes' addresses, going by the first."""
        if self._are_served is None:
            with self._visitor.lock:
                may_ask = self._visitor.may_visit(candidate)
            self._are_served = self._visitor.is_served(candidate) if may_ask else None
        return self._are_served is not False

    def _heed(self, source: Candidate, view: View) -> None:
        """Signed in, learn which links act before any is clicked. A route's label leaves out its markup."""
        keeper = self._visitor.keeper
        if not keeper or not view.routes:
            return
        shown = Found(resolve(view.base, view.base) or source.url, wants_text=False)
        with suppress(TooManyLinksError):
            html.extract(view.html, shown)
        for link in shown.links.values():
            keeper.heed(source.onward(link.url, Hop.LINK), link)

    def _next(self, source: Candidate, view: View, *, only_hashes: bool) -> tuple[str, Candidate | None]:
        for link, label in view.routes.items():
            is_hash = _HASH_ROUTE.search(link)
            if hash(link) in self._tried or link == view.url or (not is_hash and (only_hashes or "#" in link)):
                continue
            url = resolve(link, link)
            if not url or (not is_hash and (hint_in(url) or _FILE.search(url.partition("?")[0]))):
                continue
            if link_acts(_HASH_ROUTE.sub("/", link), label):
                continue
            if self._visitor.keeper and _acts_for_members(_HASH_ROUTE.sub("/", link), url, label):
                continue
            # A link that says "Like" may be a button. If it is a page after all, the crawler fetches it.
            if not is_hash and self._are_served is not False and label_acts(label):
                continue
            self._tried.add(hash(link))
            candidate = source.onward(url, Hop.LINK)
            if self._visitor.may_visit(candidate):
                return link, candidate
        return "", None

    def _back(self, visit: Visit) -> None:
        visit.do("back", self._seconds / 2, seconds=self._seconds)


def _acts_for_members(route: str, url: str, label: str) -> bool:
    """Return whether a link is too like a button to be clicked while signed in."""
    return links.label_commands(label) or bool(links.rule_against(resolve(url, route) or url, url, Hop.LINK, label))
