"""Links in HTML."""

import re
from collections.abc import Iterator

from crawler.frontier import Hop
from crawler.links import css
from crawler.pages import parse_html
from crawler.urls import resolve

_EMBEDDING = ("src", "poster", "background")
_REQUISITE_RELS = {"stylesheet", "icon", "apple-touch-icon", "preload", "modulepreload", "manifest"}
_CONNECTION_RELS = {"preconnect", "dns-prefetch"}
_SRCSET_URL = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|[^,]*)")


def links(url: str, content_type: str, content: bytes) -> tuple[str, list[tuple[str, Hop]]]:
    tree = parse_html(content_type, content)
    found: list[tuple[str, Hop]] = []
    for node in tree.css("[href],[src],[srcset],[poster],[background],[style],object[data]"):
        found += _of_element(node.tag or "", node.attributes)
    for node in tree.css("style"):
        found += ((reference, Hop.EMBED) for reference in css.references(node.text()))
    base = tree.css_first("base[href]")
    return (base and resolve(url, base.attributes["href"] or "")) or url, found


def _of_element(tag: str, attributes: dict[str, str | None]) -> Iterator[tuple[str, Hop]]:
    if href := attributes.get("href"):
        rels = set((attributes.get("rel") or "").lower().split())
        if tag in ("image", "use") or (tag == "link" and rels & _REQUISITE_RELS):
            yield href, Hop.EMBED
        elif tag != "base" and not rels & _CONNECTION_RELS:
            yield href, Hop.LINK
    embedded = [attributes.get(name) for name in (("data",) if tag == "object" else _EMBEDDING)]
    embedded += _SRCSET_URL.findall(attributes.get("srcset") or "")
    if "(" in (style := attributes.get("style") or ""):
        embedded += css.references(style)
    yield from ((reference, Hop.EMBED) for reference in embedded if reference)
