"""The text dataset: a row for each version of each page."""

import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from acquisition.models import Resource
from catalog.fulltext.extraction import content_of, kind_of
from catalog.fulltext.indexer import readable
from catalog.fulltext.inflections import language_of
from catalog.fulltext.quotations import quoting_closed, rendered
from catalog.models import Text, Words
from collection.models import Site
from core.batches import batches
from core.db.id_lists import among
from research.datasets.columns import Column, SiteColumns, Table, Type, replay_address
from research.datasets.selection import Selection

TEXTS_AT_ONCE = 50
_COLUMNS = [
    Column("url", Type.TEXT, _("The page's address.")),
    Column("file_type", Type.TEXT, _("html, pdf or feed.")),
    Column("language", Type.TEXT, _("Its language, such as eng, if that can be told.")),
    Column("first_captured", Type.TIME, _("When this version was first captured.")),
    Column("last_captured", Type.TIME, _("When it was last captured, before the page changed.")),
    Column("captures", Type.INTEGER, _("How many times it was captured.")),
    Column("replay_url", Type.TEXT, _("Where to see it in the archive.")),
    Column("title", Type.TEXT, _("The page's title.")),
    Column("text", Type.TEXT, _("What it says, with its menus last, up to 800,000 bytes.")),
]


class _Content(NamedTuple):
    kind: str
    language: str
    title: str
    body: str


def text_table(selection: Selection) -> Table:
    of_sites = SiteColumns(selection)
    return Table([*of_sites.columns, *_COLUMNS], _rows(selection, of_sites))


def _rows(selection: Selection, of_sites: SiteColumns) -> Iterator[tuple]:
    for sites in selection.site_batches():
        cells = of_sites.cells(sites)
        matches = selection.matches_in(sites)
        copies = _with_content(selection, _copies(selection, sites, matches))
        for (site, _key, content), run in groupby(copies, lambda pair: (pair[0].capture__site, pair[0].key, pair[1])):
            wanted = [copy for copy, _content in run if matches is None or copy.pk in matches]
            if wanted and content.kind:
                first = wanted[0]
                when = (first.at, wanted[-1].at, len(wanted), replay_address(first.at, first.url))
                what = (first.url, content.kind, content.language or None)
                yield (*cells[site], *what, *when, content.title, content.body)


def _copies(selection: Selection, sites: dict[int, Site], matches: set[int] | None) -> Iterator[Any]:
    """Yield each page's captures in order. Those that a search misses come too, since they end a version."""
    pages = selection.visible(sites) & readable()
    if matches is not None:
        pages = pages.filter(key__in=Resource.objects.filter(pk__in=among(matches)).values("key"))
    in_order = pages.order_by("capture__site", "key", "at", "pk")
    return selection.walk(in_order, "url", "at", "text_copy__text")


def _with_content(selection: Selection, copies: Iterable[Any]) -> Iterator[tuple[Any, _Content]]:
    """Take each text from the search index, or else from the page itself, which the index may not have reached."""
    unpacked = lru_cache(1)(lambda packed: zlib.decompress(packed).decode())

    @lru_cache(1000)
    def may_be_shown(capture_id: int) -> bool:
        """Return whether the index would take what a browser showed."""
        return capture_id not in selection.as_sent and bool(rendered([capture_id]) - quoting_closed({capture_id}))

    for batch in batches(copies, TEXTS_AT_ONCE):
        words = Words.objects.filter(pk__in={copy.text_copy__text for copy in batch} - {None})
        rows = words.values_list("pk", "text__kind", "text__language", "written_title", "written_body")
        indexed = {row[0]: row for row in rows}
        for copy in batch:
            selection.beat()
            if copy.text_copy__text in indexed and copy.capture not in selection.as_sent:
                _pk, kind, language, title, packed = indexed[copy.text_copy__text]
                yield copy, _Content(kind, language, title, unpacked(bytes(packed)))
                continue
            try:
                page = Resource.objects.select_related("file", "original__file").get(pk=copy.pk)
                is_html = kind_of(page) == Text.Kind.HTML
                read = content_of(page, maybe_rendered=is_html and may_be_shown(copy.capture))
            except (OSError, Resource.DoesNotExist) as error:
                selection.note_unread(copy.url, error)
            else:
                yield copy, _Content(str(read.kind), language_of(f"{read.title} {read.body}"), read.title, read.body)
