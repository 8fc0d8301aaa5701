"""What the extractors collect from one response."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from crawler.frontier import Hop
from crawler.urls import resolve

MAX_LINKS = 110_000  # room for a list of as many pages as a capture takes by default
MAX_REFERENCES = 300_000  # counting repeats

_in_folder = lru_cache(4096)(resolve)  # the pages of one folder share most of their links


class TooManyLinksError(Exception):
    """Ends the reading of a response. What was found until then stands."""


class Link(NamedTuple):
    url: str
    hop: Hop
    text: str = ""  # of the anchor
    context: str = ""  # the words around the anchor, where it leads to another host


@dataclass
class Found:
    base: str
    encoding: str = "utf-8"
    wants_text: bool = True
    links: dict[tuple[str, Hop], Link] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)  # what a reader sees, a line for each run of text
    robots: set[str] = field(default_factory=set)  # such as nofollow
    partial: bool = False  # some links may have been missed
    has_script: bool = False
    _references: int = 0

    def absolute(self, reference: str, base: str = "") -> str | None:
        self._references += 1
        if self._references > MAX_REFERENCES or len(self.links) >= MAX_LINKS:
            raise TooManyLinksError
        if not reference.isascii() and "?" in reference and not self.encoding.startswith("utf"):
            # Browsers send a query in the page's own charset.
            path, _, query = reference.partition("#")[0].partition("?")
            reference = path + "?" + "".join(c if c.isascii() else self._escaped(c) for c in query)
        base = base or self.base
        is_relative = (reference[:1].isalnum() or reference.startswith((".", "/"))) and ":" not in reference
        if is_relative and len(reference) < 200:
            return _in_folder(base.partition("?")[0].rpartition("/")[0] + "/", reference)
        return resolve(base, reference)

    def add(self, reference: str | None, hop: Hop, base: str = "") -> None:
        reference = (reference or "").strip()
        if not reference or reference.startswith(("#", "data:")):
            return
        if url := self.absolute(reference, base):
            self.keep(Link(url, hop))

    def keep(self, link: Link) -> None:
        self.links.setdefault(link[:2], link)

    def _escaped(self, character: str) -> str:
        return quote(character.encode(self.encoding, "xmlcharrefreplace"))
