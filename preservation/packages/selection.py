"""What an export covers: the captures of a collection, a site or one capture, less what its reader may not see."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet

from access.policy.decision import PUBLIC, Viewer, enterable_captures, visible_resources
from access.policy.listings import shown_homes
from acquisition.content import Location
from acquisition.models import Capture, ImportedRendering, Resource, WarcFile
from collection.models import Collection, Site
from core.batches import batches
from core.db.id_lists import among, ids_of


class ExportRow(NamedTuple):
    """A resource, in a fraction of a model's time and memory."""

    pk: int
    capture_id: int
    url: str
    key: str
    method: str
    at: datetime
    status: int
    mime: str
    redirect: str
    digest: str
    size: int
    file_id: int
    offset: int
    length: int
    is_orphan: bool
    original_id: int | None
    original__file_id: int
    original__offset: int
    original__length: int

    @property
    def location(self) -> Location:
        return Location(self.file_id, self.offset, self.length)

    @property
    def original_location(self) -> Location | None:
        if not self.original_id:
            return None
        return Location(self.original__file_id, self.original__offset, self.original__length)


class Original(NamedTuple):
    capture: int
    file: int
    length: int


def rows_of(ids: Iterable[int]) -> Iterator[ExportRow]:
    """Yield the resources in the order given. No cursor stays open, since SQLite refuses a write behind one."""
    for batch in batches(ids):
        rows = Resource.objects.filter(pk__in=batch).values_list(*ExportRow._fields)
        found = {row[0]: ExportRow(*row) for row in rows}
        yield from (found[pk] for pk in batch if pk in found)


def closed_to(viewer: Viewer) -> QuerySet[Resource]:
    return Resource.objects.filter(~Exists(visible_resources(viewer).filter(pk=OuterRef("pk"))))


class Selection:
    """The content of an export. Each answer is worked out once, so that a long export agrees with itself."""

    def __init__(
        self,
        collection: Collection,
        site: Site | None = None,
        capture: Capture | None = None,
        for_partners: bool = False,
    ) -> None:
        self.collection, self.capture, self.for_partners = collection, capture, for_partners
        self.site = capture.site if capture else site and site.home
        self.viewer = PUBLIC if for_partners else Viewer(staff_of=frozenset([collection.pk]))
        self.listed_sites = shown_homes(collection, self.viewer)  # of which it takes only what the public may see
        self._last = Resource.objects.aggregate(last=Max("pk"))["last"] or 0  # a patch may come meanwhile

    def __str__(self) -> str:
        if self.capture and self.capture.captured_at:
            return f"{self.site}, {self.capture.captured_at:%Y-%m-%d %H:%M} UTC"
        return str(self.site or self.collection)

    @property
    def name(self) -> str:
        """Return the stem of a file name."""
        part = f"-capture-{self.capture.pk}" if self.capture else f"-site-{self.site.pk}" if self.site else ""
        return self.collection.slug + part

    def without_listed(self) -> "Selection":
        """Return the part that is at home in the collection."""
        own = Selection(self.collection, self.site, self.capture, self.for_partners)
        own.listed_sites = []
        return own

    @cached_property
    def public_only(self) -> frozenset[int]:
        """Return the ids of those of its captures, and their sources, that go in only as the public may see them."""
        if self.for_partners:
            return self.source_ids
        if not self.listed_sites:
            return frozenset()
        others = Capture.objects.filter(pk__in=among(self.source_ids)).exclude(site__collection=self.collection)
        return frozenset(ids_of(others))

    def is_for_staff(self, file: WarcFile) -> bool:
        """Return whether what a file holds beyond its index may go in."""
        if self.for_partners or not self.public_only:
            return not self.for_partners
        return WarcFile.objects.of(self.collection).filter(pk=file.pk).exists()

    def captures(self) -> QuerySet[Capture]:
        """Return its captures. A test capture counts only where it is the one asked for."""
        own = Q(site__collection=self.collection)
        captures = enterable_captures(self.viewer)
        captures = captures.filter(own | Q(site__in=among(self.listed_sites)) if self.listed_sites else own)
        if self.capture:
            return captures.filter(pk=self.capture.pk)
        return captures.filter(is_test=False, **({"site": self.site} if self.site else {}))

    @cached_property
    def by_site(self) -> dict[int, list[int]]:
        """Return the ids of each site's captures, the earliest first."""
        found: dict[int, list[int]] = {}
        for site, pk in self.captures().order_by("site__sort_name", "site", "captured_at").values_list("site", "pk"):
            found.setdefault(site, []).append(pk)
        return found

    @cached_property
    def capture_ids(self) -> frozenset[int]:
        return frozenset(pk for ids in self.by_site.values() for pk in ids)

    def each_capture(self) -> Iterator[Capture]:
        for batch in batches(pk for ids in self.by_site.values() for pk in ids):
            found = Capture.objects.select_related("site__producer", "site__collection").in_bulk(batch)
            yield from (found[pk] for pk in batch if pk in found)

    def entry_url_of(self, capture: Capture) -> str:
        """Return where a capture opens: for partners, at a page that remains if its front page is closed."""
        return self._stand_ins.get(capture.pk, capture.entry_url)

    @cached_property
    def _stand_ins(self) -> dict[int, str]:
        if not self.public_only:
            return {}
        rows = self.captures().exclude(entry_page__stand_in_url="").values_list("pk", F("opens_at"))
        return {pk: url for pk, url in rows if pk in self.public_only}

    @cached_property
    def originals(self) -> dict[int, Original]:
        """Return by id the responses in other captures that hold its revisits' payloads."""
        columns = ("original", *(f"original__{name}" for name in Original._fields))
        rows = (each.exclude(original=None).values_list(*columns).distinct() for each in self.resources())
        return {row[0]: Original(*row[1:]) for row in chain.from_iterable(rows) if row[1] not in self.capture_ids}

    @cached_property
    def source_ids(self) -> frozenset[int]:
        """Return the id of every capture from which anything is taken."""
        return self.capture_ids | {each.capture for each in self.originals.values()}

    @cached_property
    def closed(self) -> dict[int, int]:
        """Map the id of each resource in those captures that the reader may not see to its capture."""
        closed = closed_to(PUBLIC).values_list("pk", "capture")
        return dict(pair for batch in batches(self.public_only) for pair in closed.filter(capture__in=batch))

    @cached_property
    def partly_closed(self) -> frozenset[int]:
        """Return the ids of the captures that have closed resources."""
        return frozenset(self.closed.values())

    @cached_property
    def needed_originals(self) -> frozenset[int]:
        """Return the `originals` that go into a package as they are: open ones, for revisits that are open too."""
        if not self.closed:
            return frozenset(self.originals)
        links = (each.exclude(original=None).values_list("pk", "original") for each in self.resources())
        wanted = frozenset(original for pk, original in chain.from_iterable(links) if pk not in self.closed)
        return wanted.intersection(self.originals).difference(self.closed)

    def posted_revisits(self) -> frozenset[int]:
        """Return the ids of the revisits that are not a GET, or whose originals are not. Older captures have some."""
        revisits = (each.exclude(original=None) for each in self.resources())
        posted = (each.exclude(method="GET", original__method="GET") for each in revisits)
        return frozenset(pk for each in posted for pk in each.values_list("pk", flat=True))

    def resources(self) -> Iterator[QuerySet[Resource]]:
        """Yield the resources of its own captures, closed or not, in batches."""
        return (Resource.objects.filter(capture__in=batch, pk__lte=self._last) for batch in batches(self.capture_ids))

    def resources_of(self, capture: Capture) -> QuerySet[Resource]:
        """Return a capture's resources, closed or not."""
        return capture.resources.filter(pk__lte=self._last)

    def renderings(self) -> Iterator[QuerySet[ImportedRendering]]:
        """Yield in batches the texts and screenshots that other tools made of its captures' pages."""
        rows = ImportedRendering.objects.filter(file__awaits_erasure=False)  # it may show what was erased
        return (rows.filter(page__capture__in=batch) for batch in batches(self.capture_ids))

    def holds(self, pk: int, capture_id: int) -> bool:
        """Return whether a resource's record goes into a package."""
        if capture_id in self.capture_ids:
            return pk <= self._last and pk not in self.closed
        return pk in self.needed_originals

    def is_revisit(self, row: ExportRow) -> bool:
        """Return whether it stays a revisit. One whose original is closed is given its payload, as a response."""
        return row.is_orphan or (row.original_id is not None and row.original_id not in self.closed)
