"""A URL's visit where the engine has a browser. The page is fetched as any other, and then handed to Chromium."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from crawler.browser import chromium, pool
from crawler.browser.base_visitor import MAX_BYTES, BaseBrowserVisitor
from crawler.browser.choice import Choice
from crawler.browser.interception import Supply
from crawler.browser.process import BrowserError, BrowserTimeoutError
from crawler.browser.proxy import Answer
from crawler.browser.rendering import Gathering
from crawler.browser.routes import Routes
from crawler.capture.cpu_turns import computing
from crawler.content.renderings import Rendering
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop
from crawler.links import Found, Link
from crawler.log import read_log

logger = logging.getLogger(__name__)


class BrowsingVisitor(BaseBrowserVisitor):
    def __init__(self, *parts: Any, folder: Path, make_fetcher: Callable[[threading.Event], Fetcher]) -> None:
        super().__init__(*parts, folder=folder)
        self._make_fetcher = make_fetcher
        self._choice = Choice(self._settings)
        self._routes = Routes(self, self._settings.page_seconds)
        self._guest = pool.Guest(self._settings.user_agent, self._cancel)

    def _handle_response(self, candidate: Candidate, exchange: Exchange, notes: list[str], cookies_before: int) -> None:
        is_own = self._state.scope.is_own_host(candidate.url)
        if exchange.size > MAX_BYTES or not self._choice.wants(candidate, exchange, is_own=is_own):
            return super()._handle_response(candidate, exchange, notes, cookies_before)
        if chromium.absence():
            return super()._handle_response(candidate, exchange, [*notes, "no-browser"], cookies_before)
        with computing():
            found = self._read_links(candidate, exchange, text=True)
        sent_urls = {url for url, _hop in found.links}
        sent_words = set(" ".join(found.text).lower().split())
        rendering = self._render(candidate, exchange, found, notes)
        if rendering:
            notes += ["rendered", "screenshot"] if rendering.picture else ["rendered"]
            found.text = [rendering.text]
            new_words = set(rendering.text.lower().split()) - sent_words
            self._choice.learn(brought_more=bool(new_words) or any(url not in sent_urls for url, _ in found.links))
        with computing():
            self._store_and_follow(candidate, exchange, found, notes, cookies_before)
            if rendering:
                self._recorder.rendered(candidate.url, rendering)
            self._commit()
        return None

    def _render(self, candidate: Candidate, exchange: Exchange, found: Found, notes: list[str]) -> Rendering | None:
        """Show the page in the browser. If the browser fails, what was gathered until then is kept."""
        exchange.body.seek(0)
        supply = Supply(self, candidate, Answer(200, exchange.headers, exchange.body.read()), self._make_fetcher)
        gathering = Gathering(candidate.url, found)
        settings = self._settings
        tries = self._client.tries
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
        """Keep the cookies that scripts set, so that they are sent with the next pages too."""
        for cookie in self._guest.cookies:
            if cookie not in earlier:
                self._cookies.adopt(*(cookie[part] for part in ("name", "value", "domain", "path", "secure")))


def rendering_problems(folder: Path) -> Iterator[str]:
    """Yield a sentence for each reason why some of a capture's pages were not rendered."""
    lines = (line for word in ("render-", "no-browser") for line in read_log(folder, word))
    counts = Counter(note for line in lines for note in line.annotations)
    pages = {note: "1 page" if count == 1 else f"{count:,} pages" for note, count in counts.items()}
    if many := pages.get("no-browser"):
        yield f"{many} needed a browser, but none was available. {chromium.absence()}".strip()
    if many := pages.get("render-timeout"):
        yield f"The browser ran out of time on {many}: search the crawl log for render-timeout."
    if many := pages.get("render-failed"):
        yield f"The browser failed on {many}: search the crawl log for render-failed. The server's log gives the cause."
