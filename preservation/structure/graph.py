"""A capture's pages, what each of them needs, and how they link to each other."""

import sys
from array import array
from collections import deque
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress

from acquisition.content import Reply
from acquisition.links.documents import may_list_erased
from acquisition.models import Capture
from acquisition.patches.orders import folders_of
from crawler.content import charsets
from crawler.content.html import Description, describe
from crawler.frontier import Hop
from crawler.links import MAX_PARSED_BYTES, css, html
from crawler.links.found import Found, TooManyLinksError
from crawler.outlinks import read_documents
from crawler.urls import origin_of, resolve
from preservation.packages.selection import ExportRow, Selection

HTML = ("text/html", "application/xhtml+xml")
HEAD_BYTES = 65536  # enough of a text for its title and its charset
MAX_REDIRECTS = 10


def said_by(page: Reply) -> Description:
    return describe(page.content_type, page.body[:HEAD_BYTES])


class _Found(Found):
    """Most references are to captured URLs, whole or from the host's root, and those need no parsing."""

    def __init__(self, url: str, captured: Container[str]) -> None:
        super().__init__(url, wants_text=False)
        self._url, self._origin, self._captured = url, origin_of(url), captured

    def absolute(self, reference: str, base: str = "") -> str | None:
        is_rooted = reference[:1] == "/" and reference[:2] != "//" and not base and self.base == self._url
        url = self._origin + reference if is_rooted else reference
        return url if url in self._captured else super().absolute(reference, base)


class Structure:
    """Resources are known by their ids. Give `read` each one's reply, and only then ask about links and requisites.

    The crawler's file of links says what it can. Other pages and style sheets, such as imported ones, are parsed.
    """

    def __init__(self, selection: Selection, capture: Capture, *, max_uncaptured: int = 0) -> None:
        """For each document, up to `max_uncaptured` of the URLs that it names in vain are kept."""
        self._max_uncaptured = max_uncaptured
        self._by_url: dict[str, int] = {}
        self._redirects: dict[int, str] = {}
        self._links: dict[int, array] = {}
        self._embeds: dict[int, array] = {}
        self.missing: dict[int, list[str]] = {}  # requisites
        self.outside: dict[int, list[str]] = {}  # links
        self.pages: dict[int, str] = {}  # their URLs
        self._list(selection, capture)
        self.entry = self._target(selection.entry_url_of(capture))
        for folder in [] if may_list_erased(capture) else folders_of(capture):
            for each in read_documents(folder):
                if (pk := self._by_url.get(each.url)) and pk not in self._redirects:
                    self._add(pk, [link.url for link in each.links], each.requisites, each.guesses)

    def bytes_wanted(self, row: ExportRow) -> int:
        """Return how much of its body `read` needs."""
        is_parsed = row.pk in self.pages or (row.mime == "text/css" and self._by_url.get(row.url) == row.pk)
        return MAX_PARSED_BYTES if is_parsed and row.pk not in self._links else 0

    def read(self, row: ExportRow, reply: Reply) -> None:
        if not self.bytes_wanted(row):
            return
        found = _Found(row.url, self._by_url)
        charset_of = charsets.page_charset if row.pk in self.pages else charsets.file_charset
        found.encoding = charset_of(reply.content_type, reply.body)
        text = charsets.text_in(reply.body, found.encoding)
        with suppress(TooManyLinksError):
            (html.extract if row.pk in self.pages else css.extract)(text, found)
        kinds = ((Hop.LINK,), (Hop.EMBED,), (Hop.SPECULATIVE, Hop.INFERRED))
        self._add(row.pk, *([url for url, hop in found.links if hop in hops] for hops in kinds))

    def links(self, page: int) -> Iterable[int]:
        """Return the other pages, and files such as PDFs, that a page links to."""
        return self._links.get(page, ())

    def requisites(self, page: int) -> list[int]:
        """Return a page's embedded files, with those of its style sheets and frames."""
        found, known = [page], {page}
        for pk in found:
            for each in self._embeds.get(pk, ()):
                if each not in known:
                    known.add(each)
                    found.append(each)
        return found[1:]

    def by_depth(self) -> Iterator[tuple[int, int | None]]:
        """Yield each page with its distance in links from the entry page, nearest first; None if it is unreachable."""
        depths = {self.entry: 0} if self.entry else {}
        queue = deque(depths)
        while queue:
            page = queue.popleft()
            yield page, depths[page]
            for pk in (*self._embeds.get(page, ()), *self.links(page)):
                if pk in self.pages and pk not in depths:
                    depths[pk] = depths[page] + 1
                    queue.append(pk)
        yield from ((pk, None) for pk in self.pages if pk not in depths)

    def _list(self, selection: Selection, capture: Capture) -> None:
        """Index the resources by URL. Of several fetches of a URL, the last that brought content stands for it."""
        whole = selection.resources_of(capture).filter(status__gte=200, status__lt=400, is_orphan=False).order_by("pk")
        ranks: dict[str, tuple[bool, bool]] = {}
        rows = whole.values_list("pk", "url", "method", "status", "mime", "redirect")
        for pk, url, method, status, mime, redirect in rows.iterator(5000):
            rank = (method == "GET", not redirect)
            if pk in selection.closed or (status >= 300 and not redirect) or rank < ranks.get(url, rank):
                continue
            self.pages.pop(self._by_url.get(url, 0), None)
            ranks[url], self._by_url[url] = rank, pk
            if capture.is_imported:  # another tool may spell a URL otherwise than a browser does
                self._by_url[resolve(url, url) or url] = pk
            if redirect:
                self._redirects[pk] = redirect
            elif mime in HTML and method == "GET":
                self.pages[pk] = url

    def _target(self, url: str) -> int | None:
        pk, hops = self._by_url.get(url), 0
        while pk in self._redirects:
            hops += 1
            pk = self._by_url.get(self._redirects[pk]) if hops <= MAX_REDIRECTS else None
        return pk

    def _add(self, pk: int, links: list[str], requisites: list[str], guesses: list[str]) -> None:
        self._links[pk] = self._found(pk, links, self.outside)
        self._embeds[pk] = self._found(pk, requisites, self.missing)
        if pk in self.pages:  # a shared script's guesses would be given to every page of the site
            self._embeds[pk].extend(each for each in map(self._target, guesses) if each and each not in self.pages)

    def _found(self, pk: int, urls: list[str], uncaptured: dict[int, list[str]]) -> array:
        targets = list(map(self._target, urls))
        if self._max_uncaptured:
            lost = [url for url, target in zip(urls, targets, strict=True) if not target]
            uncaptured[pk] = list(map(sys.intern, lost[: self._max_uncaptured]))
        return array("q", dict.fromkeys(each for each in targets if each and each != pk))
