"""Which archived headers reach a reader's browser.

A few describe the content, and are sent as they are. Those for pages and scripts travel inside one header of our own,
which static/worker.js opens. So no proxy, cache or browser can take them for the replay host's.
"""

import json
import re
from collections.abc import Iterator

from django.http.response import HttpResponseBase

from access.replay.request import Wanted
from access.replay.responses import for_header
from acquisition.content import Archived
from acquisition.models import Resource
from crawler.links.headers import refresh_in
from crawler.urls import resolve

ENVELOPE = "X-Gleanery-Headers"
MAX_ENVELOPE = 2800  # nginx gives all of a response's headers 4 KB by default
MAX_VALUE = 500  # of one that is sent as it is

_OF_THE_CONTENT = ("Content-Type", "Content-Disposition", "Content-Language", "Last-Modified", "Content-Range")
_NAME = re.compile(r"[a-z0-9_-]{1,60}")
_PAGING = re.compile(
    r"total|count\b|page|paging|pagination|cursor|next|prev|offset|limit|more\b|continuation|records|results|items"
)
# Browsers give no new meaning to names like these.
_FOR_SCRIPTS = re.compile(r"(x|hx|turbo|turbolinks)-.*|etag|date|last-modified|retry-after|range-unit")
_NEVER = re.compile(
    r"x-(gleanery|repair|redirect|orig|wabac|proxy|archive|accel|sendfile|lighttpd|frame|xss|content-type|content-sec"
    r"|webkit-csp|dns|sourcemap).*|sec-.*|.*(cookie|policy|report|preload).*"
)
_PRIVATE = re.compile(r"auth|token|session|secret|key|nonce|user|mail|forwarded|\bip\b|addr")
_LINK = re.compile(r'<([^<>]*+)>((?:\s*+;\s*+[\w*-]++\s*+=\s*+(?:"[^"<>\\]*+"|[^\s;,"<>]*+))*+)', re.ASCII)
_PARAMETER = re.compile(r'([\w*-]++)\s*+=\s*+("[^"]*+"|[^\s;]*+)', re.ASCII)
# A browser would load, or connect to, the target of many other relations.
_HARMLESS_RELATION = re.compile(r"next|prev|previous|first|last|current|self|up|alternate|canonical|https?://[!-~]+")


def describe(response: HttpResponseBase, archived: Archived) -> None:
    """Give a response the archived headers that describe its content."""
    del response["Content-Type"]
    for name in _OF_THE_CONTENT:
        value = " ".join(archived.header(name).split())
        if value and value.isprintable() and len(value) <= MAX_VALUE:
            response[name] = value


def enclose(response: HttpResponseBase, archived: Archived, wanted: Wanted, resource: Resource) -> None:
    """Add the headers that a page or a script may act on, the most needed first, as far as there is room."""
    values: dict[str, str] = {}
    for name, value in _passed(archived, wanted, resource):
        values[name] = f"{values[name]}, {value}" if name in values and name != "refresh" else value
    kept = {}
    room = MAX_ENVELOPE
    for name in sorted(values, key=lambda each: not (each in ("refresh", "link") or _PAGING.search(each))):
        size = len(json.dumps({name: values[name]}))
        if size <= room:
            kept[name] = values[name]
            room -= size
    if kept:
        response[ENVELOPE] = json.dumps(kept)


def _passed(archived: Archived, wanted: Wanted, resource: Resource) -> Iterator[tuple[str, str]]:
    for written, text in archived.headers:
        name = written.lower()
        value = " ".join(text.split())
        if name == "refresh":
            found = [_refresh(value, wanted, resource)]
        elif name == "link":
            found = list(_links(value))
        else:
            found = [value] if _is_for_scripts(name) else []
        yield from ((name, each) for each in found if each and each.isascii() and each.isprintable())


def _is_for_scripts(name: str) -> bool:
    if not _NAME.fullmatch(name) or _NEVER.fullmatch(name):
        return False
    if _PRIVATE.search(name):  # it may be about whoever made the capture
        return bool(re.search(r"page|next|continuation|cursor|total", name))
    return bool(_FOR_SCRIPTS.fullmatch(name) or _PAGING.search(name))


def _refresh(value: str, wanted: Wanted, resource: Resource) -> str:
    """Return a Refresh header that leads to the archived copy of its target, or nothing if that is no web address."""
    refresh = refresh_in(value)
    if not refresh:
        return ""
    seconds, reference = refresh
    if not reference:
        return str(seconds)
    url = resolve(resource.url, reference)
    _, mark, fragment = reference.partition("#")
    return f"{seconds}; url={for_header(wanted.path(resource.at, url, 'mp_') + mark + fragment)}" if url else ""


def _links(value: str) -> Iterator[str]:
    """Yield the links that only a script can follow. They are written anew, so a browser cannot read more into them."""
    for reference, rest in _LINK.findall(value):
        parameters = {name.lower(): text for name, text in _PARAMETER.findall(rest)}
        relations = parameters.get("rel", "").strip("\"'").lower().split()
        if relations and all(map(_HARMLESS_RELATION.fullmatch, relations)):
            yield "; ".join([f"<{for_header(reference)}>", *(f"{name}={text}" for name, text in parameters.items())])
