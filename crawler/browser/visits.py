"""Visits where the engine has a browser. The capture's thread fetches as ever, and a second thread renders.

A page's rendering is stored directly behind the page. So a page whose turn may come soon is held for a short while,
and one that was archived meanwhile is fetched again for the browser.
"""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from crawler.browser import chromium, pool
from crawler.browser.base_visitor import MAX_BYTES, BaseBrowserVisitor
from crawler.browser.features import features_of
from crawler.browser.reading import PageReader
from crawler.capture.cpu_turns import computing
from crawler.capture.restraint import is_tool_view
from crawler.capture.visits import referer_of
from crawler.content.renderings import Rendering
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop
from crawler.http.client import TryLater
from crawler.links import Found, Link
from crawler.log import read_log
from crawler.statuses import Cancelled, FetchError, Status
from crawler.steps import any_runs_on, named_pages

EXAMINED_BYTES = 8 * 1024 * 1024
HOLD_SECONDS = 60
MAX_HELD = 100
MAX_UNJUDGED = 200  # pages that the learner of traps passes over while their kinds wait for a first trial
WAKE_SECONDS = 1  # to notice the links that a page in the browser brings
ATTENTION_SECONDS = 5
IDLE_SECONDS = 600  # thousands of captures may wait for a browser, so they sleep until they are woken
# The plain fetch waits at this share of a limit, before and after the first rendering. The rest is for the browser.
PLAIN_SHARES = (0.5, 0.9)

logger = logging.getLogger(__name__)


@dataclass
class _Page:
    """A page that has been fetched, and not yet archived."""

    candidate: Candidate
    exchange: Exchange
    found: Found
    notes: list[str]
    since: float = field(default_factory=time.monotonic)


class BrowsingVisitor(BaseBrowserVisitor):
    def __init__(self, *parts: Any, folder: Path, make_fetcher: Callable[[threading.Event], Fetcher]) -> None:
        super().__init__(*parts, folder=folder, make_fetcher=make_fetcher)
        self._trials = self._state.trials
        self._reader = PageReader(self, self._settings, make_fetcher, list(self._state.step_cookies))
        self.adopt_cookies(self._state.step_cookies)  # so that a gate stays lifted after a pause
        self._held: dict[str, _Page] = {}
        self._unjudged: set[str] = set()
        self._changed = threading.Event()
        self._has_browser = False
        self._thread: threading.Thread | None = None
        self._is_rendering = False
        self._has_tried = False
        self._failure: BaseException | None = None

    # In the capture's thread.

    def is_busy(self) -> bool:
        """Archive the pages that have waited long enough, and see that the others are rendered."""
        if self._failure:
            raise self._failure
        self._release_held(everything=bool(self._held) and pool.for_captures().is_crowded)
        if self._trials and not self._is_rendering:
            self._is_rendering = True
            self._thread = threading.Thread(target=self._render_waiting, name="rendering", daemon=True)
            self._thread.start()
        return self._is_rendering

    def needs_the_room(self) -> bool:
        settings, progress = self._settings, self._state.progress
        share = PLAIN_SHARES[self._has_tried]
        is_near = progress.urls >= share * settings.max_urls
        is_near |= settings.max_bytes is not None and progress.bytes >= share * settings.max_bytes
        return self._is_rendering and (is_near or self._awaits_steps())

    def _awaits_steps(self) -> bool:
        """Return whether a seed's steps are still to be taken. They may lift a gate that stands before every page."""
        steps = self._settings.steps
        first = next(iter(self._trials), None) if steps else None
        return bool(first and first.is_seed and any_runs_on(steps, first))

    def wait(self, seconds: float) -> None:
        seconds = min(seconds, WAKE_SECONDS if self._has_browser or self._held else IDLE_SECONDS)
        with self.unlocked():
            self._changed.wait(seconds)
        self._changed.clear()

    def _patience(self) -> float:
        """Come back now and then from a host's line, since a page in the browser may have brought other work."""
        return min(super()._patience(), ATTENTION_SECONDS if self._is_rendering else math.inf)

    def wake(self) -> None:
        self._changed.set()

    def close(self) -> None:
        self.halt.set()
        try:
            if self._thread:
                pool.for_captures().wake(self.halt)
                with self.unlocked():
                    self._thread.join()
            if self._failure:
                raise self._failure
            self._release_held(everything=True)
        finally:
            for page in self._held.values():
                page.exchange.body.close()
            super().close()

    def _handle_response(self, candidate: Candidate, exchange: Exchange, notes: list[str], cookies_before: int) -> None:
        features = self._features(candidate, exchange)
        if self._settings.steps and candidate.is_seed and _is_page(exchange):
            self._queue_pages_with_steps(candidate)
        if features is None:
            super()._handle_response(candidate, exchange, notes, cookies_before)
        elif self._lacks_browser:
            super()._handle_response(candidate, exchange, [*notes, "no-browser"], cookies_before)
        else:
            with computing():
                self._state.await_browser(candidate, features)
                if self._trials.wants(candidate.url):
                    self._follow_and_hold(candidate, exchange, notes)
                else:
                    self._read_and_store(candidate, exchange, notes, cookies_before)
                self._commit()

    def _queue_pages_with_steps(self, seed: Candidate) -> None:
        """Put the pages that steps name first, so that even a test capture reaches them."""
        found = Found(seed.url)
        for url in named_pages(self._settings.steps, seed.url):
            found.keep(Link(url, Hop.INFERRED))
        self._follow(seed, found)

    def _features(self, candidate: Candidate, exchange: Exchange) -> frozenset[int] | None:
        """Return the features of a page that a browser might add to. Of embedded files, only the site's frames are."""
        if not _is_page(exchange) or self._settings.scope == "file":
            return None
        if candidate.is_requisite and not self._state.scope.is_own_host(candidate.url):
            return None
        if self._settings.engine == "browser" or any_runs_on(self._settings.steps, candidate):
            return frozenset()
        if not candidate.is_seed and not candidate.is_requisite and is_tool_view(exchange):
            return None
        return features_of(candidate.url, exchange.content(EXAMINED_BYTES)) or None

    def _follow_and_hold(self, candidate: Candidate, exchange: Exchange, notes: list[str]) -> None:
        found = self._read_for_learning(candidate, exchange)
        # An application's shells are all alike, and would pass for a trap before their scripts have run.
        may_wait = len(self._unjudged) < MAX_UNJUDGED or self._trials.has_gained(candidate.url)
        with self._logging_faults(candidate):
            if not self._admission.learn(candidate, exchange, found, only_if_new=may_wait):
                self._unjudged.add(candidate.url)
        self._follow(candidate, found)
        page = _Page(candidate, exchange, found, notes)
        if len(self._held) >= MAX_HELD or candidate.url in self._held or pool.for_captures().is_crowded:
            self._archive(page)
        else:
            page.exchange = exchange.detached()
            self._held[candidate.url] = page
            self._state.progress.urls += 1  # so that the limit of URLs holds

    def _release_held(self, *, everything: bool) -> None:
        too_old = time.monotonic() - HOLD_SECONDS
        for url, page in list(self._held.items()):
            if everything or page.since < too_old or not self._trials.wants(url):
                with computing(), self._take_held(url).exchange.body:
                    self._archive_as_sent(page)

    def _take_held(self, url: str) -> _Page:
        self._state.progress.urls -= 1
        return self._held.pop(url)

    def _archive_as_sent(self, page: _Page) -> None:
        try:
            self._archive(page)
        except Cancelled:  # it is fetched again on resuming
            self._state.frontier.put_back(page.candidate)
            return
        if not self._trials.wants(page.candidate.url):
            self._judge(page)
        self._commit()

    def _archive(self, page: _Page) -> None:
        self._store(page.candidate, page.exchange, page.found, page.notes, self._cookies.changes)

    def _judge(self, page: _Page) -> None:
        if page.candidate.url in self._unjudged:
            self._unjudged.remove(page.candidate.url)
            with self._logging_faults(page.candidate):
                self._admission.learn(page.candidate, page.exchange, page.found)

    # In the rendering thread.

    def _render_waiting(self) -> None:
        try:
            with suppress(Cancelled):
                while self._render_next():
                    pass
        except BaseException as error:  # such as a full disk: the capture's thread must hear of it
            self._failure = error
            self.halt.set()
        with self.lock:
            self._is_rendering = self._has_browser = False
        self.wake()

    def _render_next(self) -> bool:
        """Wait for a browser, and render the page that is then first in line. Return whether more are waiting."""
        if self._lacks_browser:  # since the capture was paused
            with self.lock:
                for waiting in list(self._trials):
                    self._give_up(waiting)
            return False
        with pool.for_captures().slot(self.halt, polls=False):
            self._has_browser = True
            self.wake()
            with self.lock:
                self._check_halted()
                url = next(filter(self._trials.wants, self._held), "")
                page = self._take_held(url) if url else None
                candidate = page.candidate if page else next(iter(self._trials), None)
            if candidate:
                self._render_or_give_up(candidate, page)
        with self.lock:
            self._has_tried = True
            self._has_browser = False
            self.wake()
            return bool(self._trials)

    def _render_or_give_up(self, candidate: Candidate, page: _Page | None) -> None:
        try:
            page = page or self._fetch_again(candidate)
            if page:
                with page.exchange.body:
                    self._render(page)
                return
        except (Cancelled, OSError):
            raise
        except Exception:  # a fault costs this page's rendering alone
            logger.exception("%s could not be rendered.", candidate.url)
        with self.lock:
            self._give_up(candidate)

    def _fetch_again(self, candidate: Candidate) -> _Page | None:
        with self.lock:
            is_trap = not candidate.is_seed and self._state.learner.suspects(candidate)
            if is_trap or self.is_excluded(candidate.url) or not self.has_room():
                return None
        while True:
            try:
                if not self._robots_allow(candidate):
                    return None
                fetch = partial(self.client.fetch, candidate.url, max_bytes=self.room(), headers=referer_of(candidate))
                exchange = self.keeper.checked(fetch, self.halt, has_slot=True) if self.keeper else fetch()
            except FetchError:
                return None
            except TryLater as later:
                self.halt.wait(later.seconds)
                continue
            if _is_page(exchange) and not exchange.truncated:
                return _Page(candidate, exchange, Found(candidate.url), ["in-browser"])
            exchange.body.close()
            return None

    def _render(self, page: _Page) -> None:
        candidate = page.candidate
        with computing():
            page.found = self._read_links(candidate, page.exchange, text=True)
        sent_text = page.found.text
        sent_urls = {url for url, _hop in page.found.links}
        files_before = self.gains.files
        notes: list[str] = []
        try:
            rendering = self._reader.read(candidate, page.exchange, page.found, notes)
            if self.keeper and self.keeper.recovers(self.halt):
                notes.clear()
                rendering = self._reader.read(candidate, page.exchange, page.found, notes)
        except Exception:
            with self.lock, computing():
                if "in-browser" not in page.notes:  # or else it is archived already
                    self._archive_as_sent(page)
            raise
        with self.lock, computing():
            has_gained = self.gains.files > files_before or self._has_new_links(page, sent_urls)
            has_gained |= bool(rendering and self.gains.has_new_text(sent_text, rendering.text))
            page.notes += notes
            self._archive_rendered(page, rendering)
            self._record_steps(candidate)
            self._state.record("tried", candidate.url, has_gained, bool(rendering))
            self._commit()

    def _record_steps(self, page: Candidate) -> None:
        reports = self._reader.step_reports
        for index, report in reports.items():
            self._state.record("stepped", index, asdict(report))
        if reports and page.is_seed and not self.keeper:  # a member's cookies are kept elsewhere, encrypted
            self._state.record("cookies", self._cookies.listed())

    def _has_new_links(self, page: _Page, sent_urls: set[str]) -> bool:
        state = self._state
        return any(
            state.frontier.tier(url) is None and state.scope.decide(page.candidate.onward(url, hop)).accepted
            for url, hop in page.found.links
            if hop in (Hop.LINK, Hop.REDIRECT) and url not in sent_urls
        )

    def _archive_rendered(self, page: _Page, rendering: Rendering | None) -> None:
        if rendering:
            page.notes += ["rendered", "screenshot"] if rendering.picture else ["rendered"]
            page.found.text = [rendering.text]
        self._archive(page)
        if rendering:
            self._recorder.rendered(page.candidate.url, rendering)
        self._judge(page)
        self._follow(page.candidate, page.found)

    def _give_up(self, candidate: Candidate) -> None:
        self._recorder.missed(candidate, Status.BLOCKED, "not-rendered")
        self._state.record("untried", candidate.url)
        self._commit()

    def _check_halted(self) -> None:
        if self.halt.is_set():
            raise Cancelled


def _is_page(exchange: Exchange) -> bool:
    is_download = "attachment" in exchange.header("content-disposition")
    return "html" in exchange.mime and exchange.status == 200 and exchange.size <= MAX_BYTES and not is_download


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
