"""An archived feed as a list to read and listen to. The service worker shows it where a reader opens the feed."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from html import escape
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.safestring import SafeString
from selectolax.lexbor import LexborNode

from access.replay import misses
from access.replay.lookup import MAX_REDIRECTS, is_good, nearest, with_files
from access.replay.request import Wanted, wanted_by
from access.replay.responses import page
from acquisition.content import read_body
from crawler.content import feeds
from crawler.content.html import parse_pieces
from crawler.content.text import UNSEEN
from crawler.urls import resolve

PER_PAGE = 25

_UNREADABLE = feeds.Feed(feeds.Item("", "", "", "", "", "", "", []), "", [], "", is_whole=False)
_KEPT = {"p", "ul", "ol", "li", "blockquote", "pre", "code", "b", "strong", "i", "em", "sub", "sup"}
_BLOCKS = {"div", "h1", "h2", "h3", "h4", "h5", "h6", "tr", "dt", "dd", "figure", "figcaption", "section"}

log = logging.getLogger(__name__)


def feed(request: HttpRequest, digits: str, number: str) -> HttpResponse:
    """Return the page of the list that holds the item with this number."""
    wanted = wanted_by(request, digits, after_slashes=6)
    resource = nearest(wanted)
    if not resource or resource.status != 200:
        return page("access/replay/missing_inside.html", {"url": wanted.url}, 404)
    try:
        content_type, content = read_body(with_files(resource), feeds.MAX_BYTES)
    except OSError as error:
        log.error("%s cannot be read: %r", resource.url, error)
        return page("access/replay/damaged.html", {"url": wanted.url}, 503)
    read = feeds.read_feed(resource.url, content, content_type) or _UNREADABLE
    wanted = replace(wanted, when=resource.at.replace(microsecond=0))
    shown = Paginator(read.items, PER_PAGE).get_page(max(int(number) - 1, 0) // PER_PAGE + 1)
    context = {
        "feed": read,
        "url": resource.url,
        "head": _shown(read.head, wanted),
        "items": [_shown(item, wanted) | {"number": n} for n, item in enumerate(shown, shown.start_index())],
        "page": shown,
        "starts": range(1, len(read.items) + 1, PER_PAGE),
        "raw": wanted.path(wanted.when, resource.url, "id_"),
        "next_page": read.next_page and wanted.path(wanted.when, read.next_page, "mp_"),
    }
    return page("access/replay/feed.html", context)


def _shown(item: feeds.Item, wanted: Wanted) -> dict[str, Any]:
    def address(reference: str | None) -> str:
        url = resolve(item.base, reference) if reference else None
        return wanted.path(wanted.when, url, "mp_") if url else ""

    picture = next((each.url for each in item.enclosures if each.kind == "image"), "")
    files = [each for each in item.enclosures if each.kind != "image"]
    seconds = int(item.duration) if item.duration.isdecimal() else 0
    return {
        "title": item.title,
        "link": address(item.link),
        "date": _date(item.date),
        "author": item.author,
        "duration": f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}" if seconds else item.duration,
        "text": _cleaned(item.markup, address),
        "picture": picture and _held(picture, wanted),
        "files": [{"kind": each.kind, "path": _held(each.url, wanted)} for each in files],
    }


def _held(url: str, wanted: Wanted) -> str:
    """Return the path of the file to which an address leads. One that is closed is as one that was never captured."""
    for _hop in range(MAX_REDIRECTS + 1):
        row = nearest(replace(wanted, url=url))
        if not row or not is_good(row):
            break
        if not row.redirect:
            return wanted.path(row.at, row.url, "mp_")
        url = row.redirect
    misses.record(wanted.viewer, url, wanted.url, is_page=False)
    return ""


def _date(text: str) -> datetime | None:
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        try:
            return parse(text).replace(tzinfo=None)  # the day as its author knew it
        except (ValueError, OverflowError):
            continue
    return None


def _cleaned(markup: str, address: Callable[[str | None], str]) -> SafeString:
    """Write an item's HTML afresh. No attribute is copied, and every address leads into the archive."""
    written = []
    body = next(parse_pieces(markup)).body
    pending: list[LexborNode | str] = [body] if body else []
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            written.append(node)
        elif node.is_text_node:
            written.append(escape(node.text_content or ""))
        elif node.is_element_node and node.tag not in UNSEEN:
            start, end = _tags_for(node, address)
            written.append(start)
            pending.append(end)
            pending.extend(reversed(list(node.iter(include_text=True))))
    return SafeString("".join(written))


def _tags_for(node: LexborNode, address: Callable[[str | None], str]) -> tuple[str, str]:
    attributes = node.attributes
    if node.tag == "a" and (path := address(attributes.get("href"))):
        return f'<a href="{escape(path)}">', "</a>"
    if node.tag == "img" and (path := address(attributes.get("src"))):
        return f'<img src="{escape(path)}" alt="{escape(attributes.get("alt") or "")}" loading="lazy">', ""
    if node.tag == "br":
        return "<br>", ""
    if node.tag in _KEPT:
        return f"<{node.tag}>", f"</{node.tag}>"
    if node.tag in _BLOCKS:
        return "<p>", "</p>"
    return ("", " ") if node.tag in ("td", "th") else ("", "")
