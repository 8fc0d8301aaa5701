"""What each collection held on each day.

Sites are retyped and merged, owners change their minds and files are erased, and none of that can be worked back
from the rows as they are. So a job writes down each day's holdings, and a past day's are never counted again.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Count, Exists, Max, OuterRef, Q, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy.decision import Condition, condition
from acquisition.models import Capture, WarcFile
from catalog.models import Record
from collection.models import Collection, Site
from collection.sites.listings import listings
from core.db.id_lists import among, ids_of
from core.web.pieces import moment
from crawler.urls import host_of, without_www
from dashboard.models import Tally
from dashboard.reports.periods import DAY, Period, day_of, today
from notification.responses import outcomes

LARGE = 5000  # sites, from which a collection takes too long to count for every run or page
MANY_FILES = 5000  # from which they are all added up only once a day
MAX_COUNTED_LIVE = 5  # collections in one report
LARGE_EVERY = timedelta(hours=1)
GRACE = timedelta(minutes=15)  # three runs: a count this soon after midnight closes the day before


@dataclass
class OfType:
    """The collected sites of one producer type. The names of these fields are stored, and are the API's."""

    name: str  # empty for sites that have no type
    sites: int = 0
    domains: int = 0
    urls: int = 0
    captured: int = 0
    published: int = 0
    outcomes: dict[str, int] = field(default_factory=lambda: dict.fromkeys(outcomes.Outcome.values, 0))


@dataclass
class Holdings:
    producer_types: list[OfType] = field(default_factory=list)
    domains: int = 0  # one that serves two types counts once
    inactive: int = 0
    listed: int = 0  # from other collections, which count them in every other figure
    open: int = 0
    drafts: int = 0
    stored_files: int = 0
    stored_bytes: int = 0

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Holdings":
        lines: Any = [OfType(**each) for each in stored["producer_types"]]
        return cls(**stored | {"producer_types": lines})

    @property
    def total(self) -> OfType:
        total = _sum_of("", self.producer_types)
        total.domains = self.domains
        return total


def together(parts: list[Holdings]) -> Holdings:
    """Add up several collections' holdings. Their producer types are matched by name."""
    named = defaultdict(list)
    for part in parts:
        for line in part.producer_types:
            named[line.name].append(line)
    lines = [_sum_of(name, named[name]) for name in sorted(named, key=lambda name: not name)]
    return Holdings(lines, **_added(Holdings, parts))


def count_holdings(collection: Collection, stored: tuple[int, int] | None = None) -> Holdings:
    """Count what a collection holds. `stored` is the number and size of its files, if they are known."""
    sites = outcomes.collected(collection)
    lines = {
        (tally.producer_type.pk if tally.producer_type else None): OfType(
            tally.producer_type.name if tally.producer_type else "", tally.total, outcomes=tally.counts
        )
        for tally in outcomes.tallies(collection)
    }
    captured = Exists(Capture.objects.filter(site=OuterRef("pk"), state=Capture.State.FINISHED, is_test=False))
    stages = sites.values_list("producer__type").annotate(Count("published_at"), n=Count("pk", filter=Q(captured)))
    for kind, published, count in stages:
        if line := lines.get(kind):  # a site may have been approved since the first query
            line.published, line.captured = published, count
    hosts: dict[int | None, Counter[str]] = defaultdict(Counter)
    seeds = collection.seeds.filter(site__state__in=Site.COLLECTED, site__listing_of=None).order_by()
    for kind, url in seeds.values_list("site__producer__type", "url"):
        hosts[kind][without_www(host_of(url))] += 1
    for kind, line in lines.items():
        line.domains, line.urls = len(hosts[kind]), hosts[kind].total()
    stored_files, stored_bytes = stored or WarcFile.objects.totals_of(collection)
    return Holdings(
        list(lines.values()),
        domains=len(set().union(*hosts.values())),
        inactive=sites.filter(state=Site.State.INACTIVE).count(),
        listed=listings().filter(collection=collection).aggregate(n=Count("listing_of", distinct=True))["n"],
        open=sites.alias(condition=condition()).filter(condition=Condition.OPEN).count(),
        drafts=sites.filter(record__state=Record.State.DRAFT).count(),
        stored_files=stored_files,
        stored_bytes=stored_bytes,
    )


def _sum_of(name: str, lines: list[OfType]) -> OfType:
    total = OfType(name, **_added(OfType, lines))
    for line in lines:
        for outcome, count in line.outcomes.items():
            total.outcomes[outcome] += count
    return total


def _added(kind: Any, parts: Iterable[Any]) -> dict[str, Any]:
    return {each.name: sum(getattr(part, each.name) for part in parts) for each in fields(kind) if each.type is int}


class Held(NamedTuple):
    collection: Collection
    at_start: Holdings
    at_end: Holdings
    remark: str  # if either is not quite of its day


def take_tallies() -> None:
    now = timezone.now()
    for collection in Collection.objects.all():
        latest = _latest(collection)
        is_closing = day_of(now - GRACE) < day_of(now) and latest and day_of(latest.counted_at) < day_of(now)
        if is_closing or not latest or not _is_large(latest) or now - latest.counted_at >= LARGE_EVERY:
            take_tally(collection, day_of(now) - DAY if is_closing else day_of(now))


def take_tally(collection: Collection, day: date) -> Tally:
    """Count and store the holdings. A day on which nothing changed gets no row."""
    latest = _latest(collection)
    tally = _counted(collection, day, latest)
    if latest and latest.holdings == tally.holdings:
        Tally.objects.filter(pk=latest.pk).update(counted_at=tally.counted_at, last_file=tally.last_file)
    else:
        changing = ["counted_at", "stored_bytes", "holdings", "last_file"]
        Tally.objects.bulk_create(
            [tally], update_conflicts=True, unique_fields=["collection", "day"], update_fields=changing
        )
    return tally


def held_in(collections: list[Collection], period: Period) -> list[Held]:
    own = Tally.objects.filter(collection=OuterRef("pk")).order_by("-day").values("pk")
    choices = (own.filter(day__lt=period.since), own.filter(day__lte=period.until), own.order_by("day"))
    chosen = Collection.objects.filter(pk__in=[each.pk for each in collections])
    ids = {pk: rest for pk, *rest in chosen.values_list("pk", *(Subquery(each[:1]) for each in choices))}
    tallies = Tally.objects.in_bulk({pk for some in ids.values() for pk in some if pk})
    is_live = len(collections) <= MAX_COUNTED_LIVE
    return [_held(each, period, is_live, *map(tallies.get, ids[each.pk])) for each in collections]


def stored_bytes_after(parts: list[Period], held: list[Held]) -> list[int]:
    """Return the bytes stored at the end of each of a period's parts."""
    sizes = {each.collection.pk: each.at_start.stored_bytes for each in held}
    tallies = Tally.objects.filter(collection__in=sizes, day__range=(parts[0].since, parts[-1].until))
    rows, totals = list(tallies.order_by("-day").values_list("day", "collection", "stored_bytes")), []
    for part in parts[:-1]:
        while rows and rows[-1][0] <= part.until:
            _day, collection, sizes[collection] = rows.pop()
        totals.append(sum(sizes.values()))
    return [*totals, sum(each.at_end.stored_bytes for each in held)]


def _held(
    collection: Collection, period: Period, is_live: bool, start: Tally | None, end: Tally | None, first: Tally | None
) -> Held:
    if collection.created_at >= period.end:
        return Held(collection, Holdings(), Holdings(), "")
    remark = ""
    if period.until >= today():
        end, is_old = _present(collection, end, is_live)
        remark = _("What it holds was last counted on %s.") % moment(end.counted_at) if is_old else ""
    elif end and end.counted_at < period.end - LARGE_EVERY - GRACE:
        remark = _("The workers were not running when the period ended, so what it held is as counted on %s.")
        remark %= moment(end.counted_at)
    if not end or (not start and collection.created_at < period.start):
        start = first or end or _present(collection, None, is_live)[0]
        text = _("It was first counted on %s. That count stands in for earlier days.")
        end, remark = end or start, f"{text % Period(start.day, start.day)} {remark}".strip()
    at_start = Holdings.from_json(start.holdings) if start else Holdings()
    return Held(collection, at_start, Holdings.from_json(end.holdings), remark)


def _present(collection: Collection, latest: Tally | None, is_live: bool) -> tuple[Tally, bool]:
    """Return today's tally, and whether it was counted earlier."""
    if latest and (_is_large(latest) or not is_live):
        if timezone.now() - latest.counted_at < LARGE_EVERY + GRACE:
            return latest, _is_large(latest)
        return take_tally(collection, today()), False
    return _counted(collection, today(), latest) if latest else take_tally(collection, today()), False


def _counted(collection: Collection, day: date, latest: Tally | None) -> Tally:
    now = timezone.now()
    last_file = WarcFile.objects.aggregate(last=Max("pk", default=0))["last"]
    holdings = count_holdings(collection, _stored(collection, last_file, latest))
    tally = Tally(collection=collection, day=day, counted_at=now, last_file=last_file)
    tally.stored_bytes = holdings.stored_bytes
    tally.holdings = asdict(holdings)
    return tally


def _stored(collection: Collection, last_file: int, latest: Tally | None) -> tuple[int, int]:
    """Return the number and size of the files. Of many, only the new are added, until the count that closes the day."""
    files = WarcFile.objects.filter(pk__lte=last_file)
    if latest and latest.last_file and day_of(latest.counted_at) == today():
        before = Holdings.from_json(latest.holdings)
        if before.stored_files >= MANY_FILES:
            new = ids_of(files.filter(pk__gt=latest.last_file))
            count, size = WarcFile.objects.filter(pk__in=among(new)).totals_of(collection)
            return before.stored_files + count, before.stored_bytes + size
    return files.totals_of(collection)


def _latest(collection: Collection) -> Tally | None:
    return Tally.objects.filter(collection=collection).order_by("day").last()


def _is_large(tally: Tally) -> bool:
    return Holdings.from_json(tally.holdings).total.sites >= LARGE
