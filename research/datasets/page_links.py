"""The addresses on other sites to which each page of a capture links. They are read once, and kept packed."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, transaction

from acquisition.content import may_be_rendered, read_body
from acquisition.links.documents import DamagedListError, anchors_in, listed_documents
from acquisition.links.site_matching import SiteMatcher, unwrapped
from acquisition.models import Capture, Resource
from catalog.fulltext.extraction import MAX_HTML_BYTES
from core.db.id_lists import among, ids_of
from crawler.content.charsets import page_markup
from crawler.outlinks import Anchor
from crawler.urls import resolve
from research.datasets.selection import Selection
from research.models import CaptureLinks

MAX_LINKS = 2000  # to other sites, from one page
REMEMBERED = 5000  # pages, which an imported site repeats from capture to capture

Links = dict[int, list[str]]  # by the page's resource


class LinkReader:
    """Pages are rows of `Selection.walk`, with `url` and `digest`."""

    def __init__(self, selection: Selection, matcher: SiteMatcher) -> None:
        self._selection = selection
        self._matcher = matcher
        self._parsed: dict[tuple[str, str], list[str]] = {}

    def links_of(self, capture: Capture, pages: list[Any], own_key: str) -> Links:
        """Return the links of these pages, and maybe of others. `own_key` is that of the capture's front page."""
        # A browser may have made links of something that is closed or erased.
        if capture.pk in self._selection.as_sent or (may_be_rendered(capture) and capture.erased_records.exists()):
            return dict(self._from_pages(pages))
        kept = CaptureLinks.objects.filter(capture=capture, own_key=own_key).first()
        links = _unpacked(kept.packed) if kept else {}
        unread = [page for page in pages if page.pk not in links]
        if unread:
            links.update(self._listed(capture, unread))
            links.update(self._from_pages([page for page in unread if page.pk not in links]))
            _keep(capture, own_key, links)
        return links

    def _listed(self, capture: Capture, pages: list[Any]) -> Iterator[tuple[int, list[str]]]:
        by_url = {page.url: page.pk for page in pages}
        patched = set(capture.resources.filter(at__gt=capture.finished_at or capture.at).values_list("pk", flat=True))
        found: Links = {}
        with suppress(DamagedListError):
            for document in listed_documents(capture):
                self._selection.beat()
                pk = by_url.get(document.url)
                if pk and pk not in patched:
                    outside = [*found.get(pk, ()), *self._outside(document.url, document.links)]
                    found[pk] = list(dict.fromkeys(outside))[:MAX_LINKS]
            yield from found.items()

    def _from_pages(self, pages: list[Any]) -> Iterator[tuple[int, list[str]]]:
        for page in pages:
            self._selection.beat()
            if len(self._parsed) > REMEMBERED:
                self._parsed.clear()
            same = (page.url, page.digest)
            if same not in self._parsed or not page.digest:
                try:
                    resource = Resource.objects.select_related("file", "original__file").get(pk=page.pk)
                    markup = page_markup(*read_body(resource, MAX_HTML_BYTES))
                except (OSError, Resource.DoesNotExist) as error:
                    self._selection.note_unread(page.url, error)
                    continue
                url = resolve(page.url, "") or page.url
                self._parsed[same] = self._outside(url, anchors_in(url, markup))
            yield page.pk, self._parsed[same]

    def _outside(self, page_url: str, anchors: list[Anchor]) -> list[str]:
        own = self._matcher.key_of(page_url)
        urls = dict.fromkeys(unwrapped(anchor.url) for anchor in anchors)
        return [url for url in urls if self._matcher.key_of(url) != own][:MAX_LINKS]


def _keep(capture: Capture, own_key: str, links: Links) -> None:
    """Store the links, less those of any page that was erased while they were read."""
    with suppress(IntegrityError), transaction.atomic():
        held = set(ids_of(capture.resources.filter(pk__in=among(links))))
        packed = _packed({pk: urls for pk, urls in links.items() if pk in held})
        CaptureLinks.objects.update_or_create({"own_key": own_key, "packed": packed}, capture=capture)


def _packed(links: Links) -> bytes:
    """Name each address once, since menus and footers repeat them on every page."""
    numbers: dict[str, int] = {}
    pages = [[pk, [numbers.setdefault(url, len(numbers)) for url in urls]] for pk, urls in links.items()]
    return zlib.compress(json.dumps([list(numbers), pages]).encode())


def _unpacked(packed: Any) -> Links:
    urls, pages = json.loads(zlib.decompress(packed))
    return {pk: [urls[number] for number in numbers] for pk, numbers in pages}
