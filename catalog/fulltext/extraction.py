"""What an archived page, feed or PDF file says."""

import re
import tempfile
from contextlib import closing
from typing import NamedTuple

from acquisition.content import Archived, read_body, rendering_of
from acquisition.index.renderings import imported_text
from acquisition.models import Resource
from catalog.fulltext import feed_items
from catalog.fulltext.words import tidy
from catalog.models import Text
from crawler.content import feeds, pdf, ruby
from crawler.content.html import parse_html
from crawler.content.media_types import SNIFFED_BYTES, real_type
from crawler.content.text import UNSEEN, title_of, visible_lines

MAX_HTML_BYTES = 5 << 20
MAX_PDF_BYTES = 200 << 20
MAX_TEXT_BYTES = 800_000
MAX_TITLE = 300

KINDS = {
    "text/html": Text.Kind.HTML,
    "application/xhtml+xml": Text.Kind.HTML,
    "application/pdf": Text.Kind.PDF,
    "application/x-pdf": Text.Kind.PDF,
}
UNTYPED = ("", "application/octet-stream", "binary/octet-stream", "application/download", "application/force-download")
FEED_TYPES = tuple(
    f"{family}/{name}"
    for family in ("application", "text")
    for name in ("rss+xml", "x-rss+xml", "atom+xml", "rdf+xml", "rss", "xml")
)
FEED_NAME = r"feed|rss|atom|\.xml|\.rdf"  # in the address of one whose type says nothing

_MAY_HAVE_RUBY = re.compile("[\u3040-\u9fff]")
_BETWEEN_BLOCKS = re.compile(r"(?<![.!?:·])[\n\t]")  # a dot parts two blocks, unless punctuation does


class Content(NamedTuple):
    title: str
    body: str
    kind: str


def kind_of(resource: Resource) -> Text.Kind:
    """Return the kind that its type, or else its name, suggests."""
    is_pdf = resource.mime in UNTYPED and resource.url.lower().endswith(".pdf")
    return KINDS.get(resource.mime, Text.Kind.PDF if is_pdf else Text.Kind.FEED)


def content_of(resource: Resource, *, maybe_rendered: bool = False) -> Content:
    """Return its title and text. What a browser showed of a page stands in for the page's own."""
    kind = kind_of(resource)
    if kind == Text.Kind.HTML or not resource.mime:  # it may be a picture or a PDF file, or a page without a type
        mime = real_type(resource.mime, read_body(resource, SNIFFED_BYTES)[1])
        kind = kind if mime == resource.mime else KINDS.get(mime, Text.Kind.FEED)
    may_be_feed = kind == Text.Kind.FEED or (kind == Text.Kind.HTML and re.search(FEED_NAME, resource.url, re.I))
    feed = _feed_in(resource) if may_be_feed else None
    shown = rendering_of(resource) if maybe_rendered else None
    if feed:
        kind = Text.Kind.FEED
        title, body = feed.head.title, feed_items.text_of(feed, MAX_TEXT_BYTES)
    elif kind == Text.Kind.FEED:
        return Content("", "", "")
    elif shown and shown.text:
        title, body = shown.title, _with_readings_last(resource, shown.text)
    elif kind == Text.Kind.PDF:
        title, body = _of_pdf(resource)
    else:
        title, body = _of_page(resource)
        if maybe_rendered and resource.file.source_id:
            title, body = _with_imported(resource, title, body)
    body = tidy(body[: 2 * MAX_TEXT_BYTES]).encode()[:MAX_TEXT_BYTES].decode(errors="ignore")
    return Content(tidy(title[:MAX_TITLE]), body, kind)


def _feed_in(resource: Resource) -> feeds.Feed | None:
    if not feeds.is_feed(read_body(resource, feeds.START_BYTES)[1]):
        return None
    content_type, content = read_body(resource, feeds.MAX_BYTES)
    return feeds.read_feed(resource.url, content, content_type)


def _of_page(resource: Resource) -> tuple[str, str]:
    tree = parse_html(*read_body(resource, MAX_HTML_BYTES))
    lines = visible_lines(tree.body, UNSEEN | {"nav"})
    for menu in tree.css("nav:not(nav nav)"):  # menus go last, so that a snippet prefers the page's own words
        lines += visible_lines(menu)
    lines += ruby.readings_in(tree)
    return title_of(tree), _BETWEEN_BLOCKS.sub(" · ", "\n".join(lines))


def _with_readings_last(page: Resource, shown: str) -> str:
    if not _MAY_HAVE_RUBY.search(shown):
        return shown
    tree = parse_html(*read_body(page, MAX_HTML_BYTES))
    lines = set(shown.splitlines())  # a browser sets readings apart itself, but did not always
    readings = [reading for reading in ruby.readings_in(tree) if reading not in lines]
    return " · ".join([ruby.without_readings(shown, tree), *readings])


def _with_imported(page: Resource, title: str, body: str) -> tuple[str, str]:
    """Add what another tool's browser showed. That cannot stand in for the page: some leave out headers and footers."""
    shown_title, shown = imported_text(page)
    known = set(re.split(" · |\n", body))
    added = [line for line in (" ".join(line.split()) for line in shown.splitlines()) if line and line not in known]
    return shown_title or title, _BETWEEN_BLOCKS.sub(" · ", "\n".join(filter(None, [*added, body])))


def _of_pdf(resource: Resource) -> tuple[str, str]:
    with closing(Archived(resource)) as archived, tempfile.TemporaryFile() as file:
        for block in archived:
            file.write(block)
            if file.tell() > MAX_PDF_BYTES:
                return "", ""
        return pdf.title_and_text(file, MAX_TEXT_BYTES)
