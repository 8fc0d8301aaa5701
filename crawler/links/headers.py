"""Links and robots directives in HTTP headers, and in the HTML elements that stand for headers."""

import re

from crawler.fetcher import Exchange
from crawler.frontier import Hop
from crawler.links.found import Found
from crawler.urls import resolve

TOKEN = "Gleanery"  # our name in robots.txt, meta robots and X-Robots-Tag
MAX_REDIRECT_SECONDS = 5  # a slower refresh is a page to be read, and then a link

_REQUISITE_RELS = {"stylesheet", "preload", "modulepreload", "manifest"}
_SERVICE_RELS = {"preconnect", "dns-prefetch", "pingback", "edituri", "profile", "hub", "webmention"}
_REFRESH = re.compile(r"""\s*(\d{0,9})[\d.]*[\s;,]*(?:url\s*=\s*)?(?:(["'])(.*?)(?:\2|$)|(.*))""", re.I | re.DOTALL)
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_REL = re.compile(r"""\brel\s*=\s*(?:"([^"]*)|([^\s;,]*))""", re.IGNORECASE)
_DIRECTIVES = {"nofollow", "noindex", "noarchive"}
_TAKE_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


def redirect_of(exchange: Exchange) -> str | None:
    location = exchange.header("location") if 300 <= exchange.status < 400 else ""
    return resolve(exchange.url, _as_text(location)) if location else None


def extract(exchange: Exchange, found: Found) -> None:
    for name, value in exchange.headers:
        match name.lower():
            case "refresh":
                refresh(_as_text(value), found)
            case "link":
                for reference, parameters in _LINK.findall(_as_text(value)):
                    rel = _REL.search(parameters)
                    related(reference, rel[1] or rel[2] or "" if rel else "", found)
            case "x-robots-tag":
                robots(value, found)


def refresh(content: str, found: Found, *, redirects: bool = True) -> None:
    parts = _REFRESH.match(content)
    if parts and (parts[1] or "=" in content):
        at_once = redirects and int(parts[1] or 0) <= MAX_REDIRECT_SECONDS
        found.add(parts[3] or parts[4], Hop.REDIRECT if at_once else Hop.LINK)


def related(reference: str | None, rel: str, found: Found) -> None:
    rels = set(rel.lower().split())
    if rels & _REQUISITE_RELS or any("icon" in word or "image" in word for word in rels):
        found.add(reference, Hop.EMBED)
    elif not rels & _SERVICE_RELS:
        found.add(reference, Hop.SITEMAP if "sitemap" in rels else Hop.LINK)


def robots(content: str, found: Found) -> None:
    ours = True
    for part in content.lower().split(","):
        agent, colon, rest = part.partition(":")
        if colon and agent.strip() not in _TAKE_VALUES:
            ours = agent.strip() in (TOKEN.lower(), "*")
            part = rest
        if ours:
            words = set(part.split())
            found.robots |= {"nofollow", "noindex"} if words == {"none"} else words & _DIRECTIVES


def _as_text(value: str) -> str:
    """Percent-encode a header's non-ASCII bytes. They arrive as Latin-1, and browsers pass them on unchanged."""
    return re.sub(r"[\x80-\xff]", lambda byte: f"%{ord(byte[0]):02X}", value) if not value.isascii() else value
