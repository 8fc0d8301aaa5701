"""Reading an RSS or Atom feed, whatever its type and charset, and however broken its markup."""

import codecs
import re
from contextlib import suppress
from html import escape, unescape
from html.entities import html5
from itertools import islice
from typing import Any, NamedTuple

from w3lib.encoding import http_content_type_encoding, read_bom, resolve_encoding

from crawler.content.html import parse_pieces
from crawler.content.text import visible_lines
from crawler.urls import resolve

START_BYTES = 16 * 1024  # within which the root element begins
MAX_BYTES = 50 * 1024 * 1024
MAX_TAGS = 1_000_000
MAX_ITEMS = 20_000
MAX_MARKUP = 100_000  # characters of one item's text
MAX_LINE = 500
MAX_ENCLOSURES = 10  # of one item

_PROLOGUE = r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*+)?>)*+"
_ROOT = r"<(?:\w+:)?(?:rss[\s>]|feed[\s>]|RDF\s(?=.*?(?:purl\.org/rss/1\.0|netscape\.com/rdf)))"
_START = re.compile(rf"{_PROLOGUE}(?={_ROOT})", re.DOTALL | re.IGNORECASE)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]{1,40})""")
_AMPERSAND = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos);)(#?\w{1,32};)?", re.DOTALL)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TAG = re.compile(r"</[a-zA-Z]\w*>|<(?:br|p|img|hr|li)\b[^<>]*>", re.IGNORECASE)
_ENDINGS = {
    "audio": (".mp3", ".m4a", ".m4b", ".aac", ".ogg", ".oga", ".opus", ".wav", ".flac"),
    "video": (".mp4", ".m4v", ".webm", ".mov", ".ogv"),
    "image": (".jpg", ".jpeg", ".png", ".gif", ".webp"),
}

Parts = dict[str, list[Any]]


class Enclosure(NamedTuple):
    url: str
    kind: str  # audio, video, image, transcript or file


class Item(NamedTuple):
    title: str
    link: str
    date: str  # as the feed writes it
    author: str
    duration: str
    markup: str  # HTML, which nobody has cleaned
    base: str  # of the addresses in the markup
    enclosures: list[Enclosure]


class Feed(NamedTuple):
    head: Item  # what the feed says of itself
    language: str
    items: list[Item]
    next_page: str
    is_whole: bool  # or else it is damaged, or beyond a limit


def is_feed(start: bytes) -> bool:
    """Return whether a body begins as a feed does."""
    start = start[:START_BYTES]
    encoding, mark = read_bom(start)
    return bool(_START.match(start[len(mark or b"") :].decode(encoding or "latin-1", "replace")))


def parse(content: bytes, content_type: str = "") -> tuple[Any, int]:
    """Return a feed's root element or None, and the line of its first damage or 0. Its DTD is never read."""
    from lxml import etree  # it is slow to load, and many captures meet no feed

    text = _decoded(content[:MAX_BYTES], content_type)
    start = _START.match(text[:START_BYTES])
    if not start:
        return None, 0
    text = "\n" * start[0].count("\n") + text[start.end() :]
    if text.count("<") > MAX_TAGS:
        text = text[: next(islice(re.finditer("<", text), MAX_TAGS, None)).start()]
    text = _FORBIDDEN.sub("", _AMPERSAND.sub(_mended, text))
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        return None, error.lineno or 1
    return root, next((error.line or 1 for error in parser.error_log.filter_from_fatals()), 0)


def read_feed(url: str, content: bytes, content_type: str = "") -> Feed | None:
    """Return as much of a feed as can be read, or None if this is no feed."""
    root, damage = parse(content, content_type) if is_feed(content) else (None, 0)
    if root is None:
        return None
    channel = next(root.iter("{*}channel"), root)
    parts = parts_of(channel)
    elements = list(islice(root.iter("{*}item", "{*}entry"), MAX_ITEMS + 1))
    older = (link.get("href") for link in parts.get("link", ()) if link.get("rel") in ("next", "prev-archive"))
    return Feed(
        head=_item(channel, url),
        language=text_of(parts, "language") or root.get("{http://www.w3.org/XML/1998/namespace}lang", ""),
        items=[_item(element, url) for element in elements[:MAX_ITEMS]],
        next_page=_absolute(url, next(older, "")),
        is_whole=not damage and len(elements) <= MAX_ITEMS,
    )


def plain_text(markup: str) -> str:
    return " ".join(" ".join(visible_lines(next(parse_pieces(markup)).body)).split()) if markup else ""


def name_of(element: Any) -> str:
    """Return an element's name without its namespace, or the prefix of one that was never declared."""
    return element.tag.rpartition("}")[2].rpartition(":")[2].lower() if isinstance(element.tag, str) else ""


def parts_of(element: Any) -> Parts:
    """Return an element's children by their names."""
    parts: Parts = {}
    for child in element:
        parts.setdefault(name_of(child), []).append(child)
    return parts


def text_of(parts: Parts, *names: str) -> str:
    """Return the text of the first of these elements that has any."""
    elements = (element for name in names for element in parts.get(name, ()))
    return next(filter(None, map(_content_of, elements)), "")


def author_of(parts: Parts) -> str:
    named = (text_of(parts_of(author), "name") for author in parts.get("author", ()))
    return next(filter(None, named), "") or text_of(parts, "creator", "author")


def link_of(parts: Parts) -> str:
    """Return the address of an item's own page, as the feed writes it."""
    links = (one for one in parts.get("link", ()) if one.get("rel", "alternate") == "alternate")
    written = text_of(parts, "origlink") or next(filter(None, (one.get("href") or one.text for one in links)), "")
    guid = text_of(parts, "guid", "id")
    return written.strip() or (guid if guid.startswith("http") else "")


def _decoded(content: bytes, content_type: str) -> str:
    """Return the text. Feeds often name the wrong charset, so the first that fits is taken."""
    encoding, mark = read_bom(content)
    if encoding and mark:
        return content[len(mark) :].decode(encoding, "replace")
    declaration = _DECLARED.match(content)
    declared = resolve_encoding(declaration[1].decode()) if declaration else None
    served = http_content_type_encoding(content_type)
    # Many servers call everything Latin-1, in which any bytes fit.
    stated = [each for each in ((declared, served) if served == "cp1252" else (served, declared)) if each]
    for each in stated if b"\x1b$" in content else ["utf-8", *stated]:  # ISO 2022 fits UTF-8 too
        with suppress(LookupError, ValueError):
            b"<".decode(each, "ignore")  # refuses a codec that is not for text
            return codecs.getincrementaldecoder(each)().decode(content)  # the last character may be cut short
    with suppress(LookupError, ValueError):
        text = content.decode(stated[0] if stated else "utf-8", "replace")
        flaws = text.count("\ufffd")
        if len(text) - len(text.encode("ascii", "ignore")) > 2 * flaws:
            return text
    return content.decode("cp1252", "replace")


def _mended(found: re.Match[str]) -> str:
    """Return a reference in XML's own terms. Any other ampersand becomes text, so no entity is ever expanded."""
    if found[0].startswith("<"):
        return found[0]
    name = found[1] or ""
    return escape(unescape(found[0]) if name.startswith("#") else html5.get(name, found[0]))


def _content_of(element: Any) -> str:
    from lxml import etree

    has_elements = len(element) and name_of(element) in ("title", "description", "summary", "encoded", "content")
    if has_elements and not element.get("url"):
        for each in element.iterdescendants("{http://www.w3.org/1999/xhtml}*"):
            each.tag = name_of(each)
        inner = "".join(etree.tostring(child, encoding="unicode") for child in element)
        return escape(element.text or "") + inner
    return (element.text or "").strip()


def _markup(parts: Parts, *names: str) -> str:
    """Return the first of these elements that has any text, as HTML."""
    for element in (element for name in names for element in parts.get(name, ())):
        text = _content_of(element)[:MAX_MARKUP]
        if not text:
            continue
        stated = element.get("type", "")
        if len(element) or "html" in stated or (not stated and _TAG.search(text)):
            return text
        return escape(text if stated else unescape(text)).replace("\n", "<br>")
    return ""


def _item(element: Any, url: str) -> Item:
    base = _absolute(url, element.base) or url
    parts = parts_of(element)
    for group in parts.get("group", ()):  # of Media RSS
        for name, children in parts_of(group).items():
            parts.setdefault(name, []).extend(children[:1])  # the others are the same film in other sizes
    return Item(
        title=plain_text(_markup(parts, "title"))[:MAX_LINE],
        link=_absolute(base, link_of(parts)),
        date=text_of(parts, "published", "pubdate", "date", "issued", "updated", "modified")[:MAX_LINE],
        author=author_of(parts)[:MAX_LINE],
        duration=text_of(parts, "duration")[:20],
        markup=_markup(parts, "encoded", "content", "description", "summary", "subtitle", "tagline"),
        base=base,
        enclosures=_enclosures(parts, base),
    )


def _enclosures(parts: Parts, base: str) -> list[Enclosure]:
    links = [link for link in parts.get("link", ()) if link.get("rel") == "enclosure"]
    named = [(element, "") for element in (*parts.get("enclosure", ()), *links, *parts.get("content", ()))]
    named += [(element, "transcript") for element in parts.get("transcript", ())]
    named += [(element, "image") for name in ("image", "thumbnail", "logo") for element in parts.get(name, ())]
    found: dict[str, Enclosure] = {}
    for element, kind in named:
        attributes = {name.rpartition("}")[2]: value for name, value in element.items()}
        reference = next(filter(None, map(attributes.get, ("url", "href", "src", "resource"))), "")
        if kind == "image" and not reference:
            reference = text_of(parts_of(element), "url") or element.text
        if url := _absolute(base, reference):
            stated = attributes.get("type") or attributes.get("medium") or ""
            found.setdefault(url, Enclosure(url, kind or _kind_of(url, stated)))
    return list(found.values())[:MAX_ENCLOSURES]


def _kind_of(url: str, media_type: str) -> str:
    stated = media_type.lower().partition("/")[0]
    path = url.lower().partition("?")[0]
    by_ending = (kind for kind, endings in _ENDINGS.items() if path.endswith(endings))
    return stated if stated in _ENDINGS else next(by_ending, "file")


def _absolute(base: str, reference: str | None) -> str:
    reference = (reference or "").strip()
    return (reference and resolve(base, reference)) or ""
