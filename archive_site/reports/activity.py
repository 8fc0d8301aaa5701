"""What was done within a period, from the dates on the rows themselves."""

from collections import Counter
from typing import Any, NamedTuple

from django.db.models import Case, Count, F, Max, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce, Greatest

from access.models import Use
from acquisition.models import Capture, Crawl, CrawlEntry, Deletion, WarcImport
from archive_site.reports.periods import Period
from collection.models import Bucket, Event, Nomination, Site
from notification.models import Incoming, Notice
from qa.rates import Rates, rates_at_end

MOST_SITES = 10  # in a list of the most used, or of those that failed most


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
    """Of the collections with these ids."""

    def __init__(self, collections: list[int], period: Period) -> None:
        self._collections, self._period = collections, period

    def nominations(self) -> dict[str, int]:
        decided, state = self._within("decided_at"), Nomination.State
        return Nomination.objects.filter(site__collection__in=self._collections).aggregate(
            made=Count("pk", self._within("created_at")),
            approved=Count("pk", decided & Q(state=state.APPROVED)),
            rejected=Count("pk", decided & Q(state=state.REJECTED)),
        )

    def captures(self, parts: list[Period]) -> list[Counter[str]]:
        """For each part: how many ended in each state, and the "urls" that they fetched."""
        part = Case(*(When(ended_at__lt=each.end, then=place) for place, each in enumerate(parts)))
        former = Subquery(Deletion.objects.filter(capture=OuterRef("pk")).values("former_state"))
        outcome = Case(When(state=Capture.State.DELETED, then=former), default=F("state"))
        counts: list[Counter[str]] = [Counter() for _part in parts]
        for place, state, count, urls in (
            self._ended().values_list(part, outcome).annotate(Count("pk"), Sum("url_count"))
        ):
            counts[place].update({state: count, "urls": urls})
        return counts

    def imported_files(self) -> int:
        files = WarcImport.objects.filter(self._within("uploaded_at"), collection__in=self._collections)
        return files.filter(state=WarcImport.State.FINISHED).count()

    def buckets(self) -> list[BucketLine]:
        crawls = Crawl.objects.filter(self._within("started_at"), bucket__collection__in=self._collections, hold="")
        runs = dict(crawls.values_list("bucket").annotate(Count("pk")))
        entries = CrawlEntry.objects.filter(crawl__in=crawls).values_list("crawl__bucket", "state")
        counts = Counter({(bucket, state): count for bucket, state, count in entries.annotate(Count("pk"))})
        states = (CrawlEntry.State.CAPTURED, CrawlEntry.State.FAILED, CrawlEntry.State.SKIPPED)
        return [
            BucketLine(bucket, runs[bucket.pk], *(counts[bucket.pk, state] for state in states))
            for bucket in Bucket.objects.filter(pk__in=runs).select_related("collection").order_by("collection", "pk")
        ]

    def failing_sites(self) -> list[FailingSite]:
        failed = self._ended().filter(pk__in=Capture.objects.filter(state=Capture.State.FAILED).values("pk"))
        worst = list(
            failed.values_list("site").annotate(n=Count("pk"), last=Max("pk")).order_by("-n", "-last")[:MOST_SITES]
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
        kinds = ("published", "withdrawn")
        events = Event.objects.filter(self._within("at"), kind__in=kinds, site__collection__in=self._collections)
        return dict.fromkeys(kinds, 0) | dict(events.order_by().values_list("kind").annotate(Count("pk")))

    def use(self, parts: list[Period]) -> list[Counter[str]]:
        """For each part, by kind."""
        daily = self._use().filter(site=None, collection__in=self._collections).values_list("day", "kind")
        counts: list[Counter[str]] = [Counter() for _part in parts]
        for day, kind, count in daily.annotate(Sum("count")):
            counts[next(place for place, part in enumerate(parts) if day <= part.until)][kind] += count
        return counts

    def archive_searches(self) -> int:
        searches = self._use().filter(site=None, collection=None, kind=Use.Kind.SEARCH)
        return searches.aggregate(n=Sum("count", default=0))["n"]

    def most_used(self) -> list[UsedSite]:
        """A merged site's use goes to the one that was kept."""
        rows = self._use().filter(collection__in=self._collections, site__isnull=False)
        sums: dict[str, Any] = {kind: Sum("count", filter=Q(kind=kind), default=0) for kind in UsedSite._fields[1:]}
        ranked = rows.values(kept=Coalesce("site__merged_into", "site")).annotate(n=Sum("count"), **sums)
        best = list(ranked.order_by("-n", "kept")[:MOST_SITES])
        sites = Site.objects.select_related("producer").in_bulk([row["kept"] for row in best])
        return [UsedSite(sites[row["kept"]], *(row[kind] for kind in sums)) for row in best]

    def _use(self) -> QuerySet[Use]:
        return Use.objects.filter(day__range=(self._period.since, self._period.until))

    def _ended(self) -> QuerySet[Capture]:
        """An imported capture counts on the day when it came, and so leaves earlier reports as they were."""
        ended = Capture.objects.filter(site__collection__in=self._collections, is_test=False, finished_at__isnull=False)
        ended = ended.exclude(state__in=Capture.UNDER_WAY).alias(ended_at=Greatest("finished_at", "requested_at"))
        return ended.filter(self._within("ended_at"))

    def _within(self, name: str) -> Q:
        return Q(**{f"{name}__gte": self._period.start, f"{name}__lt": self._period.end})
