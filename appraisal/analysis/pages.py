"""What appraisal takes from one HTML page."""

from collections import Counter
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from appraisal.discovery.words import words_in
from core.text import printable
from crawler.content.html import parse_pieces
from crawler.urls import host_of

MAX_BYTES = 1_000_000
MAX_LINE = 5000
AROUND = 80  # characters on each side of a link that speak of the other site

_UNSEEN = ["script", "style", "textarea", "select", "template", "noscript", "svg"]
_FURNITURE = ["nav", "footer", "aside", "form"]


class Page(NamedTuple):
    title: str
    lines: list[str]  # all that a reader sees
    words: Counter[str]  # of what the page says for itself


def html_text(content_type: str, content: bytes) -> str:
    return html_to_unicode(content_type, content[:MAX_BYTES])[1]


def read_page(url: str, html: str) -> Page:
    """The words leave out what is said of other sites. Otherwise any link that many pages carry would fit the topic."""
    title, lines, own, host = "", [], [], host_of(url)
    borrowed: list[str] = []
    for tree in parse_pieces(html):
        if not title and (node := tree.css_first("title")):
            title = " ".join(printable(node.text()).split())[:300]
        own += [meta.attributes.get("content") or "" for meta in tree.css("meta[name=description i]")]
        if not tree.body:
            continue
        tree.strip_tags(_UNSEEN)
        lines += tree.body.text(separator="\0").split("\0")
        tree.strip_tags(_FURNITURE if len(tree.css("form p")) < 3 else _FURNITURE[:-1])  # a form may wrap the page
        own.append(tree.body.text(separator="\n"))
        for anchor in tree.css('a[href*="//"]'):
            if f"//{host}" not in (anchor.attrs.get("href") or ""):
                before, after = (
                    node.text() if node and node.is_text_node else "" for node in (anchor.prev, anchor.next)
                )
                borrowed += [before[-AROUND:], anchor.text(separator=" "), after[:AROUND]]
    words = Counter(words_in("\n".join(own))) - Counter(words_in("\n".join(borrowed)))
    words.update(words_in(title) * 2)
    seen = [" ".join(line[:MAX_LINE].split()) for line in lines if line and not line.isspace()]
    return Page(title, [title, *seen] if seen else [], words)
