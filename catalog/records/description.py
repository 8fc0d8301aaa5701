"""Everything that a Web Archive Record says, gathered once for its page and for each of its formats."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.db.models import Case, Max, Min, OuterRef, QuerySet, Subquery, When
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy.decision import PUBLIC, Viewer, datable_captures, enterable_captures, listed
from access.policy.listings import shown_in, shown_listings
from access.policy.statements import restricts, statements_of
from access.replay.links import calendar_link, calendar_url, replay_url
from acquisition.models import Capture
from catalog.models import ImportedRecord, Record
from catalog.models.records import UNMERGED
from catalog.records.publication import public_records, with_sites
from collection.models import Collection, Field, Site
from collection.schema.values import values_of
from core.batches import batches
from core.languages.formats import date_format

MAX_SHOWN = 8
BARS = 60
BAR_HEIGHT = 36


@dataclass
class Description:
    record: Record
    identifier: str  # its address; empty for a site that has no record yet
    collection_url: str
    values: dict[Field, list[str]]
    first_captured: datetime | None
    last_captured: datetime | None
    access_condition: str
    archived_url: str  # empty unless the viewer may replay a capture
    imports: list[ImportedRecord]
    collections: dict[Collection, str]  # its own, then those that list the site, each with its address
    is_public: bool  # otherwise its address answers only staff

    @property
    def is_restricted(self) -> bool:
        return restricts(self.access_condition)

    @property
    def active_url(self) -> str:
        """Return the live site's address, or "" once it has passed into other hands."""
        return "" if self.record.site.active_site_unlinked else self.record.site.url

    @property
    def days_captured(self) -> list[str]:
        """Return the first and last day of capture in ISO 8601, or an empty list."""
        return [timezone.localdate(at).isoformat() for at in (self.first_captured, self.last_captured) if at]

    @property
    def dates_captured(self) -> str:
        days = (date_format(timezone.localdate(at), "j F Y") for at in (self.first_captured, self.last_captured) if at)
        return " – ".join(dict.fromkeys(days))

    @property
    def origin(self) -> str:
        origin = _("Web site at %s") % self.record.site.url
        if self.first_captured:
            origin = _("%(origin)s, captured %(dates)s") % {"origin": origin, "dates": self.dates_captured}
        return origin

    @property
    def citation(self) -> str:
        record = self.record
        names = "; ".join(entry["name"] for entry in record.names)
        holder = f"{record.site.collection.title}, {settings.INSTITUTION}"
        parts = [names, f"“{record.title.removesuffix('.')}”", self.origin, holder]
        return " ".join([*(part.removesuffix(".") + "." for part in parts if part), self.identifier])


def description_of(record: Record, viewer: Viewer = PUBLIC) -> Description:
    return descriptions_of([record], viewer)[0]


def descriptions_of(records: Sequence[Record], viewer: Viewer = PUBLIC) -> list[Description]:
    """Describe up to a batch of records, which come from `with_sites`, in a few queries."""
    sites = [record.site for record in records]
    values = values_of(sites)
    statements = statements_of(sites, viewer)
    dates = spans_captured(list(values), viewer)
    newest = enterable_captures(viewer).filter(site=OuterRef("pk")).order_by("is_single_page", "-captured_at")
    columns = (Subquery(newest.values("opens_at")[:1]), Case(When(listed(), then=True), default=False))
    rows = list(Site.objects.filter(pk__in=values).values_list("pk", *columns))
    entry_urls = {pk: url for pk, url, _is_public in rows}
    public = {pk for pk, _url, is_public in rows if is_public}
    imports = defaultdict(list)
    for imported in ImportedRecord.objects.filter(record__in=[record.pk for record in records if record.pk]):
        imports[imported.record_id].append(imported)
    hosts = {site.pk: [site.collection] for site in sites}
    for listing in shown_listings().filter(listing_of__in=hosts).select_related("collection").order_by("pk"):
        hosts[listing.home_id].append(listing.collection)
    urls = {collection: url_of(collection) for collection in set().union(*hosts.values())}
    return [
        Description(
            record=record,
            identifier=settings.APP_URL + record.get_absolute_url() if record.pk else "",
            collection_url=urls[site.collection],
            values=values[site.pk],
            first_captured=dates.get(site.pk, [None])[0],
            last_captured=dates.get(site.pk, [None])[-1],
            access_condition=statements[site.pk],
            archived_url=calendar_url(entry_urls[site.pk]) if entry_urls[site.pk] else "",
            imports=imports[record.pk],
            collections={collection: urls[collection] for collection in hosts[site.pk]},
            is_public=site.pk in public,
        )
        for record, site in zip(records, sites, strict=True)
    ]


def url_of(collection: Collection) -> str:
    return settings.APP_URL + reverse("catalog:collection", args=[collection.slug])


def exported_records(collection: Collection, *, only_public: bool = False) -> QuerySet[Record]:
    """Return the collection's drafts and published records, and the public records of the sites that it lists."""
    if only_public:
        return public_records().filter(shown_in(collection, via="site__"), UNMERGED)
    members = shown_in(collection, Viewer(staff_of=frozenset([collection.pk])), via="site__")
    return Record.objects.filter(members, UNMERGED).exclude(state=Record.State.WITHDRAWN)


def count_not_public(collection: Collection) -> int:
    """Count the exported records that readers do not find in the collection."""
    return exported_records(collection).count() - exported_records(collection, only_public=True).count()


def spans_captured(site_ids: list[int], viewer: Viewer) -> dict[int, list[datetime | None]]:
    """Return, by site, the times of the first and the last capture that the viewer may know of."""
    dated = datable_captures(viewer).filter(site__in=site_ids).values_list("site")
    return {pk: span for pk, *span in dated.annotate(Min("captured_at"), Max("captured_at")).order_by()}


def each_description(records: QuerySet[Record]) -> Iterator[Description]:
    """Describe any number of records, as the public would see them."""
    for batch in batches(list(records.order_by("pk").values_list("pk", flat=True)), 400):
        yield from descriptions_of(list(with_sites(Record.objects.filter(pk__in=batch).order_by("pk"))))


class Bar(NamedTuple):
    x: int
    y: int
    height: int


@dataclass
class Timeline:
    count: int
    captures: list[Capture]  # spread over the whole time, from the first to the last
    links: list[str]
    bars: list[Bar]
    calendar: str

    @property
    def entries(self) -> list[tuple[Capture, str]]:
        return list(zip(self.captures, self.links, strict=True))


def timeline_of(site: Site, viewer: Viewer) -> Timeline | None:
    """Return the timeline of the captures that the viewer may replay, or None if there are none."""
    visible = enterable_captures(viewer).filter(site=site, captured_at__isnull=False)
    rows = list(visible.order_by("captured_at", "pk").values_list("pk", "captured_at", "opens_at"))
    if not rows:
        return None
    indexes = {round(step * (len(rows) - 1) / (MAX_SHOWN - 1)) for step in range(MAX_SHOWN)}
    captures = list(Capture.objects.filter(pk__in=[rows[index][0] for index in indexes]).order_by("captured_at", "pk"))
    first = rows[0][1]
    span = rows[-1][1] - first
    counts = Counter(round((at - first) / span * (BARS - 1)) for _pk, at, _url in rows) if span else Counter()
    most = max(counts.values(), default=1)
    heights = {index: max(round(BAR_HEIGHT * count / most), 4) for index, count in counts.items()}
    bars = [Bar(10 * index + 1, BAR_HEIGHT - height, height) for index, height in heights.items()]
    opens_at = {pk: url for pk, _at, url in rows}
    links = [replay_url(capture, viewer, opens_at[capture.pk]) for capture in captures]
    return Timeline(len(rows), captures, links, bars, calendar_link(captures[-1], viewer, rows[-1][2]))
