"""What an archived page or PDF file says."""

import re
import tempfile
from contextlib import closing
from typing import NamedTuple

from acquisition.content import Archived, read_body, rendering_of
from acquisition.models import Resource
from catalog.fulltext.words import tidy
from catalog.models import Text
from crawler.content import pdf
from crawler.content.html import parse_html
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

_BETWEEN_BLOCKS = re.compile(r"(?<![.!?:·])[\n\t]")  # a dot parts two blocks, unless punctuation does


class Content(NamedTuple):
    title: str
    body: str


def kind_of(resource: Resource) -> Text.Kind:
    """Return its kind. One without a telling type is indexed only if it is named like a PDF file."""
    return KINDS.get(resource.mime, Text.Kind.PDF)


def content_of(resource: Resource, *, maybe_rendered: bool = False) -> Content:
    """Return its title and text. What a browser showed of a page stands in for the page's own."""
    shown = rendering_of(resource) if maybe_rendered else None
    if shown and shown.text:
        title, body = shown.title, shown.text
    elif kind_of(resource) == Text.Kind.PDF:
        title, body = _of_pdf(resource)
    else:
        title, body = _of_page(resource)
    body = tidy(body[: 2 * MAX_TEXT_BYTES]).encode()[:MAX_TEXT_BYTES].decode(errors="ignore")
    return Content(tidy(title[:MAX_TITLE]), body)


def _of_page(resource: Resource) -> tuple[str, str]:
    tree = parse_html(*read_body(resource, MAX_HTML_BYTES))
    lines = visible_lines(tree.body, UNSEEN | {"nav"})
    for menu in tree.css("nav:not(nav nav)"):  # menus go last, so that a snippet prefers the page's own words
        lines += visible_lines(menu)
    return title_of(tree), _BETWEEN_BLOCKS.sub(" · ", "\n".join(lines))


def _of_pdf(resource: Resource) -> tuple[str, str]:
    with closing(Archived(resource)) as archived, tempfile.TemporaryFile() as file:
        for block in archived:
            file.write(block)
            if file.tell() > MAX_PDF_BYTES:
                return "", ""
        return pdf.title_and_text(file, MAX_TEXT_BYTES)
