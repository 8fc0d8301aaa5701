"""Finding the URLs that a response leads to, with one extractor for each format."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from tempfile import TemporaryFile

from crawler.content import charsets, pdf
from crawler.content.bodies import BLOCK, Labels, decoded, first_bytes, is_packed
from crawler.content.feeds import is_feed
from crawler.content.media_types import by_signature
from crawler.fetcher import Exchange
from crawler.frontier import Hop
from crawler.links import css, feeds, headers, html, script, viewers
from crawler.links.films import Films
from crawler.links.found import Found, Link, TooManyLinksError
from crawler.links.headers import redirect_of
from crawler.links.import_maps import ImportMaps
from crawler.urls import host_of

__all__ = ["Found", "Link", "Memory", "film_format", "read_links", "redirect_of"]

MAX_PARSED_BYTES = 16 * 1024 * 1024
MAX_XML_BYTES = 50 * 1024 * 1024  # the sitemap protocol's own limit

_VAGUE_TYPES = ("", "text/plain", "application/octet-stream", "binary/octet-stream", "unknown/unknown")
_BY_TYPE = {"html": "html", "css": "css", "xml": "xml", "pdf": "pdf", "mpegurl": "playlist", "gzip": "gzip"}
_BY_TYPE |= {"script": "script", "json": "script", "xhtml+xml": "html", "dash+xml": "manifest"}
_BY_EXTENSION = {"css": "css", "js": "script", "mjs": "script"}
_TYPE_ENDING = re.compile(r"(xhtml\+xml|dash\+xml|html|css|xml|pdf|mpegurl|gzip|(?<!post)script|json)$")
_BY_START = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?:\xef\xbb\xbf)?\s*(?:(?P<pdf>%PDF-)"
    rb"|(?P<xml>(?:<\?xml[^>]*>\s*)?<(?:urlset|sitemapindex|svg)\b)|(?P<html><[a-z!?]))",
    re.IGNORECASE,
)
_FILM_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:(?P<playlist>#EXTM3U)|(?:<[?!][^>]*+>\s*+)*+(?P<manifest><(?:\w+:)?MPD\b))"
)


@dataclass
class Memory:
    """What one capture's earlier responses say about its later ones."""

    films: Films = field(default_factory=Films)
    import_maps: ImportMaps = field(default_factory=ImportMaps)
    charsets: dict[str, str] = field(
        default_factory=dict
    )  # of each host's last page, which its scripts and styles inherit


def read_links(
    exchange: Exchange,
    *,
    page: str = "",
    sitemap: bool = False,
    text: bool = True,
    memory: Memory | None = None,
    check_cancelled: Callable[[], None] = lambda: None,
) -> Found:
    """Return a response's links and, with `text`, its text, which takes longer.

    `page` is the page that embeds this response, if one does. `sitemap` says that it was announced as one.
    """
    memory = memory or Memory()
    found = Found(exchange.url, wants_text=text)
    if "html" not in exchange.mime or exchange.status >= 300:
        found.import_map = memory.import_maps.map_for(exchange.url)
    try:
        if location := redirect_of(exchange):
            found.keep(Link(location, Hop.REDIRECT))
            memory.films.redirected(exchange.url, location)
        else:
            headers.extract(exchange, found)
            _read_body(exchange, found, page, sitemap, memory, check_cancelled)
    except TooManyLinksError:
        found.partial = True
    if found.import_map:
        memory.import_maps.pass_on(found.import_map, (url for url, hop in found.links if hop != Hop.LINK))
    return found


def film_format(start: bytes) -> str:
    """Return "playlist" if a body begins as HLS does, "manifest" if as DASH does, or else nothing."""
    found = _FILM_START.match(start)
    return (found and found.lastgroup) or ""


def _read_body(
    exchange: Exchange, found: Found, page: str, sitemap: bool, memory: Memory, check_cancelled: Callable[[], None]
) -> None:
    films = memory.films
    inherited = memory.charsets.get(host_of(page or exchange.url), "")
    if exchange.status >= 400:
        films.refused(found)
    match kind := _kind(exchange):
        case "pdf":
            _read_pdf(exchange, found, check_cancelled)
        case "xml" | "gzip" if kind == "xml" or sitemap or ".xml" in exchange.url:
            from crawler.links import xml  # lxml is slow to load, and many captures meet no XML

            content = _content(exchange, found, MAX_XML_BYTES)
            if content.startswith(b"\x1f\x8b"):
                content = first_bytes(decoded(BytesIO(content), Labels("gzip")), MAX_XML_BYTES)
            xml.extract(content, found)
        case "feed":
            feeds.extract(_content(exchange, found, MAX_XML_BYTES), exchange.header("content-type"), found)
        case "html":
            text = _page_text(exchange, found)
            if exchange.status == 200:
                memory.charsets[host_of(exchange.url)] = found.encoding
            html.extract(text, found)
            if exchange.status == 200 and "?" in exchange.url:
                viewers.extract(exchange.url, found)
        case "css":
            css.extract(_text(exchange, found, inherited), found)
        case "script":
            script.extract(_text(exchange, found, inherited), found, page)
        case "playlist":
            films.read_playlist(_text(exchange, found), found)
        case "manifest":
            films.read_manifest(_content(exchange, found, MAX_PARSED_BYTES), exchange.began, found)
        case "text" if sitemap:
            for line in re.finditer(r"^\s?https?://\S+", _text(exchange, found), re.MULTILINE):
                found.add(line[0], Hop.LINK)
        case "text":
            found.text.append(_text(exchange, found))


def _kind(exchange: Exchange) -> str:
    """Return the format by the declared type or, where that says little, by the first bytes or the file's name."""
    ending = _TYPE_ENDING.search(exchange.mime)
    fallback = "text" if exchange.mime.startswith("text/") else ""
    declared = _BY_TYPE[ending[1]] if ending else fallback
    if exchange.mime.startswith(("image/", "font/")):
        return declared
    block = next(exchange.blocks(), b"")
    if declared != "pdf" and (file_type := by_signature(block)):
        return "pdf" if file_type == "application/pdf" else ""
    if film := film_format(block):  # servers give these every kind of type
        return film
    if is_feed(block):
        return "feed"
    if exchange.mime not in _VAGUE_TYPES and declared != "html":
        return declared
    start = _BY_START.match(block)
    if start and (start.lastgroup != "html" or exchange.mime != "text/plain"):
        return start.lastgroup or ""
    extension = exchange.url.partition("?")[0].rpartition(".")[2]
    return _BY_EXTENSION.get(extension) or declared or ("" if exchange.mime else "html")


def _content(exchange: Exchange, found: Found, limit: int) -> bytes:
    content = exchange.content(limit)
    found.partial |= len(content) == limit or (exchange.size > 64 and not content)
    return content


def _page_text(exchange: Exchange, found: Found) -> str:
    content = _content(exchange, found, MAX_PARSED_BYTES)
    found.encoding = charsets.page_charset(exchange.header("content-type"), content)
    return charsets.text_in(content, found.encoding)


def _text(exchange: Exchange, found: Found, inherited: str = "") -> str:
    content = _content(exchange, found, MAX_PARSED_BYTES)
    found.encoding = charsets.file_charset(exchange.header("content-type"), content, inherited)
    return charsets.text_in(content, found.encoding)


def _read_pdf(exchange: Exchange, found: Found, check_cancelled: Callable[[], None]) -> None:
    exchange.body.seek(0)
    if is_packed(exchange.body.read(BLOCK), exchange.labels):
        with TemporaryFile() as plain:
            plain.write(_content(exchange, found, MAX_XML_BYTES))
            references = pdf.references(plain, check_cancelled)
    else:
        exchange.body.seek(0)
        references = pdf.references(exchange.body, check_cancelled)
    found.partial |= references is None
    for reference in references or ():
        found.add(reference, Hop.LINK)
