"""Who links to whom: a row for each capture of a site, and each other site that it links to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from access.policy.decision import visible_captures
from access.policy.listings import shown_in
from acquisition.links.site_matching import SiteMatcher
from acquisition.models import Capture
from collection.models import Collection, Seed, Site
from collection.sites.seed_keys import seed_key
from crawler.urls import host_of, resolve, without_www
from research.datasets.columns import Column, Table, Type
from research.datasets.page_links import LinkReader
from research.datasets.selection import Selection

COLUMNS = [
    Column("collection", Type.TEXT, _("The collection's short name.")),
    Column("source", Type.TEXT, _("The site that links, by its address without http:// and www.")),
    Column("source_id", Type.INTEGER, _("Its number, which other datasets call site_id.")),
    Column("source_name", Type.TEXT, _("Its producer's name.")),
    Column("target", Type.TEXT, _("The site that it links to: a host, or an account or folder on a shared host.")),
    Column("target_id", Type.INTEGER, _("Its number, if it has a record in the collection.")),
    Column("target_name", Type.TEXT, _("Its producer's name, if it has a record in the collection.")),
    Column("captured", Type.TIME, _("When the source was captured.")),
    Column("pages", Type.INTEGER, _("How many of the source's pages linked to the target in that capture.")),
    Column("links", Type.INTEGER, _("How many links they had. A page's links to one address count once.")),
]


class Node(NamedTuple):
    key: str
    site_id: int | None = None  # if the collection has it
    name: str | None = None


class Link(NamedTuple):
    """All of one capture's links to one other site."""

    site: Site
    source: Node
    target: Node
    capture_id: int
    at: datetime
    pages: list[int]  # their resources
    total: int


def links_table(selection: Selection) -> Table:
    rows = (
        (
            selection.place_of(link.site).collection.slug,
            *link.source,
            *link.target,
            link.at,
            len(link.pages),
            link.total,
        )
        for link in links_in(selection)
    )
    return Table(COLUMNS, rows)


def links_in(selection: Selection, only_sites: list[int] | None = None) -> Iterator[Link]:
    """Yield the links, each site's together and the oldest first."""
    linkers = {each.pk: _Linker(selection, each) for each in selection.subject.collections}
    for sites in selection.site_batches(only_sites):
        html = selection.found(sites).filter(mime__contains="html")
        pages = selection.walk(html.order_by("capture__site", "capture__captured_at", "capture", "pk"), "url", "digest")
        for (site_id, capture_id), of_capture in groupby(pages, lambda page: (page.capture__site, page.capture)):
            site = sites[site_id]
            capture = Capture.objects.filter(pk=capture_id).first()
            if capture:
                yield from linkers[selection.place_of(site).collection_id].links(site, capture, list(of_capture))


class _Linker:
    """Tells the sites of one collection from other addresses. It knows only those that the viewer may know."""

    def __init__(self, selection: Selection, collection: Collection) -> None:
        sites = selection.known_sites().filter(shown_in(collection, selection.viewer))
        self._selection = selection
        self._matcher = SiteMatcher(collection, sites, visible_captures(selection.viewer))
        self._reader = LinkReader(selection, self._matcher)
        named = sites.values_list("pk", "url", "producer__name")
        names = {pk: listing.producer.name for pk, listing in selection.listings.items()}
        self._nodes = {pk: Node(seed_key(url), pk, names.get(pk, name) or None) for pk, url, name in named}
        self._seeds = dict(Seed.objects.filter(site__in=sites).values_list("key", "site"))
        self._node_at = lru_cache(20_000)(self._find_node)

    def links(self, site: Site, capture: Capture, pages: list[Any]) -> Iterator[Link]:
        source = self._nodes.get(site.pk)
        if not source:  # it was published after this began
            return
        own_key = self._key_of(capture.entry_url)
        latest = {page.key: page for page in pages}  # a page may be fetched twice
        own = [page for page in latest.values() if self._is_own(page.url, site, own_key)]
        by_page = self._reader.links_of(capture, own, own_key)
        totals: Counter[Node] = Counter()
        linking: dict[Node, list[int]] = defaultdict(list)
        for page in own:
            targets = Counter(map(self._node_at, by_page.get(page.pk, ())))
            totals.update(targets)
            for target in targets:
                linking[target].append(page.pk)
        for target in sorted(totals.keys() - {source, Node("")}, key=lambda node: node.key):
            if target.site_id:
                self._selection.note_named(target.site_id)
            yield Link(site, source, target, capture.pk, capture.at, linking[target], totals[target])

    def _is_own(self, url: str, site: Site, own_key: str) -> bool:
        """Return whether a page is the site's own, since a capture also holds other sites' frames and pages."""
        return self._key_of(url) == own_key or self._node_at(url).site_id == site.pk

    def _key_of(self, url: str) -> str:
        parsed = resolve(url, "")
        return (self._matcher.key_of(parsed) or without_www(host_of(parsed))) if parsed else ""

    def _find_node(self, url: str) -> Node:
        parsed = resolve(url, "")
        if not parsed:
            return Node("")
        address = self._matcher.of(parsed)
        site_id = self._seeds.get(seed_key(parsed)) or (self._matcher.site_at(address) if address else None)
        return self._nodes.get(site_id or 0) or Node(self._key_of(parsed))
