"""Links in XML: sitemaps, SVG, and lists that borrow the elements of feeds."""

from io import BytesIO
from typing import Any

from lxml import etree

from crawler.frontier import Hop
from crawler.links import css, html
from crawler.links.found import Found

MAX_ELEMENTS = 1_000_000
_TEXT_HOPS = {
    ("sitemap", "loc"): Hop.SITEMAP,
    ("url", "loc"): Hop.LINK,
    ("image", "loc"): Hop.EMBED,
    ("video", "thumbnail_loc"): Hop.EMBED,
    ("video", "content_loc"): Hop.EMBED,
    ("channel", "link"): Hop.LINK,
    ("item", "link"): Hop.LINK,
    ("image", "url"): Hop.EMBED,
    ("feed", "icon"): Hop.EMBED,
    ("feed", "logo"): Hop.EMBED,
}
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


def extract(content: bytes, found: Found) -> None:
    parser = etree.iterparse(
        BytesIO(content.lstrip()), ("start", "end", "pi"), recover=True, resolve_entities=False, remove_comments=True
    )
    names, bases = [""], [found.base]
    try:
        for number, (event, node) in enumerate(parser):
            if number > 2 * MAX_ELEMENTS:
                found.partial = True
                return
            if event == "start":
                names.append(node.tag.rpartition("}")[2].rpartition(":")[2])
                base = node.get(_XML_BASE)
                bases.append((base and found.absolute(base, bases[-1])) or bases[-1])
            elif event == "end":
                found.base = bases.pop()
                _element(node, names.pop(), names[-1], found)
                node.clear()
                while names[-1] and node.getprevious() is not None:  # so that a large sitemap is never held whole
                    del node.getparent()[0]
            elif node.target == "xml-stylesheet":
                found.add(node.get("href"), Hop.EMBED)
    except etree.XMLSyntaxError:
        found.partial = True


def _element(node: Any, name: str, parent: str, found: Found) -> None:
    text = node.text or ""
    if hop := _TEXT_HOPS.get((parent, name)):
        found.add(text, hop)
    elif name == "guid" and node.get("isPermaLink") != "false" and text.startswith("http"):
        found.add(text, Hop.LINK)
    elif name == "style":
        css.extract(text, found)
    elif name in ("description", "encoded", "content", "summary") and "<" in text:
        html.extract(text, found, nesting=1)
    elif name == "title":
        found.text.append(text)
    for key, value in node.items():
        attribute = key.rpartition("}")[2].rpartition(":")[2]
        if attribute == "href":
            embedded = name in ("image", "use", "feImage", "script") or node.get("rel") in ("enclosure", "stylesheet")
            found.add(value, Hop.EMBED if embedded else Hop.LINK)
        elif attribute == "src" or (attribute == "url" and name in ("enclosure", "content", "thumbnail")):
            found.add(value, Hop.EMBED)
        elif "url(" in value:
            css.extract(value, found)
