"""Reading an HTML page as a browser does, whatever its charset and however broken its markup."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode


class Description(NamedTuple):
    """What a page says of itself."""

    title: str
    language: str
    description: str


def parse_html(content_type: str, content: bytes) -> LexborHTMLParser:
    return LexborHTMLParser(html_to_unicode(content_type, content)[1])


def describe(content_type: str, content: bytes) -> Description:
    tree = parse_html(content_type, content)
    title, root, meta = (tree.css_first(query) for query in ("title", "html[lang]", "meta[name=description i]"))
    texts = (title and title.text(), root and root.attributes.get("lang"), meta and meta.attributes.get("content"))
    return Description(*(" ".join((text or "").split()) for text in texts))
