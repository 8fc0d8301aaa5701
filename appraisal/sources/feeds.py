"""The items of an RSS or Atom feed, as posts."""

import re
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from appraisal.sources.posts import MAX_LINKS, MAX_TEXT, Post, clean_link, moment_in, text_and_links
from crawler.content.feeds import author_of, link_of, parse, parts_of, text_of
from crawler.content.html import parse_html
from crawler.urls import host_of, resolve

MAX_BYTES = 10_000_000
MAX_ITEMS = 2000

_ACCOUNT = re.compile(r"https?://([^/]+)/(?:users/|@|profile/)([^/]+)/")  # in the address of a post


class MalformedFeedError(ValueError):
    """A feed that cannot be read. The message is for a curator."""


class Feed(NamedTuple):
    title: str
    posts: list[Post]
    damage: str = ""  # what is wrong with a feed of which something could still be read


def read_feed(url: str, content: bytes) -> Feed:
    content = content.lstrip(b" \t\r\n")
    if not content.removeprefix(b"\xef\xbb\xbf").strip():
        raise MalformedFeedError(_("The address leads to an empty file."))
    root, line = parse(content)
    if root is None:
        raise MalformedFeedError(_not_a_feed(url, content))
    damage = _("The feed is not well-formed XML (line %d).") % line if line else ""
    items = list(root.iter("{*}item", "{*}entry"))[:MAX_ITEMS]
    if damage and not items:
        raise MalformedFeedError(damage)
    head = parts_of(next(root.iter("{*}channel"), root))
    title = text_of(head, "title")
    return Feed(text_and_links(title)[0][:200], [_post(item, url, author_of(head)) for item in items], damage)


def _post(item: Any, url: str, feed_author: str) -> Post:
    parts = parts_of(item)
    written = link_of(parts)
    own = clean_link(written, resolve(url, item.base or "") or url) if written else None
    title = text_and_links(text_of(parts, "title"))[0]
    text, inner = text_and_links(text_of(parts, "description", "summary", "encoded", "content"), own or url)
    account = _ACCOUNT.match(own or "")
    if title and own:  # an article, whose links to the rest of its own site are boilerplate
        inner = [own, *(link for link in inner if host_of(link) != host_of(own) or (account and link != own))]
    elif own and not account and not inner:
        inner = [own]
    author = author_of(parts) or (account and f"{account[2]}@{account[1]}") or text_of(parts, "source") or feed_author
    return Post(
        " ".join((author or host_of(own or url)).split()),
        moment_in(text_of(parts, "published", "pubdate", "date", "updated")),
        f"{title} {text if text != title else ''}".strip()[:MAX_TEXT],
        list(dict.fromkeys(inner))[:MAX_LINKS],
        title if own else "",
    )


def _not_a_feed(url: str, content: bytes) -> str:
    offer = parse_html("", content[:200_000]).css_first("link[rel=alternate]:is([type*=rss], [type*=atom])")
    address = offer and resolve(url, offer.attrs.get("href") or "")
    if address:
        return _("This is a web page, not a feed. The page names a feed at %s") % address[:300]
    return _("The address is not an RSS or Atom feed. Open it in a browser to see what it is.")
