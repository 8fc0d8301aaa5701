"""Reading an HTML page as a browser does, whatever its charset and however broken its markup."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawler.content.charsets import page_markup
from crawler.content.text import title_of

# The parser's time grows with the square of a page's nesting, so a long page is parsed a piece at a time.
WHOLE_TAGS = 10_000  # a fifth of a second, were they all nested
PIECE_TAGS = 2000
MAX_PIECES = 250
_UNSPLIT = "|".join(rf"{tag}\b.*?(?:</{tag}|\Z)" for tag in ("script", "style", "textarea"))
_PIECE = re.compile(
    rf"(?:[^<]*+<(?:!--.*?(?:-->|\Z)|{_UNSPLIT})?+){{1,{PIECE_TAGS}}}+[^<]*+", re.IGNORECASE | re.DOTALL
)
_OVERLOADED_TAG = re.compile(r"""<[a-zA-Z](?:[\s/]*+[^\s<>=/]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+){1000}""")


class Description(NamedTuple):
    """What a page says of itself."""

    title: str
    language: str
    description: str


def parse_pieces(text: str) -> Iterator[LexborHTMLParser]:
    """Yield one tree for most pages, and a tree for each piece of a long one."""
    text = text.replace("\0", "")  # browsers drop these, and the parser keeps an error for each
    if text.count("<") <= WHOLE_TAGS:
        yield _parse(text)
        return
    for piece in islice(_PIECE.finditer(text), MAX_PIECES):
        # A piece may begin inside a table, and the parser ignores cells outside of one.
        yield _parse("<table><tr><td>" + piece[0] if piece.start() else piece[0])


def parse_html(content_type: str, content: bytes) -> LexborHTMLParser:
    return parse_whole(page_markup(content_type, content))


def parse_whole(text: str) -> LexborHTMLParser:
    """Return the whole page as one tree."""
    trees = parse_pieces(text)
    first = next(trees)
    rest = "".join(tree.html or "" for tree in trees)  # closes what each piece left open
    return LexborHTMLParser(f"{first.html}{rest}") if rest else first


def describe(content_type: str, content: bytes) -> Description:
    tree = next(parse_pieces(page_markup(content_type, content)))
    root = tree.css_first("html[lang]")
    meta = tree.css_first("meta[name=description i]")
    texts = (title_of(tree), root and root.attributes.get("lang"), meta and meta.attributes.get("content"))
    return Description(*(" ".join((text or "").split()) for text in texts))


def _parse(text: str) -> LexborHTMLParser:
    """Parse up to any tag with a thousand attributes, since the time also grows with the square of their number."""
    overloaded = len(text) > 200_000 and _OVERLOADED_TAG.search(text)
    return LexborHTMLParser(text[: overloaded.start()] if overloaded else text)
