"""What an archived page or PDF file says."""

import re
import tempfile
from contextlib import closing
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from acquisition.content import Archived, rendering_of
from acquisition.models import Resource
from catalog.fulltext import pdf
from catalog.fulltext.words import tidy
from catalog.models import Text
from crawler.content.bodies import first_bytes
from crawler.content.html import parse_pieces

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

_UNREAD = ["head", "title", "script", "style", "noscript", "noframes", "template", "iframe", "svg", "select"]
_WITHIN_WORDS = re.compile(r"</?(?:b|i|u|em|strong|font|big|small|mark|sub|abbr|wbr)(?:\s[^<>]*+)?/?>", re.IGNORECASE)
_END_OF_BLOCK = re.compile(r"</(?:h[1-6]|p|li|dt|dd|td|th|div)>", re.IGNORECASE)
_NEEDLESS_DOTS = re.compile(r"(?:^|(?<=[.!?:·]) )·(?: ·)*+")  # a dot parts two blocks, unless punctuation does
_BEFORE_STOP = re.compile(r" (?=[,.)](?: |$))")


class Content(NamedTuple):
    title: str
    body: str


def kind_of(resource: Resource) -> Text.Kind:
    """One without a telling type is indexed only if it is named like a PDF file."""
    return KINDS.get(resource.mime, Text.Kind.PDF)


def content_of(resource: Resource, *, maybe_rendered: bool = False) -> Content:
    """What a browser showed of a page stands in for the page's own text."""
    if maybe_rendered and (shown := rendering_of(resource)) and shown.text:
        title, body = shown.title, shown.text
    else:
        with closing(Archived(resource)) as archived:
            title, body = _of_pdf(archived) if kind_of(resource) == Text.Kind.PDF else _of_page(archived)
    body = tidy(body[: 2 * MAX_TEXT_BYTES]).encode()[:MAX_TEXT_BYTES].decode(errors="ignore")
    return Content(tidy(title[:MAX_TITLE]), body)


def _of_page(archived: Archived) -> tuple[str, str]:
    html = html_to_unicode(archived.header("content-type"), first_bytes(iter(archived), MAX_HTML_BYTES))[1]
    title, texts, menus = "", [], []
    for tree in parse_pieces(_END_OF_BLOCK.sub(r" · \g<0>", _WITHIN_WORDS.sub("", html))):
        if not title and (node := tree.css_first("title:not(svg title)")):
            title = node.text().strip()
        tree.strip_tags(_UNREAD)
        menus += [node.text(separator=" ") for node in tree.css("nav:not(nav nav)")]
        tree.strip_tags(["nav"])
        texts.append(tree.body.text(separator=" ") if tree.body else "")
    # Menus go last, so that a snippet prefers the page's own words.
    text = _BEFORE_STOP.sub("", " ".join(" ".join([*texts, *menus]).split()))
    return title, _NEEDLESS_DOTS.sub("", text).rstrip(" ·")


def _of_pdf(archived: Archived) -> tuple[str, str]:
    with tempfile.TemporaryFile() as file:
        for block in archived:
            file.write(block)
            if file.tell() > MAX_PDF_BYTES:
                return "", ""
        return pdf.title_and_text(file, MAX_TEXT_BYTES)
