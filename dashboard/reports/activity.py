"""What was done within a period, from the dates on the rows themselves."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import BigIntegerField, Case, Count, F, Max, Q, QuerySet, Sum, When
from django.db.models.functions import Cast, Greatest

from access.models import Use
from acquisition.models import Capture, Crawl, CrawlEntry, WarcImport
from collection.models import Bucket, Collection, Event, Nomination, Site
from core.batches import batches
from dashboard.reports.periods import Period
from notification.models import Incoming, Notice
from qa.review.rates import Rates, rates_at_end

MAX_SITES = 10  # in a list of the most used, or of those that failed most


class BucketLine(NamedTuple):
    bucket: Bucket
    crawls: int
    captured: int
    failed: int
    skipped: int


class FailingSite(NamedTuple):
    site: Site
    failures: int
    message: str  # of the last


class UsedSite(NamedTuple):
    site: Site
    record_views: int
    replayed_pages: int
    downloads: int


class Activity:
    """Counts what was done in the collections with these ids."""

    def __init__(self, collections: list[int], period: Period) -> None:
        self._collections, self._period = collections, period
        own = Site.objects.filter(collection__in=collections).values("pk")
        others = Site.objects.filter(collection__in=Collection.objects.exclude(pk__in=collections)).values("pk")
        self._sites = ~Q(of_site__in=others) if own.count() > others.count() else Q(of_site__in=own)  # the shorter list

    def nominations(self) -> dict[str, int]:
        decided, state = self._within("decided_at"), Nomination.State
        return self._theirs(Nomination).aggregate(
            made=Count("pk", self._within("created_at")),
            approved=Count("pk", decided & Q(state=state.APPROVED)),
            rejected=Count("pk", decided & Q(state=state.REJECTED)),
        )

    def captures(self, parts: list[Period]) -> list[Counter[str]]:
        """Count the captures that ended in each part, by state. The sum of "urls" is what they all fetched."""
        # Nearly all are of this one kind, and are counted straight from an index, with nothing to sort.
        usual = Q(state=Capture.State.FINISHED, finished_at__gte=F("requested_at"))
        by_then = {str(index): Count("site", Q(finished_at__lt=part.end)) for index, part in enumerate(parts)}
        captures = self._theirs(Capture).filter(usual, self._within("finished_at"), is_test=False)
        *sums, urls = captures.aggregate(**by_then, urls=Sum("url_count", default=0)).values()
        counts = [Counter(finished=after - before) for before, after in pairwise([0, *sums])]
        counts[-1]["urls"] = urls
        index = Case(*(When(ended_at__lt=part.end, then=index) for index, part in enumerate(parts)))
        for others, state in (
            (Q(state=Capture.State.FINISHED, finished_at__lt=F("requested_at")), "state"),
            (Q(state__in=[Capture.State.FAILED, Capture.State.STOPPED]), "state"),
            (Q(state=Capture.State.DELETED), "deletion__former_state"),
        ):
            rows = self._ended().filter(others).values_list(index, state)
            for at, ending, count, urls in rows.annotate(Count("pk"), Sum("url_count")):
                counts[at].update({ending: count, "urls": urls})
        return counts

    def imported_files(self) -> int:
        files = WarcImport.objects.filter(self._within("uploaded_at"), collection__in=self._collections)
        return files.filter(state=WarcImport.State.FINISHED).count()

    def buckets(self) -> list[BucketLine]:
        crawls = Crawl.objects.filter(self._within("started_at"), bucket__collection__in=self._collections, hold="")
        bucket_of = dict(crawls.values_list("pk", "bucket"))
        runs, counts = Counter(bucket_of.values()), Counter[tuple[int | None, str]]()
        entries = CrawlEntry.objects.filter(crawl__in=crawls).values_list("crawl", "state")
        for crawl, state, count in entries.annotate(Count("pk")):
            counts[bucket_of.get(crawl), state] += count
        states = (CrawlEntry.State.CAPTURED, CrawlEntry.State.FAILED, CrawlEntry.State.SKIPPED)
        return [
            BucketLine(bucket, runs[bucket.pk], *(counts[bucket.pk, state] for state in states))
            for bucket in Bucket.objects.filter(pk__in=runs).select_related("collection").order_by("collection", "pk")
        ]

    def failing_sites(self) -> list[FailingSite]:
        failed = self._ended().filter(state=Capture.State.FAILED)
        worst = list(
            failed.values_list("site").annotate(n=Count("pk"), last=Max("pk")).order_by("-n", "-last")[:MAX_SITES]
        )
        lasts = Capture.objects.select_related("site__producer").in_bulk([last for _site, _count, last in worst])
        return [FailingSite(lasts[last].site, count, lasts[last].message) for _site, count, last in worst]

    def notices(self) -> dict[str, int]:
        requests = Incoming.objects.filter(kind=Incoming.Kind.TAKEDOWN, collection__in=self._collections)
        return Notice.objects.filter(collection__in=self._collections).aggregate(
            sent=Count("pk", self._within("sent_at")), undeliverable=Count("pk", self._within("failed_at"))
        ) | {"takedown_requests": requests.filter(self._within("received_at")).count()}

    def verification(self) -> Rates:
        return rates_at_end(self._collections, self._period.start, self._period.end)

    def records(self) -> dict[str, int]:
        events = self._theirs(Event).filter(self._within("at"))
        return {kind: events.filter(kind=kind).count() for kind in ("published", "withdrawn")}

    def use(self, parts: list[Period]) -> list[Counter[str]]:
        """Count the uses in each part, by kind."""
        daily = self._use().filter(site=None, collection__in=self._collections).values_list("day", "kind")
        counts: list[Counter[str]] = [Counter() for _part in parts]
        for day, kind, count in daily.annotate(Sum("count")):
            counts[next(index for index, part in enumerate(parts) if day <= part.until)][kind] += count
        return counts

    def archive_searches(self) -> int:
        searches = self._use().filter(site=None, collection=None, kind=Use.Kind.SEARCH)
        return searches.aggregate(n=Sum("count", default=0))["n"]

    def most_used(self) -> list[UsedSite]:
        """Return the most used sites. A merged site's use goes to the one that was kept."""
        rows = self._use().filter(collection__in=self._collections, site__isnull=False)
        merged = Site.objects.filter(collection__in=self._collections, state=Site.State.MERGED)
        ranked = rows.values("site").annotate(n=Sum("count")).order_by("-n", "site")[:MAX_SITES]
        heirs = dict(merged.values_list("pk", "merged_into"))
        sums: dict[int, Counter[str]] = defaultdict(Counter)
        for batch in batches({*(row["site"] for row in ranked), *heirs, *heirs.values()}):
            for site, kind, count in rows.filter(site__in=batch).values_list("site", "kind").annotate(Sum("count")):
                sums[heirs.get(site, site)][kind] += count
        best = sorted(sums, key=lambda site: (-sums[site].total(), site))[:MAX_SITES]
        sites = Site.objects.select_related("producer").in_bulk(best)
        return [UsedSite(sites[site], *(sums[site][kind] for kind in UsedSite._fields[1:])) for site in best]

    def _use(self) -> QuerySet[Use]:
        return Use.objects.filter(day__range=(self._period.since, self._period.until))

    def _ended(self) -> QuerySet[Capture]:
        """Return the period's captures. An import counts on the day it came, so earlier reports stay as they were."""
        ended = self._theirs(Capture).filter(is_test=False, finished_at__isnull=False)
        return ended.alias(ended_at=Greatest("finished_at", "requested_at")).filter(self._within("ended_at"))

    def _theirs(self, model: type[Capture | Event | Nomination]) -> QuerySet[Any]:
        """Return the collections' rows. The cast hides an index by which SQLite would take three times as long."""
        return model.objects.alias(of_site=Cast("site", BigIntegerField())).filter(self._sites)

    def _within(self, name: str) -> Q:
        return Q(**{f"{name}__gte": self._period.start, f"{name}__lt": self._period.end})
