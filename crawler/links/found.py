"""What the extractors collect from one response."""

from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from crawler.content.charsets import is_legacy, quoted_in
from crawler.frontier import Hop
from crawler.links.import_maps import ImportMap
from crawler.urls import resolve

MAX_LINKS = 110_000  # room for a list of as many pages as a capture takes by default
MAX_REFERENCES = 300_000  # counting repeats

_resolve_short = lru_cache(8192)(resolve)  # the pages of one folder share most of their links


class TooManyLinksError(Exception):
    """Ends the reading of a response. What was found until then stands."""


class Role(IntEnum):
    """What a document says of a link. Where it links to one address twice, the higher role holds."""

    UNSEEN = 0  # for programs: a short address, or the page's twin in another format
    FEED = 1  # announced in the page's head
    ACTION = 2  # a script turns it into a request that is not a GET
    BUTTON = 3  # marked as nofollow, as a button, or as needing confirmation
    PLAIN = 4
    NEXT = 5  # the next or the previous page
    FILM = 6  # a part of a streamed film
    ENCLOSURE = 7  # an episode, a picture or another file of a feed


class Link(NamedTuple):
    url: str
    hop: Hop
    text: str = ""  # of the anchor
    context: str = ""  # the words around the anchor, where it leads to another host
    role: Role = Role.PLAIN
    hint: str = ""  # see crawler.links.hints


@dataclass
class Found:
    base: str
    encoding: str = "utf-8"
    wants_text: bool = True
    links: dict[tuple[str, Hop], Link] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)  # what a reader sees, a line for each run of text
    announced_feeds: set[str] = field(default_factory=set)
    feed_pages: list[str] | None = None  # if this is a feed, the pages that it and its items stand for
    robots: set[str] = field(default_factory=set)  # such as nofollow
    partial: bool = False  # some links may have been missed
    has_script: bool = False
    notes: set[str] = field(default_factory=set)  # for the crawl log
    players: set[str] = field(default_factory=set)  # the frames that it allows to play films
    import_map: ImportMap | None = None
    _references: int = 0

    def absolute(self, reference: str, base: str = "") -> str | None:
        self._references += 1
        if self._references > MAX_REFERENCES or len(self.links) >= MAX_LINKS:
            raise TooManyLinksError
        if not reference.isascii() and "?" in reference and is_legacy(self.encoding):
            # Browsers send a query in the page's own charset.
            path, _, query = reference.partition("#")[0].partition("?")
            reference = path + "?" + quoted_in(query, self.encoding)
        base = base or self.base
        is_relative = (reference[:1].isalnum() or reference.startswith((".", "/"))) and ":" not in reference
        if is_relative and len(reference) < 200:
            return _resolve_short(base.partition("?")[0].rpartition("/")[0] + "/", reference)
        if reference.startswith(("http://", "https://")) and len(reference) < 200:
            return _resolve_short(reference, reference)
        return resolve(base, reference)

    def add(self, reference: str | None, hop: Hop, base: str = "", role: Role = Role.PLAIN) -> None:
        reference = (reference or "").strip()
        if not reference or reference.startswith(("#", "data:")):
            return
        if url := self.absolute(reference, base):
            self.keep(Link(url, hop, "", "", role))

    def keep(self, link: Link) -> None:
        known = self.links.setdefault(link[:2], link)
        if known is not link and (link.role > known.role or (link.text and not known.text)):
            worded = known if known.text else link
            self.links[link[:2]] = worded._replace(role=max(link.role, known.role), hint=known.hint or link.hint)
