"""Links and robots directives in HTTP headers, and in the HTML elements that stand for headers."""

import re
from collections.abc import Mapping

from crawler.fetcher import Exchange
from crawler.frontier import Hop
from crawler.links.found import Found, Role
from crawler.urls import resolve

TOKEN = "Gleanery"  # our name in robots.txt, meta robots and X-Robots-Tag
MAX_REDIRECT_SECONDS = 5  # a slower refresh is a page to be read, and then a link

NEXT_RELS = ("next", "prev", "previous")

_REQUISITE_RELS = {"stylesheet", "preload", "modulepreload", "manifest"}
_SERVICE_RELS = {"preconnect", "dns-prefetch", "pingback", "edituri", "profile", "hub", "webmention"}
_UNSEEN_RELS = {"shortlink", "shorturl", "amphtml", "wlwmanifest", "edit", "service", "service.post", "replies"}
_UNSEEN_TYPE = re.compile(r"json|oembed|x-wiki|rdf|^(application|text)/xml")
_FEED_TYPE = re.compile(r"rss|atom|feed\+json")
_COMMENTS = re.compile(r"[ck]omm?ent(s|ar\w*|aires?|i)?\b|reacties|коммент|コメント|评论", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*(\d{0,9})[\d.]*[\s;,]*(?:url\s*=\s*)?(?:(["'])(.*?)(?:\2|$)|(.*))""", re.I | re.DOTALL)
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_PARAMETER = re.compile(r"""\b(rel|type|title)\s*=\s*(?:"([^"]*)|([^\s;,]*))""", re.IGNORECASE)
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
                    stated = {key.lower(): quoted or bare for key, quoted, bare in _PARAMETER.findall(parameters)}
                    related(reference, stated, found)
            case "x-robots-tag":
                robots(value, found)


def refresh(content: str, found: Found, *, redirects: bool = True) -> None:
    if stated := refresh_in(content):
        seconds, reference = stated
        found.add(reference, Hop.REDIRECT if redirects and seconds <= MAX_REDIRECT_SECONDS else Hop.LINK)


def refresh_in(content: str) -> tuple[int, str] | None:
    """Return the seconds and the address, which may be empty, of a Refresh header."""
    parts = _REFRESH.match(content)
    return (int(parts[1] or 0), parts[3] or parts[4] or "") if parts and (parts[1] or "=" in content) else None


def related(reference: str | None, attributes: Mapping[str, str | None], found: Found) -> None:
    rels = set((attributes.get("rel") or "").lower().split())
    if rels & _REQUISITE_RELS or any("icon" in word or "image" in word for word in rels):
        found.add(reference, Hop.EMBED)
    elif "sitemap" in rels:
        found.add(reference, Hop.SITEMAP)
    elif not rels & _SERVICE_RELS:
        role = _role(reference or "", rels, attributes)
        found.add(reference, Hop.LINK, role=role)
        if role == Role.FEED and reference and (url := found.absolute(reference.strip())):
            found.announced_feeds.add(url)


def _role(reference: str, rels: set[str], attributes: Mapping[str, str | None]) -> Role:
    if not rels.isdisjoint(NEXT_RELS):
        return Role.NEXT
    # A relation that is named by an address is some program's own.
    if rels & _UNSEEN_RELS or any("/" in rel for rel in rels):
        return Role.UNSEEN
    media_type = (attributes.get("type") or "").lower()
    if _FEED_TYPE.search(media_type):
        return Role.UNSEEN if _COMMENTS.search(f"{reference} {attributes.get('title')}") else Role.FEED
    return Role.UNSEEN if _UNSEEN_TYPE.search(media_type) else Role.PLAIN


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
