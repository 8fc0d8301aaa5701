"""Links in RSS and Atom feeds."""

import re

from crawler.content.feeds import START_BYTES, read_feed
from crawler.frontier import Hop
from crawler.links import html
from crawler.links.found import Found, Role

_STYLESHEET = re.compile(rb"""<\?xml-stylesheet\s[^>]{0,200}?href\s*=\s*["']([^"'>]+)""")


def extract(content: bytes, content_type: str, found: Found) -> None:
    feed = read_feed(found.base, content, content_type)
    found.partial |= not (feed and feed.is_whole)
    if not feed:
        return
    items = [feed.head, *feed.items]
    found.notes.add("feed")
    found.feed_pages = [item.link for item in items if item.link]
    found.text += (item.title for item in items)
    for reference in _STYLESHEET.findall(content[:START_BYTES]):
        found.add(reference.decode(errors="replace").replace("&amp;", "&"), Hop.EMBED)
    found.add(feed.next_page, Hop.LINK, role=Role.NEXT)
    for item in items:
        found.add(item.link, Hop.LINK)
        for enclosure in item.enclosures:
            found.add(enclosure.url, Hop.EMBED, role=Role.ENCLOSURE)
    for item in (item for item in items if "=" in item.markup):
        inner = Found(item.base, wants_text=False)
        html.extract(item.markup, inner, nesting=1)
        for link in inner.links.values():
            if found.absolute(link.url):  # which counts it against the limits
                found.keep(link._replace(role=Role.ENCLOSURE) if link.hop == Hop.EMBED else link)
