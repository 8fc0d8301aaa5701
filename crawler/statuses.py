"""Heritrix's codes for a URL that got no HTTP status."""

from enum import IntEnum


class Status(IntEnum):
    DNS_FAILED = -1
    CONNECT_FAILED = -2
    CONNECTION_LOST = -3
    TIMEOUT = -4
    UNUSABLE_URL = -7
    ROBOTS_UNREACHABLE = -61
    OUT_OF_SCOPE = -5000
    BLOCKED = -5002
    ROBOTS = -9998


class FetchError(Exception):
    """A URL could not be fetched. The message is for a curator: what happened, and what to do."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status
