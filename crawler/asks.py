"""A request that a page made while a reviewer repaired it, and whether the crawler may send it."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from crawler.actions import link_acts

MAX_BODY_BYTES = 64 * 1024
MAX_HEADER_BYTES = 4096

_PASSED_ON = re.compile(r"accept|content-type|authorization|apikey|soapaction|rsc|(?:x|hx|next|turbo)-[a-z0-9_-]+")
# Replay adds the first of these. The others could make a server answer for another address or visitor.
_HELD_BACK = re.compile(r"x-(?:proxy|pywb|wabac|wb|repair|forwarded|original|rewrite|real|host|client-ip|remote).*")


class Kind(StrEnum):
    PAGE = "page"  # reached by a link
    FRAME = "frame"
    DATA = "data"  # asked for by a script
    FILE = "file"


class Ask(NamedTuple):
    id: int
    url: str
    page: str = ""  # the document that made it
    kind: str = Kind.FILE
    method: str = "GET"
    headers: Mapping[str, str] = {}  # named in lower case
    body: bytes = b""
    anchors: Sequence[Sequence[str]] = ()  # see crawler.capture.recall
    is_for_members: bool = False  # it was made in a capture that had signed in


def sendable_headers(given: object) -> dict[str, str]:
    """Return those of a script's headers that may go to the site. `given` is whatever the page has sent."""
    kept: dict[str, str] = {}
    room = MAX_HEADER_BYTES
    for name, value in given.items() if isinstance(given, dict) else ():
        is_plain = isinstance(value, str) and value.isascii() and value.isprintable()
        if is_plain and _PASSED_ON.fullmatch(name) and not _HELD_BACK.fullmatch(name) and len(name + value) <= room:
            kept[name] = value.strip()
            room -= len(name + value)
    return kept


def rule_against(ask: Ask) -> str:
    """Return why a request is not sent, unless it plainly reads. Anything may have been pressed before it."""
    from crawler.browser.proxy import Request  # few captures need these, which are slow to load
    from crawler.browser.reads import Intent

    is_navigation = ask.kind in (Kind.PAGE, Kind.FRAME)
    if ask.method != "GET" and (is_navigation or ask.method != "POST"):
        return "unsafe-method"
    if is_navigation and link_acts(ask.url, is_marked=True):
        return "action"
    if is_navigation and "?" not in ask.url:  # /donate/ is a page, whereas a query may be a form's
        return ""
    headers = {**ask.headers, "sec-fetch-dest": "empty"} if ask.kind == Kind.DATA else dict(ask.headers)
    return "" if Intent(Request(ask.method, ask.url, headers, ask.body)).is_plainly_a_read() else "not-a-read"
