"""What a host's robots.txt allows (RFC 9309)."""

from collections.abc import Callable

from protego import Protego

from crawler.bodies import decoded, first_bytes
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.links import redirect_of
from crawler.statuses import FetchError, Status
from crawler.urls import host_of, origin_of

TOKEN = "Gleanery"
MAX_BYTES = 500 * 1024
MAX_REDIRECTS = 5


class Robots:
    """Reads each origin's robots.txt once, through the capture's own `fetch`, so that it is archived too."""

    def __init__(self, fetch: Callable[[Candidate], Exchange]) -> None:
        self._fetch = fetch
        self._origins: dict[str, Protego | FetchError] = {}

    def check(self, candidate: Candidate) -> None:
        """Raises FetchError unless the URL may be fetched."""
        origin = origin_of(candidate.url)
        if origin not in self._origins:
            try:
                self._origins[origin] = self._read(candidate.onward(f"{origin}/robots.txt", Hop.PREREQUISITE))
            except FetchError as error:
                self._origins[origin] = error
        rules = self._origins[origin]
        if isinstance(rules, FetchError):
            raise FetchError(rules.status, str(rules))
        if not rules.can_fetch(candidate.url, TOKEN):
            message = (
                f"The robots.txt of {host_of(candidate.url)} forbids this address. Ask the owner to allow {TOKEN}."
            )
            raise FetchError(Status.ROBOTS, message)

    def _read(self, candidate: Candidate) -> Protego:
        for _ in range(MAX_REDIRECTS + 1):
            exchange = self._fetch(candidate)
            with exchange.body:
                text = first_bytes(decoded(exchange.body, exchange.header("content-encoding")), MAX_BYTES)
            if exchange.status >= 500:
                raise FetchError(
                    Status.ROBOTS_UNREACHABLE,
                    f"{host_of(candidate.url)} answered {exchange.status} for its robots.txt, which forbids "
                    "crawling for now. Capture it again later.",
                )
            if exchange.status < 300:
                return Protego.parse(text.decode("utf-8-sig", "replace"))
            if not (location := redirect_of(exchange)):
                break
            candidate = candidate.onward(location, Hop.REDIRECT)
        return Protego.parse("")
