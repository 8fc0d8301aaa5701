"""Gathering the links, text and picture that a page shows in the browser."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from crawler.browser.interception import Supply
from crawler.browser.js_detection import FEW_LETTERS
from crawler.browser.notices import drop_notices
from crawler.browser.pool import Visit
from crawler.browser.process import BrowserError
from crawler.browser.remarks import Remarks
from crawler.browser.streams import FILM
from crawler.content.html import parse_whole
from crawler.content.menus import labels_in
from crawler.content.renderings import FURTHER_VIEWS, Rendering
from crawler.frontier import Hop
from crawler.links import Found, html
from crawler.links.found import MAX_LINKS, TooManyLinksError
from crawler.traps.novelty import Recent
from crawler.urls import host_of, origin_of, resolve, without_www

MAX_SOUGHT = 200  # lines from one press that are looked for in the page as it was sent
MAX_TEXT = 8_000_000  # characters
MAX_WINDOWS = 100  # that a page tries to open or go to, between two readings
MAX_ROUTES = 5000  # that presses show

_WORD = re.compile(r"[^\W\d_]+")


class View(NamedTuple):
    """What a page or a frame showed, as the browser reports it."""

    url: str
    base: str
    title: str
    text: str
    html: str
    routes: dict[str, str]  # the links that its scripts may answer, with their words
    opened: list[str]  # in new windows
    departures: list[str]  # where its scripts tried to take the window
    beacons: list[str]  # which were not sent
    gone: int  # lines of text, since the last reading


class News(NamedTuple):
    """What a press has shown that the page had not shown before, and was not sent with."""

    lines: list[str]
    links: list[str]
    has_new_words: bool
    gone: int
    wants_reload: bool
    destinations: list[str]  # where the page tried to go, in this window or another


def read_views(visit: Visit, seconds: float) -> list[View]:
    """Return the views of the page and its frames."""
    return _views(visit.do("read", seconds=seconds))


def own_views(views: list[View], origin: str) -> list[View]:
    """Return the page and its frames, without the frames of other sites."""
    return [views[0], *(frame for frame in views[1:] if frame.url.startswith((f"{origin}/", "about:")))]


def _views(reports: list[Any]) -> list[View]:
    """Return the browser's reports as views. A page can tamper with them, so each value is checked."""
    if not isinstance(reports[0], dict):
        raise BrowserError("The page could not be read.")
    return [_view(report) for report in reports if isinstance(report, dict)]


def _view(report: dict[str, Any]) -> View:
    routes = report["routes"] if isinstance(report.get("routes"), dict) else {}
    return View(
        **{name: _text(report.get(name)) for name in ("url", "base", "title", "text", "html")},  # type: ignore[arg-type]
        **{name: _texts(report.get(name)) for name in ("opened", "departures", "beacons")},  # type: ignore[arg-type]
        routes={_text(link): _text(words) for link, words in routes.items()},
        gone=report["gone"] if isinstance(report.get("gone"), int) else 0,
    )


def _text(value: Any) -> str:
    return value.encode(errors="replace").decode().replace("\0", "") if isinstance(value, str) else ""


def _texts(values: Any) -> list[str]:
    return [_text(value) for value in values] if isinstance(values, list) else []


class Gathering:
    """Adds to `found`, which holds what was read from the page as it was sent."""

    def __init__(self, url: str, found: Found, supply: Supply, remarks: Remarks) -> None:
        self.view: View | None = None  # once the page itself has been read
        self.picture = b""
        self.routes: dict[str, str] = {}  # that only presses have shown
        self._url = url
        self._found = found
        self._supply = supply
        self._remarks = remarks
        self._texts: list[str] = []
        self._room = MAX_TEXT
        self._lines = Recent()
        self._words = Recent()
        self._words.unseen(_WORD.findall(" ".join(found.text)))
        self._sent = "".join("".join(found.text).split())

    @property
    def is_redirect(self) -> bool:
        """Return whether the page has almost no text, and tries to go elsewhere."""
        view = self.view
        return bool(view and len(view.text) < FEW_LETTERS and set(view.departures) - {self._url})

    @property
    def shows_film(self) -> bool:
        return any(hop == Hop.EMBED and FILM.search(url.partition("?")[0]) for url, hop in self._found.links)

    def add_first(self, views: list[View]) -> None:
        """Add the page as it is before anything is pressed, which is what a visual check compares."""
        self.view = views[0]
        own = own_views(views, origin_of(self._url))
        for view in views:
            if view in own:
                self.add(view, with_text=False)
                self._add_text(view.text)
            else:
                self._new_lines(view)
        self._texts.append(FURTHER_VIEWS)

    def replace_first(self, views: list[View]) -> News:
        """Take the page that the site sends once a gate is lifted for the first view. Return what is new in it."""
        earlier = [text for text in self._texts if text != FURTHER_VIEWS]
        known = set(self._found.links)
        lines = self._new_lines(views[0])
        self._texts = []
        self.add_first(views)
        self._texts += earlier
        links = [url for url, _hop in self._found.links.keys() - known]
        return News(lines, links, has_new_words=bool(lines), gone=0, wants_reload=False, destinations=[])

    def add(self, view: View, *, with_text: bool) -> None:
        self._add_links(view)
        self._words.unseen(_WORD.findall(view.text))
        lines = self._new_lines(view)
        if with_text:
            self._add_text("\n".join(lines))

    def add_news(self, reports: list[Any], *, with_text: bool) -> News:
        """Add what has appeared since the page was last read. Other sites' frames count as news, but are not kept."""
        views = _views(reports)
        own = own_views(views, origin_of(self._url))
        lines: list[str] = []
        links: list[str] = []
        for view in views:
            new = self._new_lines(view)
            lines += [line for line in new[:MAX_SOUGHT] if "".join(line.split()) not in self._sent] + new[MAX_SOUGHT:]
            if view in own:
                links += self._add_links(view)
            if view in own and with_text and new:
                self._add_text("\n".join(new))
        page = views[0]
        if len(self.routes) < MAX_ROUTES:
            self.routes |= page.routes
        return News(
            lines,
            links,
            has_new_words=bool(self._words.unseen(_WORD.findall(" ".join(lines)))),
            gone=sum(view.gone for view in views),
            wants_reload=any(url.partition("#")[0] == page.url.partition("#")[0] for url in page.departures),
            destinations=[*page.departures, *(url for view in views for url in view.opened)],
        )

    def add_link(self, url: str) -> None:
        if self._supply.may_follow(url):
            with suppress(TooManyLinksError):
                self._found.add(url, Hop.LINK)

    @staticmethod
    def address_in(reports: list[Any]) -> str:
        return _views(reports[:1])[0].url

    def rendering(self) -> Rendering | None:
        if not self.view:
            return None
        tree = parse_whole(self.view.html)
        menus = (*drop_notices(tree), *labels_in(tree, without_www(host_of(self._url))))
        return Rendering(" ".join(self.view.title.split()), "\n".join(self._texts).rstrip(), self.picture, menus)

    def _new_lines(self, view: View) -> list[str]:
        lines = (line.strip() for line in view.text.split("\n"))
        return [line for line in lines if line and self._lines.is_new(line)]

    def _add_text(self, text: str) -> None:
        if len(text) > self._room:
            self._remarks.limit("text")
        self._texts.append(text[: self._room])
        self._room -= len(self._texts[-1])

    def _add_links(self, view: View) -> list[str]:
        """Add a view's links, and return those that are new."""
        self._supply.refuse_beacons(view.beacons)
        if max(len(view.opened), len(view.departures)) > MAX_WINDOWS:
            self._remarks.limit("pop-ups")
        is_page = view is self.view
        shown = Found(resolve(view.base, view.base) or self._url, wants_text=False)
        with suppress(TooManyLinksError):
            html.extract(view.html, shown)
            for url in view.departures:
                if url != self._url and self._supply.may_follow(url):
                    shown.add(url, Hop.REDIRECT if is_page and self.is_redirect else Hop.LINK)
            for url in filter(self._supply.may_follow, view.opened):
                shown.add(url, Hop.LINK)
        if is_page:
            self._found.robots |= shown.robots
        known = self._found.links
        new = [link for key, link in shown.links.items() if key not in known and (is_page or link.hop != Hop.REDIRECT)]
        if len(known) + len(new) > MAX_LINKS:
            self._remarks.limit("links")
            new = new[: max(MAX_LINKS - len(known), 0)]
        for link in new:
            self._found.keep(link)
        return [link.url for link in new]
