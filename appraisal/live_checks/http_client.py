"""Single requests to the live web, as polite as a capture's."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from appraisal.analysis.pages import MAX_BYTES, html_text
from collection.profiles import Profile
from collection.profiles.crawl_settings import user_agent
from collection.profiles.rules import exclusions_of
from crawler.fetcher import Exchange, Fetcher
from crawler.frontier import Candidate, Hop
from crawler.http.client import Client
from crawler.http.robots import Robots, RobotsFile
from crawler.links import Found, read_links, redirect_of
from crawler.politeness import Gate
from crawler.rules import matcher
from crawler.scope import MAX_REDIRECTS
from crawler.settings import Rule, Settings
from crawler.statuses import Cancelled, FetchError, Status
from crawler.urls import host_of, origin_of

FETCH_SECONDS = 45


class JobContext(NamedTuple):
    """What a crawl worker lends to a job."""

    gate: Gate
    cancel: threading.Event  # set when the job's time is up, or the worker is leaving
    leaving: threading.Event  # then the job stays due, for the next worker


class Arrival(NamedTuple):
    """The response at the end of an address's redirects. Its body has been read, and closed."""

    exchange: Exchange
    content: bytes
    found: Found
    redirects: int

    @property
    def url(self) -> str:
        return self.exchange.url

    @property
    def is_good(self) -> bool:
        return 200 <= self.exchange.status < 300

    @property
    def html(self) -> str:
        """Return the page's text, or "" for any other kind of file."""
        return html_text(self.exchange.header("content-type"), self.content) if "html" in self.exchange.mime else ""


@contextmanager
def client_for(collection_id: int, profile: Profile, context: JobContext) -> Iterator["LiveClient"]:
    """Yield a client. The profile gives the pause, and says whether robots.txt is to be ignored."""
    with closing(Fetcher(settings.NETWORK_GUARD, user_agent(), cancel=context.cancel)) as fetcher:
        yield LiveClient(fetcher, profile, exclusions_of(collection_id), context)


class LiveClient:
    """Fetches single addresses. It raises Cancelled and FetchError, also for what robots.txt or exclusions forbid."""

    def __init__(self, fetcher: Fetcher, profile: Profile, exclusions: list[Rule], context: JobContext) -> None:
        self.reached = ""  # the last address that `follow` tried
        politeness = Settings([], delay=profile.delay, max_tries=1)
        self._client = Client(politeness, fetcher, context.gate, 60, context.cancel, lambda *_pauses: None)
        self._exclusions = [matcher(rule) for rule in exclusions]
        self._obeys = profile.robots != "ignore"
        self._robots = Robots(self._fetch_robots, self._is_excluded)

    def robots_file(self, url: str) -> RobotsFile:
        if not (file := self._robots.known(url)):
            file = self._robots.read(Candidate(f"{origin_of(url)}/robots.txt", url))
            self._client.obey_crawl_delay(host_of(url), file.crawl_delay if self._obeys else 0)
        return file

    def follow(self, url: str, max_bytes: int = MAX_BYTES, headers: Mapping[str, str] | None = None) -> Arrival:
        """Fetch an address and follow its redirects, including a page's own refresh."""
        for redirects in range(MAX_REDIRECTS + 1):
            self.reached = url
            if self._is_excluded(url):
                raise FetchError(Status.EXCLUDED, _("The address is on a list of exclusions."))
            refusal = self.robots_file(url).refusal(url) if self._obeys else None
            if refusal:
                raise refusal
            exchange = self._fetch(url, max_bytes, headers)
            with exchange.body:
                content = exchange.content(max_bytes)
                found = read_links(exchange, text=False) if "html" in exchange.mime else Found(url)
            refreshes = (link.url for link in found.links.values() if link.hop == Hop.REDIRECT and link.url != url)
            url = redirect_of(exchange) or next(refreshes, "")
            if not url:
                return Arrival(exchange, content, found, redirects)
        raise FetchError(Status.TOO_MANY_HOPS, _("The address redirects without ever reaching a page."))

    def _fetch(self, url: str, max_bytes: int, headers: Mapping[str, str] | None = None) -> Exchange:
        return self._client.fetch(url, max_bytes=max_bytes, max_seconds=FETCH_SECONDS, headers=headers)

    def _fetch_robots(self, candidate: Candidate) -> Exchange:
        return self._client.fetch(candidate.url, is_robots=self._obeys, max_bytes=MAX_BYTES, max_seconds=FETCH_SECONDS)

    def _is_excluded(self, url: str) -> bool:
        return any(covers(url) for covers in self._exclusions)


def trouble_in(error: FetchError | Cancelled, url: str) -> str:
    """Describe a failed fetch. The crawler's own messages end with advice on captures, which does not apply here."""
    if isinstance(error, Cancelled) or error.status == Status.TIMEOUT:
        return _("%s took too long to answer.") % host_of(url)
    causes = {
        Status.DNS_FAILED: _("The name %s could not be found."),
        Status.CONNECT_FAILED: _("%s does not accept connections."),
        Status.CONNECTION_LOST: _("%s broke off the connection."),
        Status.RETRIES_USED_UP: _("%s has stopped answering."),
        Status.ROBOTS_UNREACHABLE: _("The robots.txt of %s could not be read, so nothing may be fetched for now."),
        Status.ROBOTS: _("The robots.txt of %s forbids this address."),
    }
    return causes[error.status] % host_of(url) if error.status in causes else str(error)
