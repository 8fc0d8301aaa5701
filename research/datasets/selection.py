"""The sites and resources that go into one dataset, and a note of those that did."""

import logging
from array import array
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

from django.db.models import Q, QuerySet

from access.policy.decision import PUBLIC, Viewer, listed, visible_resources
from acquisition.models import Resource
from catalog.fulltext.quotations import quoting_closed, rendered
from collection.models import Site
from core.batches import batches
from core.db.id_lists import among, ids_of
from core.db.walks import ids_in_order
from crawler.shortages import raise_if_shortage
from research.datasets.closures import Closures
from research.datasets.subjects import Subject
from research.models import Basis

SITES_AT_ONCE = 50

log = logging.getLogger(__name__)


class Selection:
    """Make a new one for each file. `progress` is called often, with a percentage."""

    def __init__(
        self, subject: Subject, viewer: Viewer = PUBLIC, progress: Callable[[int], None] = lambda percent: None
    ) -> None:
        self.subject = subject
        self.viewer = viewer
        self.unread_count = 0
        self._progress = progress
        self._percent = 0
        self._used_captures: set[int] = set()
        self._named_sites: set[int] = set()

    def known_sites(self) -> QuerySet[Site]:
        """Return the sites that a dataset may name."""
        known = listed(self.viewer) | Q(collection__in=self.viewer.staff_of, state__in=Site.COLLECTED)
        return self.subject.members(self.viewer).filter(known, merged_into=None)

    @cached_property
    def listings(self) -> dict[int, Site]:
        """Return by site the listing that stands for it, where its home is not among the collections."""
        shown = self.subject.listings(self.viewer).select_related("collection", "producer__type")
        return {listing.home_id: listing for listing in shown.order_by("-pk")}

    def place_of(self, site: Site) -> Site:
        """Return the row that gives a site its collection, producer and fields in this dataset."""
        return self.listings.get(site.pk, site)

    def site_batches(self, only: list[int] | None = None) -> Iterator[dict[int, Site]]:
        """Yield the selected sites by their ids, a few at a time and in order."""
        wanted = set(ids_of(self.known_sites()))
        if only is not None:
            wanted.intersection_update(only)
        if self.subject.search:
            wanted.intersection_update(self._matches)
        if self.subject.sites:
            wanted.intersection_update(self.subject.drill(self.viewer).rows[:])
        sites = Site.objects.select_related("collection", "producer__type").order_by("pk")
        for number, batch in enumerate(batches(sorted(wanted), SITES_AT_ONCE)):
            self._percent = 100 * number * SITES_AT_ONCE // len(wanted)
            self.beat()
            yield sites.in_bulk(batch)

    def matches_in(self, sites: dict[int, Site]) -> set[int] | None:
        """Return the ids of these sites' resources that the search finds, or None if all are wanted."""
        if not self.subject.search:
            return None
        return set(chain.from_iterable(self._matches[pk] for pk in sites))

    def visible(self, sites: dict[int, Site]) -> QuerySet[Resource]:
        """Return what these sites sent, whether or not the search finds it."""
        resources = visible_resources(self.viewer).filter(capture__site__in=list(sites), capture__is_test=False)
        return resources.filter(status=200, method="GET", is_orphan=False, url__startswith="http")

    def found(self, sites: dict[int, Site]) -> QuerySet[Resource]:
        matches = self.matches_in(sites)
        return self.visible(sites) if matches is None else self.visible(sites).filter(pk__in=among(matches))

    def walk(self, resources: QuerySet[Resource], *fields: str) -> Iterator[Any]:
        """Yield named rows with `pk`, `capture`, `capture__site`, `key` and the fields, and note them as used."""
        closed = self._closed
        # By id alone: given the filters too, SQLite reads all of the sites' resources again for each batch.
        rows: Any = Resource.objects.values_list("pk", "capture", "capture__site", "key", *fields, named=True)
        for ids in batches(ids_in_order(resources)):
            self.beat()
            by_id = {row[0]: row for row in rows.filter(pk__in=ids)}
            for row in (by_id[pk] for pk in ids if pk in by_id):
                if row.pk not in closed:
                    self._used_captures.add(row.capture)
                    yield row

    def admits(self, key: str, *capture_ids: int) -> bool:
        """Do as `walk` does, for a row from elsewhere that tells of one page in these captures."""
        if any((pk, key) in self._closed_pages for pk in capture_ids):
            return False
        self._used_captures.update(capture_ids)
        return True

    def note_named(self, site_id: int) -> None:
        self._named_sites.add(site_id)

    def note_unread(self, url: str, error: Exception) -> None:
        raise_if_shortage(error)
        log.warning("%s could not be read for a dataset (%r).", url, error)
        self.unread_count += 1

    def beat(self) -> None:
        self._progress(self._percent)

    def basis(self) -> Basis:
        """Return an unsaved record of what has been used."""
        left_out = [pk for pk, (capture, _key) in self._closed.items() if capture in self._used_captures]
        return Basis(captures=sorted(self._used_captures), left_out=left_out, sites=sorted(self._named_sites))

    @cached_property
    def as_sent(self) -> set[int]:
        """Return the captures in which a browser may have shown something closed. Their pages are read as sent."""
        return rendered(quoting_closed({capture for capture, _key in self._closed.values()}))

    @cached_property
    def _closed(self) -> dict[int, tuple[int, str]]:
        """Return the capture and key of what was closed at the start. It stays out, even if it opens meanwhile."""
        if self.viewer != PUBLIC:
            return {}
        rows = Closures().in_part(self.subject).values_list("pk", "capture", "key")
        return {pk: (capture, key) for pk, capture, key in rows}

    @cached_property
    def _closed_pages(self) -> set[tuple[int, str]]:
        return set(self._closed.values())

    @cached_property
    def _matches(self) -> dict[int, array]:
        return self.subject.matches(self.viewer)
