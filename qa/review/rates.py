"""How much has been verified, and how much work a rate means."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import Aggregate, Case, Count, Exists, OuterRef, Q, QuerySet, Sum, When
from django.utils import timezone

from acquisition.models import CrawlRequest, Deletion
from collection.buckets import period_of
from collection.models import Collection
from qa.models import Check, Review, Severity

RECENT = timedelta(days=28)
MINUTES_EACH = 5
DAY = timedelta(days=1)


class Rates(NamedTuple):
    """Counts of the captures that ended in a period. A capture is verified once a verdict covers it."""

    captures: int = 0
    captures_verified: int = 0
    captures_on_time: int = 0
    pages: int = 0
    pages_verified: int = 0
    pages_on_time: int = 0
    serious: int = 0  # captures with a serious finding that is not accepted

    @property
    def capture_percent(self) -> float | None:
        return _percent(self.captures_on_time, self.captures)

    @property
    def page_percent(self) -> float | None:
        return _percent(self.pages_on_time, self.pages)

    @property
    def serious_percent(self) -> float | None:
        return _percent(self.serious, self.captures)


class Workload(NamedTuple):
    """The reviews on an average day."""

    captures: float
    for_a_reason: float  # items that a serious finding or high priority brings, whatever the rate
    sampled: float
    is_forecast: bool  # from the schedule, since nothing was captured lately

    @property
    def items(self) -> float:
        return self.for_a_reason + self.sampled

    @property
    def minutes(self) -> float:
        return self.items * MINUTES_EACH


def _sums(verified: Q, on_time: Q) -> dict[str, Aggregate]:
    return {
        "captures": Count("pk"),
        "captures_verified": Count("pk", filter=verified),
        "captures_on_time": Count("pk", filter=on_time),
        "pages": Sum("page_count", default=0),
        "pages_verified": Sum("page_count", filter=verified, default=0),
        "pages_on_time": Sum("page_count", filter=on_time, default=0),
        "serious": Count("pk", filter=Q(severity=Severity.SERIOUS)),
    }


_ON_TIME = Q(on_time=True)
_SUMS = _sums(Q(verified_at__isnull=False), _ON_TIME)


def checks_in(collection: Collection, since: datetime | None = None, until: datetime | None = None) -> QuerySet[Check]:
    checks = Check.objects.done().filter(site__collection=collection)
    checks = checks.filter(arrived_at__gte=since) if since else checks
    return checks.filter(arrived_at__lt=until) if until else checks


def verification_rate(collection: Collection, since: datetime | None = None, until: datetime | None = None) -> Rates:
    return Rates(**checks_in(collection, since, until).aggregate(**_SUMS))


def rates_at_end(collections: list[int], since: datetime, until: datetime) -> Rates:
    """Return the rates as they stood when the period ended. Later verdicts and deletions change nothing."""
    checks = Check.objects.filter(site__collection__in=collections, arrived_at__gte=since, arrived_at__lt=until)
    deleted = Deletion.objects.filter(deleted_at__lt=until).values("capture")
    verified = Q(verified_at__lt=until)
    checks = checks.exclude(checked_at=None).exclude(capture__in=deleted)
    return Rates(**checks.aggregate(**_sums(verified, _ON_TIME & verified)))


def pages_opened(collection: Collection, since: datetime | None = None, until: datetime | None = None) -> int:
    """Count the pages that reviewers say they looked at."""
    reviews = Review.objects.filter(Exists(checks_in(collection, since, until).filter(pk=OuterRef("capture"))))
    return reviews.aggregate(n=Sum("pages_seen", default=0))["n"]


def trend(collection: Collection, since: datetime, until: datetime, days: int) -> list[tuple[date, Rates]]:
    """Return the first day and the rates of each span of `days` days that has captures."""
    checks = checks_in(collection, since, until)
    starts = _first_days(timezone.localdate(since), until, days)
    spans = checks.values_list(_span_among(starts)).annotate(**_SUMS).order_by()
    return sorted((starts[number], Rates(*sums)) for number, *sums in spans)


def _first_days(first: date, until: datetime, days: int) -> list[date]:
    """Return the first day of each span of `days` days, up to today at the latest."""
    last = timezone.localdate(min(until, timezone.now()))
    return [first + timedelta(offset) for offset in range(0, max((last - first).days, 0) + 1, days)]


def _span_among(starts: list[date]) -> Case:
    """Return the number of the span in which a check arrived. On SQLite, TruncDate would call Python for each row."""
    midnights = (timezone.make_aware(datetime.combine(day, time())) for day in starts)
    return Case(*reversed([When(arrived_at__gte=start, then=number) for number, start in enumerate(midnights)]))


def commonest_findings(collection: Collection, since: datetime, until: datetime) -> Counter[str]:
    counts: Counter[str] = Counter()
    for codes, count in checks_in(collection, since, until).values_list("codes").annotate(Count("pk")).order_by():
        counts.update(dict.fromkeys(filter(None, codes.split(";")), count))
    return counts


def workload(collection: Collection, rate: float) -> Workload:
    """Estimate the daily reviews. A site is one item on each day when any of its captures is queued."""
    now = timezone.now()
    chance = rate / 100
    recent = checks_in(collection, now - RECENT)
    if not (first := recent.order_by("arrived_at").values_list("arrived_at", flat=True).first()):
        return _forecast(collection, chance)
    starts = _first_days(timezone.localdate(first), now, 1)
    days = len(starts)
    reasons = Count("pk", filter=Q(severity=Severity.SERIOUS) | Q(site__high_priority=True))
    site_days = recent.values("site", day=_span_among(starts)).annotate(n=Count("pk"), reasons=reasons).order_by()
    kinds = Counter((n, bool(reasons)) for n, reasons in site_days.values_list("n", "reasons"))
    return Workload(
        sum(n * count for (n, _), count in kinds.items()) / days,
        sum(count for (_, has_reason), count in kinds.items() if has_reason) / days,
        sum(count * _any_drawn(n, chance) for (n, has_reason), count in kinds.items() if not has_reason) / days,
        is_forecast=False,
    )


def _forecast(collection: Collection, chance: float) -> Workload:
    requests = CrawlRequest.objects.filter(site__collection=collection, stopped_at=None).exclude(bucket__rule="")
    daily: defaultdict[tuple[int, bool], float] = defaultdict(float)
    for site_id, is_high, rule in requests.values_list("site", "site__high_priority", "bucket__rule"):
        daily[site_id, is_high] += DAY / period_of(rule)
    return Workload(
        sum(daily.values()),
        sum(min(n, 1) for (_, is_high), n in daily.items() if is_high),
        sum(_any_drawn(n, chance) for (_, is_high), n in daily.items() if not is_high),
        is_forecast=True,
    )


def _any_drawn(captures: float, chance: float) -> float:
    return 1 - (1 - chance) ** captures if captures > 1 else captures * chance


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
