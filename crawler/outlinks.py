"""What each captured document links to and needs, whether or not that was captured."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crawler.files import read_lines
from crawler.frontier import Hop

if TYPE_CHECKING:
    from crawler.links import Link

FILE_NAME = "links.jsonl"


class Anchor(NamedTuple):
    url: str
    text: str = ""
    context: str = ""  # for a link to another host: the words on each side, with … in the anchor's place


class Document(NamedTuple):
    """A page, or a style sheet, frame, feed or the like, whose requisites are in turn those of its page."""

    url: str
    mime: str
    links: list[Anchor]
    requisites: list[str]
    guesses: list[str]  # from the text of scripts: these may never have existed


def to_line(url: str, mime: str, links: Iterable["Link"]) -> str:
    anchors, requisites, guesses = [], [], []
    for link in links:
        if link.hop == Hop.EMBED:
            requisites.append(link.url)
        elif link.hop in (Hop.SPECULATIVE, Hop.INFERRED):
            guesses.append(link.url)
        else:
            anchors.append(Anchor(link.url, link.text, link.context))
    return line_of(Document(url, mime, anchors, requisites, guesses))


def line_of(document: Document) -> str:
    url, mime, links, requisites, guesses = document
    anchors = [anchor if anchor.context else anchor[:2] for anchor in links]
    return json.dumps([url, mime, anchors, requisites, guesses], separators=(",", ":")) + "\n"


def read_documents(folder: Path) -> Iterator[Document]:
    """Yield the documents in the order of fetching, without redirects and those that refer to nothing."""
    for line in read_lines(folder / FILE_NAME):
        url, mime, anchors, requisites, guesses = json.loads(line)
        yield Document(url, mime, [Anchor(*anchor) for anchor in anchors], requisites, guesses)


def read_requisites(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield each document's URL and requisites. Much faster than `read_documents` where pages have many links."""
    for line in read_lines(folder / FILE_NAME):
        url, _mime, _anchors, requisites, _guesses = json.loads(line)
        yield url, requisites
