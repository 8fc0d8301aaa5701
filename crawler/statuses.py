"""Heritrix's codes for a URL that got no HTTP status."""

from enum import IntEnum


class Status(IntEnum):
    DNS_FAILED = -1
    CONNECT_FAILED = -2
    CONNECTION_LOST = -3
    TIMEOUT = -4
    FAULT = -5
    UNUSABLE_URL = -7
    RETRIES_USED_UP = -8
    ROBOTS_UNREACHABLE = -61
    TRAP = -4000
    TOO_MANY_HOPS = -4001
    TOO_MANY_EMBEDS = -4002
    OUT_OF_SCOPE = -5000
    EXCLUDED = -5001
    BLOCKED = -5002
    OVER_QUOTA = -5003
    OVER_TIME = -5004
    PROXY = -5100  # our own code: the institution's proxy forbids the request, or could not carry it out
    ROBOTS = -9998


class FetchError(Exception):
    """A URL could not be fetched. The message is for a curator: what happened, and what to do.

    `rule` names the cause in the crawl log. A `passing` failure may be gone at the next try.
    """

    def __init__(self, status: Status, message: str, rule: str = "", *, passing: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.rule = rule or status.name.lower().replace("_", "-")
        self.passing = passing


def fault(error: Exception) -> FetchError:
    """Return the failure to record for a URL on which Gleanery's own code raised `error`."""
    message = f"Gleanery had an internal error on this address ({type(error).__name__}). The server's log has more."
    return FetchError(Status.FAULT, message)


class Cancelled(Exception):
    """The work was told to stop."""
