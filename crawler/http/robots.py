"""What a host's robots.txt allows (RFC 9309)."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.links.headers import TOKEN, redirect_of
from crawler.statuses import FetchError, Status
from crawler.urls import host_of, origin_of, resolve

if TYPE_CHECKING:
    from protego import Protego

MAX_BYTES = 500 * 1024
MAX_REDIRECTS = 5
MAX_CRAWL_DELAY = 300
KEPT_SECONDS = 24 * 3600
FAILURE_KEPT_SECONDS = 600


@dataclass
class RobotsFile:
    rules: "Protego | None" = None
    failure: FetchError | None = None  # why it could not be read, which forbids everything
    expires: float = 0

    def refusal(self, url: str) -> FetchError | None:
        if self.rules and not self.rules.can_fetch(url, TOKEN):
            message = (
                f"The robots.txt of {host_of(url)} forbids this address. Ask the owner to allow {TOKEN}, "
                "or to permit you to ignore robots.txt."
            )
            return FetchError(Status.ROBOTS, message)
        return self.failure and FetchError(self.failure.status, str(self.failure), self.failure.rule)

    @property
    def crawl_delay(self) -> float:
        delay = self.rules and self.rules.crawl_delay(TOKEN)
        return min(max(delay, 0), MAX_CRAWL_DELAY) if delay and not math.isnan(delay) else 0

    def sitemaps(self, base: str) -> list[str]:
        return [url for reference in (self.rules.sitemaps if self.rules else ()) if (url := resolve(base, reference))]


class Robots:
    """Reads each origin's robots.txt through the capture's own `fetch`, so that it is archived too."""

    def __init__(
        self,
        fetch: Callable[[Candidate], Exchange],
        is_excluded: Callable[[str], object],
        files: dict[str, RobotsFile] | None = None,
    ) -> None:
        self._fetch, self._is_excluded = fetch, is_excluded
        self._files = {} if files is None else files  # by origin

    def known(self, url: str) -> RobotsFile | None:
        file = self._files.get(origin_of(url))
        return file if file and file.expires > time.monotonic() else None

    def read(self, candidate: Candidate) -> RobotsFile:
        """Fetch the robots.txt at `candidate`, and remember it."""
        origin = origin_of(candidate.url)
        try:
            file = RobotsFile(self._rules(candidate), expires=time.monotonic() + KEPT_SECONDS)
        except FetchError as error:
            if error.status in (Status.CONNECTION_LOST, Status.TIMEOUT):
                error = FetchError(Status.ROBOTS_UNREACHABLE, str(error))
            # Yesterday's rules serve until the host answers again.
            file = self._files.get(origin) or RobotsFile(failure=error)
            file.expires = time.monotonic() + FAILURE_KEPT_SECONDS
        self._files[origin] = file
        return file

    def _rules(self, candidate: Candidate) -> "Protego | None":
        for _ in range(MAX_REDIRECTS + 1):
            exchange = self._fetch(candidate)
            with exchange.body:
                content = exchange.content(MAX_BYTES)
            if exchange.status >= 500 or (exchange.status < 300 and exchange.truncated in ("time", "disconnect")):
                answer = f"answered {exchange.status} for" if exchange.status >= 500 else "broke off"
                raise FetchError(
                    Status.ROBOTS_UNREACHABLE,
                    f"{host_of(candidate.url)} {answer} its robots.txt, which forbids crawling for now. "
                    "Capture it again later.",
                )
            if exchange.status < 300:
                return _parse(content)
            location = redirect_of(exchange)
            if not location or self._is_excluded(location):
                break
            candidate = candidate.onward(location, Hop.REDIRECT)
        return None


def crawl_delay_in(exchange: Exchange) -> float:
    """Return the Crawl-delay in an answer to a request for robots.txt."""
    content = exchange.content(MAX_BYTES) if exchange.status < 300 else b""
    return RobotsFile(_parse(content)).crawl_delay if b"delay" in content.lower() else 0


def _parse(content: bytes) -> "Protego":
    from protego import Protego  # slow to load, and many hosts have no robots.txt

    if len(content) == MAX_BYTES:  # half a rule would forbid more than the whole one
        content = content.rpartition(b"\n")[0]
    return Protego.parse(content.decode("utf-8-sig", "replace"))
