"""Making a body fit for wabac.js, which believes every Content-Type, and rewrites only UTF-8 without harm."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from access.replay.referrers import referrer_of
from access.replay.request import Wanted
from crawler.content import charsets
from crawler.content.media_types import is_text, mime_of, real_type

MAX_BYTES = 8 * 1024 * 1024  # a longer text is sent as it is

_CODE_TYPES = {"script": "text/javascript", "style": "text/css"}
_MEDIA = ("image", "audio", "video", "font")
_EMBED = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)"
    rb"""|(?P<embed><embed\s(?:[^<>"']++|"[^"]{0,9000}+"|'[^']{0,9000}+'){0,100}+>)""",
    re.IGNORECASE | re.DOTALL,
)
_ANY_EMBED = re.compile(rb"<embed", re.IGNORECASE)


class Body(NamedTuple):
    content_type: str
    start: bytes
    is_whole: bool  # or else more blocks follow


def prepared(body: Body, rest: Iterator[bytes], wanted: Wanted) -> Body:
    """Return a body under its real type, and a page, script or stylesheet in UTF-8. A script's data keeps its bytes."""
    stated = mime_of(body.content_type)
    mime = real_type(stated, body.start)
    if wanted.destination == "page" and mime in ("text/html", "text/plain"):
        return _page(_read_on(body, rest), mime, wanted)
    if mime != stated:
        return body._replace(content_type=mime)
    if wanted.destination in _CODE_TYPES and not mime.startswith(_MEDIA):
        return _code(body, rest, mime or _CODE_TYPES[wanted.destination], wanted)
    if wanted.destination in _MEDIA and mime.startswith("text/") and not is_text(body.start):
        return body._replace(content_type="application/octet-stream")
    return body


def _page(body: Body, mime: str, wanted: Wanted) -> Body:
    if not body.is_whole:
        return body
    charset = _inherited_by_frame(body, wanted) or charsets.page_charset(body.content_type, body.start)
    if charset == "iso8859-8" and b"8859-8-i" not in (body.content_type.encode() + body.start[:4096]).lower():
        body = body._replace(content_type=f"{mime}; charset=iso-8859-8")  # its label sets the direction of its lines
    else:
        body = _in_utf_8(body, mime, charset)
    if mime == "text/html" and _ANY_EMBED.search(body.start):
        # wabac.js makes an iframe of an embed. Unless that is closed, the rest of the page is lost in it.
        closed = _EMBED.sub(lambda found: found[0] + b"</embed>" if found["embed"] else found[0], body.start)
        return body._replace(start=closed)
    return body


def _inherited_by_frame(body: Body, wanted: Wanted) -> str:
    if not charsets.is_guessed(body.content_type, body.start):
        return ""
    parent = referrer_of(wanted)
    return parent.charset if wanted.url in parent.frames and charsets.is_legacy(parent.charset) else ""


def _code(body: Body, rest: Iterator[bytes], mime: str, wanted: Wanted) -> Body:
    inherited = ""
    if not (charsets.own_charset(body.content_type, body.start) or (body.is_whole and charsets.is_ascii(body.start))):
        referrer = referrer_of(wanted)
        inherited = referrer.stated_charsets.get(wanted.url) or referrer.charset
    if charsets.file_charset(body.content_type, body.start, inherited) != charsets.UTF_8:
        body = _read_on(body, rest)
    return _in_utf_8(body, mime, charsets.file_charset(body.content_type, body.start, inherited))


def _in_utf_8(body: Body, mime: str, charset: str) -> Body:
    if charset != charsets.UTF_8:
        if not body.is_whole:
            return body
        body = body._replace(start=charsets.text_in(body.start, charset).encode(errors="replace"))
    return body._replace(content_type=f"{mime}; charset=utf-8")


def _read_on(body: Body, rest: Iterator[bytes]) -> Body:
    if body.is_whole:
        return body
    start = bytearray(body.start)
    for block in rest:
        start += block
        if len(start) > MAX_BYTES:
            return body._replace(start=bytes(start))
    return body._replace(start=bytes(start), is_whole=True)
