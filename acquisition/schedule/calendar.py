"""A month of a collection's crawls, past and to come, in its own time zone."""

from calendar import Calendar
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from django.db.models import Count, Exists, Func, OuterRef, QuerySet, Subquery
from django.utils import timezone

from acquisition.models import Crawl, CrawlEntry, EventWindow, Reason
from acquisition.schedule.holds import collection_hold, crawls_begin, midnight_in
from acquisition.schedule.requests import open_requests
from acquisition.schedule.windows import turns_of
from collection.buckets import turns_after
from collection.models import Bucket, Collection

MAX_LOOKAHEAD = timedelta(days=3660)


@dataclass
class Runs:
    """One bucket's crawls on one day."""

    bucket: Bucket
    first: datetime
    count: int = 0
    missed_sites: int = 0  # failed or skipped


@dataclass
class Day:
    date: date
    past: list[Runs] = field(default_factory=list)
    to_come: list[Runs] = field(default_factory=list)
    windows: list[EventWindow] = field(default_factory=list)


def count_per_crawl(entries: QuerySet[CrawlEntry]) -> Subquery:
    return Subquery(entries.filter(crawl=OuterRef("pk")).values(count=Func("pk", function="COUNT")))


def with_counts(crawls: QuerySet[Crawl]) -> QuerySet[Crawl]:
    """Annotate `pending`, `captured`, `failed` and `skipped` as subqueries, so only the crawls shown are counted."""
    counts = {state: count_per_crawl(CrawlEntry.objects.filter(state=state)) for state in CrawlEntry.State.values}
    return crawls.annotate(**counts)


def coming_turns(collection: Collection, start: datetime, end: datetime) -> Iterator[tuple[Bucket, Iterator[datetime]]]:
    """Yield each bucket with its scheduled times, from `start` until `end`, at which it will have sites."""
    if collection_hold(collection, by_hand=True):
        return
    start = max(max(start, crawls_begin(collection) or start) - timedelta(microseconds=1), timezone.now())
    if collection.ends_on and collection.ends_on <= end.date():
        end = min(end, midnight_in(collection, collection.ends_on + timedelta(days=1)))
    windows = collection.event_windows.filter(ends_at__gt=start, starts_at__lt=end).exclude(sites=None)
    in_windows: dict[int, set[datetime]] = defaultdict(set)
    for window in windows.select_related("bucket__collection"):
        in_windows[window.bucket_id].update(turn for turn in turns_of(window) if start < turn < end)
    has_sites = Exists(open_requests().filter(bucket=OuterRef("pk"), window=None))
    for bucket in collection.buckets.annotate(has_sites=has_sites):
        own = takewhile(lambda turn: turn < end, turns_after(bucket, start))
        yield bucket, own if bucket.has_sites else iter(sorted(in_windows[bucket.pk]))


def next_turns(collection: Collection) -> dict[int, datetime | None]:
    """Return the time of each bucket's next crawl, by the bucket's id."""
    now = timezone.now()
    return {bucket.pk: next(turns, None) for bucket, turns in coming_turns(collection, now, now + MAX_LOOKAHEAD)}


def month_of(collection: Collection, year: int, month: int) -> list[list[Day]]:
    """Return a month's days in whole weeks, each starting on Monday."""
    zone = ZoneInfo(collection.time_zone)
    weeks = [[Day(each) for each in week] for week in Calendar().monthdatescalendar(year, month)]
    days = {day.date: day for week in weeks for day in week}
    start, end = midnight_in(collection, min(days)), midnight_in(collection, max(days) + timedelta(days=1))
    crawls = Crawl.objects.filter(bucket__collection=collection, started_at__gte=start, started_at__lt=end)
    missed = CrawlEntry.objects.filter(crawl__in=crawls, state__in=(CrawlEntry.State.FAILED, CrawlEntry.State.SKIPPED))
    missed_in = Counter(dict(missed.exclude(reason=Reason.INACTIVE).values_list("crawl").annotate(Count("pk"))))
    for crawl in crawls.select_related("bucket").order_by("bucket", "started_at"):
        runs = _count(days[crawl.started_at.astimezone(zone).date()].past, crawl.bucket, crawl.started_at)
        runs.missed_sites += missed_in[crawl.pk]
    for bucket, turns in coming_turns(collection, start, end):
        for turn in turns:
            _count(days[turn.astimezone(zone).date()].to_come, bucket, turn)
    for window in collection.event_windows.filter(starts_at__lt=end, ends_at__gt=start).order_by("starts_at"):
        for day in days.values():
            has_opened = window.starts_at.astimezone(zone).date() <= day.date
            if has_opened and midnight_in(collection, day.date) < window.ends_at:
                day.windows.append(window)
    return weeks


def _count(of_day: list[Runs], bucket: Bucket, moment: datetime) -> Runs:
    if not of_day or of_day[-1].bucket != bucket:
        of_day.append(Runs(bucket, moment))
    of_day[-1].count += 1
    return of_day[-1]
