"""One page's time in the browser, from loading it to leaving it."""

import logging
import threading
import time
from base64 import b64decode
from collections.abc import Callable
from contextlib import closing
from typing import Any

from crawler.browser import pool
from crawler.browser.base_visitor import BaseBrowserVisitor
from crawler.browser.controls import Control, parse_controls
from crawler.browser.interception import Supply
from crawler.browser.pressing import Experience, Presser
from crawler.browser.process import BrowserError, BrowserTimeoutError
from crawler.browser.proxy import Answer
from crawler.browser.remarks import Remarks
from crawler.browser.rendering import MAX_TEXT, Gathering, View, read_views
from crawler.browser.routes import Routes, explore
from crawler.browser.stage import OutOfReloadsError, Stage
from crawler.browser.stepping import Stepper
from crawler.content.renderings import FURTHER_VIEWS, Rendering
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop
from crawler.links import Found, Link
from crawler.settings import Settings
from crawler.steps import Problem, Report, runs_on

MAX_PICTURES = 8  # of seeds, and as many again of other pages

logger = logging.getLogger(__name__)


class PageReader:
    """Shows a capture's pages, one at a time. Its caller holds a slot of the pool, and not the visitor's lock."""

    def __init__(
        self,
        visitor: BaseBrowserVisitor,
        settings: Settings,
        make_fetcher: Callable[[threading.Event], Fetcher],
        cookies: list[Any],
    ) -> None:
        self._visitor = visitor
        self._settings = settings
        self._make_fetcher = make_fetcher
        self._routes = Routes(visitor, settings.page_seconds)
        self._experience = Experience(self._routes)
        self._guest = pool.Guest(settings.user_agent, visitor.halt, cookies=cookies)
        self.step_reports: dict[int, Report] = {}  # of the latest page, by the step's index
        self._seeds = self._others = 0

    def read(self, candidate: Candidate, exchange: Exchange, found: Found, notes: list[str]) -> Rendering | None:
        """Show the page, adding to its links and annotations. If the browser fails, what was gathered is kept.

        A seed is shown at each #/route that it was given with.
        """
        routes = self._settings.routes_of(candidate.seed) if candidate.is_seed else []
        self.step_reports = {}
        first, *others = routes or [""]
        rendering = self._read_at(first, candidate, exchange, found, notes, with_picture=self._wants_picture(candidate))
        for route in others:
            if not rendering or not self._visitor.has_room():
                break
            if further := self._read_at(route, candidate, exchange, found, notes, with_picture=False):
                text = further.text.replace(FURTHER_VIEWS, "")
                marked = rendering.text if FURTHER_VIEWS in rendering.text else f"{rendering.text}\n{FURTHER_VIEWS}"
                rendering = rendering._replace(text=f"{marked}\n{text}"[:MAX_TEXT])
        return rendering

    def _read_at(
        self,
        route: str,
        candidate: Candidate,
        exchange: Exchange,
        found: Found,
        notes: list[str],
        *,
        with_picture: bool,
    ) -> Rendering | None:
        visitor = self._visitor
        exchange.body.seek(0)
        supply = Supply(visitor, candidate, Answer(200, exchange.headers, exchange.body.read()), self._make_fetcher)
        remarks = Remarks(notes)
        gathering = Gathering(candidate.url, found, supply, remarks)
        steps = {index: step for index, step in enumerate(self._settings.steps) if runs_on(step, candidate)}
        reports = {index: Report(pages=1, page=candidate.url) for index in steps}
        cookies = self._guest.cookies
        sent = {url for url, hop in found.links if hop == Hop.LINK}
        try:
            with closing(supply), pool.for_captures().window(self._guest, supply.answer) as visit:
                if visitor.keeper:
                    session = visitor.keeper.session
                    visit.do("carry", session.masked_cookies(), session.storage, seconds=self._settings.page_seconds)
                reading = _Reading(self._settings, self._routes, visit, supply, gathering, remarks)
                reading.load(route)
                if steps and not gathering.is_redirect:
                    visitor.pause_after(candidate)
                    reading.take_steps(
                        Stepper(visitor, reading.stage, supply, remarks, steps, reports), self._experience
                    )
                if not gathering.is_redirect:
                    reading.enter(with_picture=with_picture)
                visitor.pause_after(candidate)
                if not gathering.is_redirect:
                    may_follow = "nofollow" not in found.robots or self._settings.robots == "ignore"
                    reading.work(self._experience, follows_links=may_follow)
            with visitor.lock:
                visitor.adopt_cookies(cookie for cookie in self._guest.cookies if cookie not in cookies)
        except BrowserError as error:
            logger.warning("%s could not be rendered. %s", candidate.url, error)
            is_timeout = isinstance(error, BrowserTimeoutError)
            remarks.add("render-timeout" if is_timeout else "render-failed")
            if is_timeout and gathering.view:
                remarks.limit("time")
            visitor.pause_after(candidate)
        if not gathering.is_redirect:
            self._add_reports(reports)
        if supply.has_met_limit:
            remarks.limit("requests")
        if supply.pacing.has_run_out:
            remarks.limit("time")
        if supply.has_loaded_pages:
            remarks.add("loads-pages")
        _settle_links(found, supply, sent)
        return gathering.rendering()

    def _add_reports(self, reports: dict[int, Report]) -> None:
        for index, report in reports.items():
            if not (report.found or report.problem):  # the browser failed before its turn
                report.problem = Problem.BROWSER
            self.step_reports.setdefault(index, Report()).add(report)

    def _wants_picture(self, candidate: Candidate) -> bool:
        """Choose the seeds, and the 1st, 2nd, 4th, 8th and so on of the other pages, to reach deep into a site."""
        if candidate.is_seed:
            self._seeds += 1
            return self._seeds <= MAX_PICTURES
        if candidate.is_requisite:
            return False
        self._others += 1
        return self._others.bit_count() == 1 and self._others < 2**MAX_PICTURES


class _Reading:
    """The work on one page: its first view, any steps, its routes, its controls, and then its routes' controls."""

    def __init__(
        self,
        settings: Settings,
        routes: Routes,
        visit: pool.Visit,
        supply: Supply,
        gathering: Gathering,
        remarks: Remarks,
    ) -> None:
        self._seconds = settings.page_seconds
        self._routes = routes
        self._visit = visit
        self._supply = supply
        self._gathering = gathering
        self._remarks = remarks
        self.stage = Stage(visit, supply, gathering, self._seconds, self._is_served)
        self._has_more = False
        self._own_routes: list[tuple[str, list[Control], bool]] = []

    def load(self, route: str) -> None:
        """Load and read the page. Settling and scrolling get half the time, so that an endless page is still read."""
        visit = self._visit
        deadline = time.monotonic() + self._seconds
        visit.do("load", self._supply.page.url + route, seconds=self._seconds)
        self._has_more = visit.do("explore", self._seconds / 2, seconds=deadline - time.monotonic())
        while self._supply.pacing.await_line():
            deadline = time.monotonic() + self._seconds
            self._has_more = visit.do("explore", self._seconds / 2, seconds=self._seconds)
        views = read_views(visit, deadline - time.monotonic())
        self._gathering.add_first(views)
        if self._gathering.is_redirect:
            return
        self._gathering.add_news(visit.do("news", seconds=self._seconds), with_text=True)  # what scrolling replaced

    def take_steps(self, stepper: Stepper, experience: Experience) -> None:
        """Take a curator's steps, work the controls that they reveal, and return to the first view."""
        url = self._view.url
        self.stage.begin(url)
        known = list(self.stage.controls)
        presser = self._presser(experience)
        try:
            stepper.take_all()
            self.stage.keep_state()
            self.stage.after_reload = stepper.take_again
            presser.press_all(url, has_more=False, but=known)
            self.stage.after_reload = None
            self.stage.go_to(url)
        except OutOfReloadsError:
            self.stage.after_reload = None
            self._remarks.limit("reloads")

    def enter(self, *, with_picture: bool) -> None:
        visit = self._visit
        if self.stage.enter(self._view.url):
            with self._supply.pressing(is_consent=True):  # a wall may have kept the page from scrolling
                self._has_more = explore(visit, self._supply, self._seconds)
            self.stage.catch_up()
        if with_picture:
            self._gathering.picture = b64decode(visit.do("picture", seconds=self._seconds))

    def work(self, experience: Experience, *, follows_links: bool) -> None:
        view = self._view
        presser = self._presser(experience)
        try:
            has_left = follows_links and self._follow_routes(view._replace(routes=view.routes | self._take_routes()))
            if self._has_more or presser.wants_any(self.stage.controls.values()):
                if has_left:
                    self.stage.go_to(view.url)
                has_left = False
            if not has_left:
                presser.press_all(view.url, has_more=self._has_more)
            self._follow_shown_routes(view, follows_links=follows_links)
            for url, controls, has_more in self._own_routes:
                if (has_more or presser.wants_any(controls)) and not presser.has_met_limit:
                    self.stage.go_to(url)
                    presser.press_all(url, has_more=has_more)
                    self._follow_shown_routes(view, follows_links=follows_links)
        except OutOfReloadsError:
            self._remarks.limit("reloads")
        self.stage.leave()
        if presser.has_player and not (self._supply.streams.has_film or self._gathering.shows_film):
            self._remarks.add("player-empty")

    @property
    def _view(self) -> View:
        assert self._gathering.view
        return self._gathering.view

    def _presser(self, experience: Experience) -> Presser:
        is_member = bool(self._supply.keeper)
        return Presser(self.stage, experience, self._remarks, self._supply.limit, only_pages=is_member)

    def _follow_shown_routes(self, view: View, *, follows_links: bool) -> None:
        routes = self._take_routes()
        if routes and follows_links:
            self._follow_routes(view._replace(routes=routes))

    def _take_routes(self) -> dict[str, str]:
        routes = self._gathering.routes
        self._gathering.routes = {}
        return routes

    def _follow_routes(self, view: View) -> bool:
        """Return whether the page answered any link itself."""
        has_left = False
        for route in self._routes.follow(self._visit, self._supply, self._supply.page, view, self._remarks):
            has_left = True
            self._gathering.add(route.view, with_text=route.is_own)
            if route.is_own and route.view.url != view.url:
                controls = parse_controls(self._visit.do("controls", True, seconds=self._seconds))
                self._own_routes.append((route.view.url, list(controls.values()), route.has_more))
        return has_left

    def _is_served(self, url: str) -> bool:
        return self._routes.is_served(self._supply.page.onward(url, Hop.LINK))


def _settle_links(found: Found, supply: Supply, sent: set[str]) -> None:
    """Add all that the page asked for. Take out what was refused, unless the page was `sent` with a link to it."""
    for url in supply.requisites:
        found.keep(Link(url, Hop.EMBED))
    for url, hop in list(found.links):
        if url in supply.refused and url not in supply.requisites and not (hop == Hop.LINK and url in sent):
            del found.links[url, hop]
