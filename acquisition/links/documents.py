"""The links on a capture's pages: from the crawler's list where there is one, or else from the pages themselves."""

from collections.abc import Iterator
from contextlib import suppress

from acquisition.content import may_be_rendered
from acquisition.models import Capture
from crawler.frontier import Hop
from crawler.links import Found, html
from crawler.links.found import TooManyLinksError
from crawler.outlinks import Anchor, Document, read_documents
from crawler.shortages import raise_if_shortage


class DamagedListError(Exception):
    """The rest of the crawler's list cannot be read."""


def listed_documents(capture: Capture) -> Iterator[Document]:
    """Yield what the crawler listed. It has nothing of an import or a patch, and may name pages that are gone."""
    if capture.is_imported or may_list_erased(capture):
        return
    try:
        yield from read_documents(capture.folder)
    except (OSError, EOFError, ValueError) as error:
        raise_if_shortage(error)
        raise DamagedListError from error


def may_list_erased(capture: Capture) -> bool:
    """Return whether its list may still have links that a browser built from what has just been erased."""
    return may_be_rendered(capture) and capture.files.filter(awaits_erasure=True).exists()


def anchors_in(url: str, markup: str) -> list[Anchor]:
    found = Found(url, wants_text=False)
    with suppress(TooManyLinksError):
        html.extract(markup, found)
    return [Anchor(link.url, link.text, link.context) for link in found.links.values() if link.hop == Hop.LINK]
