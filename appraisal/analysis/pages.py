"""What appraisal takes from one HTML page."""

from collections import Counter
from typing import NamedTuple

from appraisal.discovery.words import words_in
from core.text import printable
from crawler.content.charsets import page_markup
from crawler.content.html import parse_whole
from crawler.content.text import UNSEEN, PageText, page_text, visible_lines
from crawler.urls import host_of

MAX_BYTES = 1_000_000
AROUND = 80  # characters on each side of a link that speak of the other site

_BOILERPLATE = ["nav", "footer", "aside", "form"]


class Page(NamedTuple):
    title: str
    visible: PageText
    words: Counter[str]  # of what the page says for itself


def html_text(content_type: str, content: bytes) -> str:
    return page_markup(content_type, content[:MAX_BYTES])


def read_page(url: str, html: str) -> Page:
    """Return a page's text and words.

    The words leave out what is said of other sites. Otherwise any link that many pages carry would fit the topic.
    """
    tree = parse_whole(html)
    visible = page_text(tree)
    title = printable(visible.title)[:300]
    boilerplate = _BOILERPLATE if len(tree.css("form p")) < 3 else _BOILERPLATE[:-1]  # a form may wrap the page
    tree.strip_tags([*UNSEEN, *boilerplate])
    own = [meta.attributes.get("content") or "" for meta in tree.css("meta[name=description i]")]
    own += visible_lines(tree.body)
    host = host_of(url)
    borrowed = []
    for anchor in tree.css('a[href*="//"]'):
        if f"//{host}" not in (anchor.attrs.get("href") or ""):
            before, after = (node.text() if node and node.is_text_node else "" for node in (anchor.prev, anchor.next))
            borrowed += [before[-AROUND:], *visible_lines(anchor), after[:AROUND]]
    words = Counter(words_in("\n".join(own))) - Counter(words_in("\n".join(borrowed)))
    words.update(words_in(title) * 2)
    return Page(title, visible, words)
