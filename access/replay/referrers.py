"""What the page that made a request says about it: its charset, and the other sizes of its pictures."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import resolve_encoding

from access.replay.lookup import is_good, nearest, with_files
from access.replay.request import Wanted
from acquisition.content import read_body
from acquisition.models import Resource
from crawler.content import charsets
from crawler.content.html import parse_whole
from crawler.links.found import Found, TooManyLinksError
from crawler.urls import origin_of, resolve

MAX_READ_BYTES = 2 * 1024 * 1024
MAX_SIZES = 20  # of one picture

_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|\s*+([0-9]{1,5}(?:\.[0-9]++)?)?[^,]*+)")
_PLACEHOLDER = re.compile(r"blank|spacer|placeholder|pixel|transparent|loading|lazy|1x1", re.IGNORECASE)
_ESCAPED = re.compile(r"(?:%[89A-F][0-9A-F])+", re.IGNORECASE)


@dataclass
class Referrer:
    charset: str = ""
    stated_charsets: dict[str, str] = field(default_factory=dict)  # by the URL of a script or a stylesheet
    frames: set[str] = field(default_factory=set)  # those of its own origin, which inherit its charset
    sizes: dict[str, list[str]] = field(default_factory=dict)  # by the URL of a picture, the largest first


def referring_resource(wanted: Wanted) -> Resource | None:
    """Return the page or stylesheet that made a request, if the viewer may see it."""
    url = resolve(wanted.referrer, wanted.referrer) if wanted.referrer else None
    return nearest(replace(wanted, url=url, method="GET", request_digest="", fields=())) if url else None


def referrer_of(wanted: Wanted) -> Referrer:
    row = referring_resource(wanted)
    if row and not row.redirect and (not row.mime or "html" in row.mime or row.mime == "text/css"):
        with suppress(OSError):
            return _read(row, row.digest)
    return Referrer()


def as_its_page_wrote_it(wanted: Wanted) -> str:
    """Return the captured URL that a link on a page in an older charset means, if that differs from the wanted one.

    Such a page is replayed in UTF-8, and so the browser writes its queries in that too.
    """
    charset = referrer_of(wanted).charset if _ESCAPED.search(wanted.url) else ""
    if not charsets.is_legacy(charset):
        return ""
    path, mark, query = wanted.url.partition("?")
    # Browsers write the path in UTF-8 on any page, but some crawlers do not.
    for url in dict.fromkeys([path + mark + _recoded(query, charset), _recoded(wanted.url, charset)]):
        row = nearest(replace(wanted, url=url)) if url != wanted.url else None
        if row and is_good(row):
            return url
    return ""


def _recoded(text: str, charset: str) -> str:
    def recode(escaped: re.Match[str]) -> str:
        try:
            return charsets.quoted_in(unquote(escaped[0], errors="strict"), charset)
        except UnicodeDecodeError:  # the page had escaped it already
            return escaped[0]

    return _ESCAPED.sub(recode, text)


@lru_cache(32)  # a page's requests come together
def _read(row: Resource, _digest: str) -> Referrer:
    content_type, content = read_body(with_files(row), MAX_READ_BYTES)
    if row.mime == "text/css":
        return Referrer(charsets.own_charset(content_type, content))
    if len(content) == MAX_READ_BYTES:
        content = content[: content.rfind(b"<")]  # not within a character
    referrer = Referrer(charsets.page_charset(content_type, content))
    tree = parse_whole(charsets.text_in(content, referrer.charset))
    found = Found(row.url, referrer.charset)
    base = tree.css_first("base[href]")
    found.base = (base and found.absolute(base.attributes["href"] or "")) or row.url
    with suppress(TooManyLinksError):
        for node in tree.css("script[src][charset], link[href][charset]"):
            url = found.absolute(node.attributes.get("src") or node.attributes.get("href") or "")
            referrer.stated_charsets[url or ""] = resolve_encoding(node.attributes["charset"] or "") or ""
        framed = (found.absolute(node.attributes["src"] or "") for node in tree.css("frame[src], iframe[src]"))
        referrer.frames = {url for url in framed if url and origin_of(url) == origin_of(row.url)}
        referrer.sizes = _sizes_in(tree, found)
    return referrer


def _sizes_in(tree: LexborHTMLParser, found: Found) -> dict[str, list[str]]:
    """Map each address in a srcset to the others of its picture. One that several pictures share says nothing."""
    groups = set()
    for node in tree.css("img, picture > source[media]"):
        # A source for other media may be another picture, but one of another type is the same.
        is_in_picture = node.tag == "img" and node.parent and node.parent.tag == "picture"
        sources = node.parent.css("source:not([media])") if is_in_picture and node.parent else []
        for prefix in ("", "data-", "data-lazy-"):
            references = _candidates([node, *sources[:MAX_SIZES]], prefix)
            urls = tuple(dict.fromkeys(filter(None, map(found.absolute, references[:MAX_SIZES]))))
            if len(urls) > 1:
                groups.add(urls)
    firsts = {(url, group[0]) for group in groups for url in group}
    pictures = Counter(url for url, _largest in firsts)
    own = ([url for url in group if pictures[url] == 1] for group in sorted(groups))
    return {url: group for group in own for url in group}


def _candidates(nodes: list[LexborNode], prefix: str) -> list[str]:
    """Return the addresses in these elements' srcsets, the largest first, and then the first element's src."""
    listed = [pair for node in nodes for pair in _CANDIDATE.findall(node.attributes.get(prefix + "srcset") or "")]
    references = [reference.rstrip(",") for reference, size in sorted(listed, key=lambda pair: -float(pair[1] or 1))]
    src = nodes[0].attributes.get(prefix + "src") or ""
    return [*references, src] if references and src and not _PLACEHOLDER.search(src) else references
