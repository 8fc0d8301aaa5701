"""Telling what the institution's proxy says from what a site says."""

import re

from crawler.http.outbound_proxy import EXCEPTIONS_VARIABLE, VARIABLE, OutboundProxy
from crawler.http.responses import RawResponse
from crawler.shortages import ProxyDownError
from crawler.statuses import FetchError, Status

# The crawl log's rules for Status.PROXY.
FORBIDDEN = "proxy-forbids"
UNREACHABLE = "proxy-cannot-reach"
NO_ANSWER = "proxy-got-no-answer"  # which may be so for one URL alone
NO_NAMES = "proxy-no-names"

_FIELD = re.compile(rb"\n(?![ \t])")
_OF_THE_HOP = re.compile(rb"(?:connection|keep-alive|proxy-[\w-]+):", re.IGNORECASE)
# A proxy adds its own to the end of each. What stands before that came from the site's side.
_APPENDED = (
    re.compile(rb"(?i:via):"),
    re.compile(rb"(?i:cache-status):"),
    re.compile(rb"(?i:x-cache):.*\b(?:HIT|MISS) from \S+\s*$"),
    re.compile(rb"(?i:x-cache-lookup):"),
)


def header_of(reply: RawResponse, name: str) -> str:
    return ", ".join(value for key, value in reply.headers if key.lower() == name)


def check_login(proxy: OutboundProxy, status: int) -> None:
    """Raise ProxyDownError if the status of the proxy's own answer asks for a password. tinyproxy's may be 401."""
    if status in (401, 407):
        what = "refuses the user name or password" if proxy.username else "asks for a user name and password"
        raise ProxyDownError(
            f"The proxy at {proxy} {what}. Give them in {VARIABLE}, as in http://NAME:PASSWORD@{proxy}. "
            "The proxy must accept Basic authentication."
        )


def check_reply(proxy: OutboundProxy, host: str, reply: RawResponse, forwarder: str | None) -> None:
    """Raise FetchError or ProxyDownError if the proxy made this reply. `forwarder` is as in a Connection."""
    # Even a tunnel can bring Squid's error, where Squid opens secure connections to inspect them.
    is_own = bool(header_of(reply, "x-squid-error"))
    if forwarder is not None:
        is_error = reply.status in (400, 401, 403) or reply.status >= 500
        is_alike = header_of(reply, "server") == forwarder or reply.status in (502, 504)
        is_unrelayed = is_error and is_alike and not header_of(reply, "via")
        # No proxy passes on a site's Proxy-Authenticate, so a site cannot pose as one and hold captures up.
        if is_unrelayed or header_of(reply, "proxy-authenticate"):
            check_login(proxy, reply.status)
        is_own = is_own or is_unrelayed or "error=" in header_of(reply, "proxy-status")
    if is_own:
        raise no_answer(proxy, host) if reply.status == 502 else failure(proxy, host, reply.status)


def failure(proxy: OutboundProxy, host: str, status: int) -> FetchError:
    """Return the failure for the status of the proxy's own answer."""
    if status >= 500:
        return unreachable(proxy, host, f"error {status}")
    message = (
        f"The proxy at {proxy} ({VARIABLE}) forbids this request to {host} (error {status}). "
        f"Ask your administrator to allow it there, or to add the host to {EXCEPTIONS_VARIABLE}."
    )
    return FetchError(Status.PROXY, message, FORBIDDEN)


def unreachable(proxy: OutboundProxy, host: str, cause: str) -> FetchError:
    message = f"The proxy at {proxy} ({VARIABLE}) could not reach {host} ({cause}). Either may be at fault."
    return FetchError(Status.PROXY, message, UNREACHABLE, passing=True)


def no_answer(proxy: OutboundProxy, host: str) -> FetchError:
    message = f"The proxy at {proxy} ({VARIABLE}) brought no answer from {host}. Either may be at fault."
    return FetchError(Status.PROXY, message, NO_ANSWER, passing=True)


def without_additions(head: bytes) -> bytes:
    """Return the head of a forwarded response, less what the proxy has added."""
    first, *fields = (field.rstrip(b"\r") for field in _FIELD.split(head.rstrip(b"\r\n")))
    fields = [field for field in fields if not _OF_THE_HOP.match(field)]
    for pattern in _APPENDED:
        places = [place for place, field in enumerate(fields) if pattern.match(field)]
        if places:
            fields[places[-1]] = fields[places[-1]].rpartition(b",")[0]
    return b"\r\n".join([first, *filter(None, fields), b"", b""])
