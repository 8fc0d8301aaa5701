"""The text that a reader sees on an HTML page."""

import re
from collections.abc import Collection
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

NOT_TEXT = frozenset({"script", "style", "template"})
RUBY_NOTES = frozenset({"rt", "rtc", "rp"})  # they would break up the word that they stand above
UNSEEN = NOT_TEXT | RUBY_NOTES | {"title", "noscript", "noframes", "iframe", "svg", "select", "textarea"}

# What stands at both edges of an element while its text is gathered. Any element that is not listed makes a line.
_LINE, _CELL, _LINK, _SPAN = "\x01\x02\x03\x04"
_EDGES = {
    **dict.fromkeys(("b", "i", "u", "s", "em", "strong", "font", "big", "small", "mark", "sub", "abbr", "wbr"), ""),
    **dict.fromkeys(("span", "label", "time", "sup", "code", "tt", "kbd", "var", "cite", "dfn", "q"), _SPAN),
    **dict.fromkeys(("ins", "del", "strike", "nobr", "acronym", "bdi", "bdo", "data", "samp"), _SPAN),
    **dict.fromkeys(("ruby", "rb", *RUBY_NOTES), ""),
    **dict.fromkeys(("img", "picture", "source", "input"), " "),
    **dict.fromkeys(("td", "th"), _CELL),
    "a": _LINK,
}
_BETWEEN_LINKS = re.compile(rf"{_LINK}\s*+{_LINK}")
_INLINE_EDGES = re.compile(f"[{_LINK}{_SPAN}]+")
_MAIL_ADDRESS = re.compile(r"[\w.+-]{1,64}@")


class PageText(NamedTuple):
    title: str
    heading: str
    lines: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.lines).replace("\t", " ")


def page_text(tree: LexborHTMLParser) -> PageText:
    heading = " ".join(visible_lines(tree.css_first("h1, h2")))
    return PageText(title_of(tree), heading, visible_lines(tree.body))


def title_of(tree: LexborHTMLParser) -> str:
    title = tree.css_first("title:not(svg title)")
    return " ".join(title.text().split()) if title else ""


def visible_lines(root: LexborNode | None, skipped: Collection[str] = UNSEEN) -> list[str]:
    """Return a line for each block of text. A table's row is one line with tabs between its cells, as in a browser."""
    parts = []
    pending: list[LexborNode | str] = [root] if root else []
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node.is_text_node:
            parts.append(node.text_content or "")
        elif node.is_element_node and node.tag not in skipped:
            edge = _edge_of(node)
            parts.append(edge)
            pending.append(edge)
            pending.extend(reversed(list(node.iter(include_text=True))))
    marked = _INLINE_EDGES.sub(_gap, _BETWEEN_LINKS.sub(_LINE, "".join(parts)))
    rows = filter(None, " ".join(marked.split()).split(_LINE))
    lines = (_cells_of(row) if _CELL in row else row.strip() for row in rows)
    return [line for line in lines if line]


def _cells_of(row: str) -> str:
    return "\t".join(filter(None, map(str.strip, row.split(_CELL))))


def _edge_of(element: LexborNode) -> str:
    edge = _EDGES.get(element.tag or "", _LINE)
    is_hidden = edge == _SPAN and "display:none" in (element.attrs.get("style") or "").replace(" ", "")
    return " " if is_hidden else edge  # it may be a decoy inside an e-mail address


def _gap(edges: re.Match[str]) -> str:
    """Return a space if a new word seems to begin at the edge of a span or a link, and else nothing.

    A drop cap splits one word, but a stylesheet may also set two words apart that have no space between them.
    """
    text = edges.string
    before = text[max(edges.start() - 2, 0) : edges.start()]
    last = before[-1:]
    first = text[edges.end() : edges.end() + 1]
    if not (first.isalnum() and (last.isalnum() or last in ".,;:!?)")):
        return ""
    follows_sibling = len(edges[0]) > 1 and len(before) == 2 and before.isalnum()
    if first.isupper():
        is_new_word = follows_sibling or not last.isupper()
    elif first.isdigit():
        is_new_word = follows_sibling or last.isalpha()
    else:
        is_new_word = last.isdigit() or bool(_MAIL_ADDRESS.match(text, edges.end()))
    return " " if is_new_word else ""
