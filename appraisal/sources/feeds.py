"""Reading RSS and Atom."""

import re
from contextlib import suppress
from html.entities import name2codepoint
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from lxml import etree

from appraisal.sources.posts import MAX_LINKS, MAX_TEXT, Post, clean_link, moment_in, text_and_links
from crawler.content.html import parse_html
from crawler.urls import host_of, resolve

MAX_BYTES = 10_000_000
MAX_ITEMS = 2000

_ACCOUNT = re.compile(r"https?://([^/]+)/(?:users/|@|profile/)([^/]+)/")  # in the address of a post
_ENTITY = re.compile(rb"&([A-Za-z]{2,8});")
_PARSING: dict[str, Any] = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}


class MalformedFeedError(ValueError):
    """A feed that cannot be read. The message is for a curator."""


class Feed(NamedTuple):
    title: str
    posts: list[Post]
    damage: str = ""  # what is wrong with a feed of which something could still be read


def read_feed(url: str, content: bytes) -> Feed:
    content = content.removeprefix(b"\xef\xbb\xbf").lstrip(b" \t\r\n")
    if not content:
        raise MalformedFeedError(_("The address leads to an empty file."))
    # Many feeds use the entities of HTML, which XML does not have.
    content = _ENTITY.sub(lambda name: _numeric(name[0], name[1].decode()), content)
    root, damage = None, ""
    try:
        root = etree.fromstring(content, etree.XMLParser(**_PARSING))
    except etree.XMLSyntaxError as error:
        damage = _("The feed is not well-formed XML (line %d).") % (error.lineno or 1)
        with suppress(etree.XMLSyntaxError):
            root = etree.fromstring(content, etree.XMLParser(recover=True, **_PARSING))
    if root is None or _name(root) not in ("rss", "feed", "rdf"):
        raise MalformedFeedError(_not_a_feed(url, content))
    items = list(root.iter("{*}item", "{*}entry"))[:MAX_ITEMS]
    if damage and not items:
        raise MalformedFeedError(damage)
    head = _parts(next(root.iter("{*}channel"), root))
    title = _text(head, "title")
    return Feed(text_and_links(title)[0][:200], [_post(item, url, _author(head)) for item in items], damage)


def _post(item: Any, url: str, feed_author: str) -> Post:
    parts = _parts(item)
    links = (one for one in parts.get("link", ()) if one.get("rel", "alternate") == "alternate")
    written = _text(parts, "origlink") or next(filter(None, (one.get("href") or one.text for one in links)), "")
    guid = _text(parts, "guid", "id")
    if not written and guid.startswith("http"):
        written = guid
    own = clean_link(written.strip(), resolve(url, item.base or "") or url) if written.strip() else None
    title = text_and_links(_text(parts, "title"))[0]
    text, inner = text_and_links(_text(parts, "description", "summary", "encoded", "content"), own or url)
    account = _ACCOUNT.match(own or "")
    if title and own:  # an article, whose links to the rest of its own site are boilerplate
        inner = [own, *(link for link in inner if host_of(link) != host_of(own) or (account and link != own))]
    elif own and not account and not inner:
        inner = [own]
    author = _author(parts) or (account and f"{account[2]}@{account[1]}") or _text(parts, "source") or feed_author
    return Post(
        " ".join((author or host_of(own or url)).split()),
        moment_in(_text(parts, "published", "pubdate", "date", "updated")),
        f"{title} {text if text != title else ''}".strip()[:MAX_TEXT],
        list(dict.fromkeys(inner))[:MAX_LINKS],
        title if own else "",
    )


def _name(element: Any) -> str:
    """Return an element's name without its namespace, or the prefix of one that was never declared."""
    return re.split("[}:]", element.tag)[-1].lower() if isinstance(element.tag, str) else ""


def _parts(element: Any) -> dict[str, list[Any]]:
    parts: dict[str, list[Any]] = {}
    for child in element:
        parts.setdefault(_name(child), []).append(child)
    return parts


def _text(parts: dict[str, list[Any]], *names: str) -> str:
    """Return the text of the first of these elements that has any."""
    for element in (element for name in names for element in parts.get(name, ())):
        if element.get("type") == "xhtml":
            return etree.tostring(element, encoding="unicode", with_tail=False)
        if text := (element.text or "").strip():
            return text
    return ""


def _author(parts: dict[str, list[Any]]) -> str:
    named = (_text(_parts(author), "name") for author in parts.get("author", ()))
    return next(filter(None, named), "") or _text(parts, "creator", "author")


def _numeric(entity: bytes, name: str) -> bytes:
    return b"&#%d;" % name2codepoint[name] if name in name2codepoint else entity


def _not_a_feed(url: str, content: bytes) -> str:
    offer = parse_html("", content[:200_000]).css_first("link[rel=alternate]:is([type*=rss], [type*=atom])")
    address = offer and resolve(url, offer.attrs.get("href") or "")
    if address:
        return _("This is a web page, not a feed. The page names a feed at %s") % address[:300]
    return _("The address is not an RSS or Atom feed. Open it in a browser to see what it is.")
