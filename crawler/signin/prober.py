"""Asking a site whether it knows us, by polite requests that are not archived."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from crawler.fetcher import Exchange, Fetcher
from crawler.guard import Guard
from crawler.http.client import Client, TryLater
from crawler.links import redirect_of
from crawler.politeness import Gate
from crawler.scope import MAX_REDIRECTS
from crawler.settings import Settings
from crawler.signin.attempt import Fetch, is_spared
from crawler.signin.session import Session, SessionFetcher
from crawler.signin.signs import EXAMINED_BYTES, Probe, Signs, signs_of
from crawler.statuses import FetchError
from crawler.urls import without_route

FETCH_SECONDS = 60
PROBED_PAGES = 3


@dataclass(eq=False, repr=False)
class Prober:
    """Finds a probe, and keeps it with the session."""

    session: Session
    settings: Settings
    _guard: Guard
    _gate: Gate
    _priority: int = 0
    _spool: Path | None = None
    _open_pages: list[tuple[str, Signs]] = field(default_factory=list)  # the latest, in case a probe is needed

    @property
    def probe(self) -> Probe | None:
        saved = self.session.notes.get("probe")
        return Probe(saved[0], Signs(*saved[1]), Signs(*saved[2])) if saved else None

    @property
    def is_confirmed(self) -> bool:
        """Return whether the site has shown that it knows us."""
        return bool(self.probe or self.session.notes.get("has_seen_sign_out"))

    @property
    def sign_in_pages(self) -> list[str]:
        """Return the pages that are for signing in alone. A front page with a form on it is not one."""
        pages = (without_route(self.session.sign_in.page), self.session.notes.get("form_page"))
        return [page for page in pages if page and page not in self.settings.seeds]

    def make_fetcher(self, cancel: threading.Event) -> Fetcher:
        return SessionFetcher(self.session, self._guard, self.settings.user_agent, **self._fetcher_options(cancel))

    def signs(self, exchange: Exchange) -> Signs:
        return signs_of(exchange, self.sign_in_pages, self.session.sign_in.username)

    def is_signed_in(self, cancel: threading.Event) -> bool:
        """Ask the probe. Without one, assume so."""
        probe = self.probe
        return not probe or probe.shows_member(self.look_at(probe.url, cancel))

    def find_probe(self, cancel: threading.Event, more: str = "") -> Signs:
        """Look for a new probe among the seeds, and at one `more` address. Return the signs of the first seed."""
        self.session.notes.pop("probe", None)
        found = []
        urls = [url for url in (*self.settings.seeds[:PROBED_PAGES], more) if url and self.session.is_own(url)]
        for start in dict.fromkeys(urls):
            url, signs = self._arrive(start, cancel)
            found.append(signs)
            if self.try_as_probe(url, signs, cancel):
                break
        return found[0] if found else Signs("busy")

    def try_as_probe(self, url: str, member: Signs, cancel: threading.Event) -> bool:
        """Fetch a page as a stranger, and keep it as the probe if that makes a difference."""
        if member.answer != "ok" or member.is_wall:
            return False
        stranger = Fetcher(self._guard, self.settings.user_agent, **self._fetcher_options(cancel))
        probe = Probe(url, member, self.look_at(url, cancel, stranger))
        if probe.tells:
            self.session.notes["probe"] = probe
            self.session.save()
        return probe.tells

    def remember(self, url: str, member: Signs) -> None:
        if not self.probe:
            self._open_pages = [*self._open_pages[1 - PROBED_PAGES :], (url, member)]

    def try_remembered(self, cancel: threading.Event) -> None:
        pages = self._open_pages
        self._open_pages = []
        while pages and not self.probe:
            self.try_as_probe(*pages.pop(), cancel)

    def look_at(self, url: str, cancel: threading.Event, fetcher: Fetcher | None = None) -> Signs:
        return self._look(url, cancel, fetcher)[0]

    @contextmanager
    def requests(self, cancel: threading.Event, fetcher: Fetcher | None = None) -> Iterator[Fetch]:
        """Yield a function that fetches in the host's turn. Only a GET is ever repeated."""
        with closing(fetcher or self.make_fetcher(cancel)) as fetcher:
            patient = Client(self.settings, fetcher, self._gate, self._priority, cancel, _ignore)
            once = Client(replace(self.settings, max_tries=1), fetcher, self._gate, self._priority, cancel, _ignore)

            def fetch(url: str, **request: Any) -> Exchange:
                client = patient if request.get("method", "GET") == "GET" else once
                while True:
                    try:
                        return client.fetch(url, max_bytes=EXAMINED_BYTES, max_seconds=FETCH_SECONDS, **request)
                    except TryLater as later:
                        cancel.wait(later.seconds)

            yield fetch

    def _arrive(self, url: str, cancel: threading.Event) -> tuple[str, Signs]:
        """Follow an address's redirects on the site."""
        for _hop in range(MAX_REDIRECTS):
            signs, onward = self._look(url, cancel)
            if signs.answer != "moved" or not self.session.is_own(onward) or is_spared(onward, self.session.sign_in):
                return url, signs
            url = onward
        return url, Signs("busy")

    def _look(self, url: str, cancel: threading.Event, fetcher: Fetcher | None = None) -> tuple[Signs, str]:
        """Return an address's signs, and where it redirects."""
        with self.requests(cancel, fetcher) as fetch:
            try:
                exchange = fetch(url)
            except FetchError:
                return Signs("busy"), ""
        with exchange.body:
            return self.signs(exchange), redirect_of(exchange) or ""

    def _fetcher_options(self, cancel: threading.Event) -> dict[str, Any]:
        return {"cancel": cancel, "stall_seconds": self.settings.stall_seconds, "spool": self._spool}


def _ignore(*_pause: object) -> None:
    """The gate keeps these pauses. The frontier need not hear of them."""
