"""Showing one page in the browser, and gathering its links, text and picture."""

import time
from base64 import b64decode
from contextlib import suppress
from typing import Any, NamedTuple

from crawler.browser.js_detection import FEW_LETTERS
from crawler.browser.pool import Visit
from crawler.browser.process import BrowserError
from crawler.content.renderings import FURTHER_VIEWS, Rendering
from crawler.frontier import Hop
from crawler.links import Found, html
from crawler.links.found import TooManyLinksError
from crawler.urls import origin_of, resolve

MAX_TEXT = 8_000_000  # characters


class View(NamedTuple):
    """What a page or a frame showed, as the browser reports it."""

    url: str
    base: str
    title: str
    text: str
    html: str
    routes: list[str]  # the links that its scripts may answer
    opened: list[str]  # in new windows
    departures: list[str]  # where its scripts tried to take the window


def read_views(visit: Visit, seconds: float) -> list[View]:
    """Return the views of the page and its frames. A page can tamper with them, so each value is checked."""
    reports = visit.do("read", seconds=seconds)
    if not isinstance(reports[0], dict):
        raise BrowserError("The page could not be read.")
    return [
        View(
            *(_text(report.get(name)) for name in View._fields[:5]),  # type: ignore[arg-type]
            *(_texts(report.get(name)) for name in View._fields[5:]),
        )
        for report in reports
        if isinstance(report, dict)
    ]


def own_views(views: list[View], origin: str) -> list[View]:
    """Return the page and its frames, without the frames of other sites."""
    return [views[0], *(frame for frame in views[1:] if frame.url.startswith((f"{origin}/", "about:")))]


def _text(value: Any) -> str:
    return value.encode(errors="replace").decode().replace("\0", "") if isinstance(value, str) else ""


def _texts(values: Any) -> list[str]:
    return [_text(value) for value in values] if isinstance(values, list) else []


class Gathering:
    """Adds to `found`, which holds what was read from the page as it was sent."""

    def __init__(self, url: str, found: Found) -> None:
        self.view: View | None = None  # once the page itself has been read
        self._url, self._found = url, found
        self._texts: list[str] = []
        self._picture = b""

    def show(self, visit: Visit, seconds: float, *, with_picture: bool) -> View:
        """Load and read the page. Settling and scrolling get half the time, so that an endless page is still read."""
        deadline = time.monotonic() + seconds
        visit.do("load", self._url, seconds=seconds)
        visit.do("explore", seconds / 2, seconds=deadline - time.monotonic())
        views = own_views(read_views(visit, deadline - time.monotonic()), origin_of(self._url))
        page = self.view = views[0]
        for view in views:
            self.add(view, with_text=True)
        self._texts.append(FURTHER_VIEWS)
        if with_picture and not self._leaves(page):
            self._picture = b64decode(visit.do("picture", seconds=deadline - time.monotonic()))
        return page

    def add(self, view: View, *, with_text: bool) -> None:
        shown = Found(resolve(view.base, view.base) or self._url, wants_text=False)
        with suppress(TooManyLinksError):
            html.extract(view.html, shown)
            for url in view.departures:
                shown.add(url if url != self._url else "", Hop.REDIRECT if self._leaves(view) else Hop.LINK)
            for url in view.opened:
                shown.add(url, Hop.LINK)
        for link in shown.links.values():
            if link.hop != Hop.REDIRECT or view is self.view:
                self._found.keep(link)
        if view is self.view:
            self._found.robots |= shown.robots
        if with_text:
            self._texts.append(view.text)

    def rendering(self) -> Rendering | None:
        if not self.view:
            return None
        return Rendering(" ".join(self.view.title.split()), "\n".join(self._texts)[:MAX_TEXT].rstrip(), self._picture)

    def _leaves(self, view: View) -> bool:
        """Return whether the page is a redirect: it has almost no text, and tries to go elsewhere."""
        return view is self.view and len(view.text) < FEW_LETTERS and bool(set(view.departures) - {self._url})
