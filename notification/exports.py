from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Count, Max, Min
from django.utils import timezone

from acquisition.models import Capture, CrawlRequest
from collection.models import Collection
from core.db.walks import in_batches
from core.web.spreadsheets import csv_text
from crawler.urls import domain_of, host_of
from notification.models import Attempt, Notice
from notification.outgoing.letters import ABOUT_ROBOTS
from notification.responses import outcomes

_PARTS = ("date", "address", "letter", "result")


def notifications_csv(collection: Collection) -> Iterator[str]:
    return csv_text(_rows(collection))


def _rows(collection: Collection) -> Iterator[list[object]]:
    """Yield a row for each site. Its rounds are the messages, letters and calls to its owner, in their order."""
    unsent = (Notice.State.DRAFT, Notice.State.QUEUED, Notice.State.CANCELLED)
    attempts = Attempt.objects.filter(notice__collection=collection).exclude(notice__kind__in=ABOUT_ROBOTS)
    attempts = attempts.exclude(notice__state__in=unsent)
    counts = attempts.order_by().values("site").annotate(count=Count("pk"))
    most = max(Attempt.MAX_TRIES, counts.aggregate(most=Max("count", default=0))["most"])
    yield [
        *("URL", "Domain", "Notified", "Notified on"),
        *(f"Round {number} {part}" for number in range(1, most + 1) for part in _PARTS),
        *("Outcome", "Answered on", "Producer type", "Identifier", "Buckets", "First crawl"),
    ]
    facts = ("permission__noticed_on", "outcome", "permission__answered_on", "producer__type__name")
    sites = outcomes.with_outcomes(collection).annotate(is_reached=outcomes.reached()).order_by("pk")
    for batch in in_batches(sites.values_list("pk", "url", "is_reached", *facts)):
        ids = [row[0] for row in batch]
        rounds: dict[int, list[object]] = defaultdict(list)
        for each in attempts.filter(site__in=ids).select_related("notice").defer("notice__text"):
            notice = each.notice
            day = _day(notice.sent_at or notice.claimed_at)
            rounds[each.site_id] += [day, notice.address, notice.kind, notice.state]
        buckets = defaultdict(list)
        requests = CrawlRequest.objects.filter(site__in=ids).values_list("site", "bucket__name", "bucket")
        for site, name, _bucket in requests.order_by("bucket").distinct():
            buckets[site].append(name)
        captures = Capture.objects.filter(site__in=ids, state=Capture.State.FINISHED, is_test=False)
        first = dict(captures.values_list("site").annotate(Min("captured_at")))
        for pk, url, is_reached, noticed_on, outcome, answered_on, kind in batch:
            yield [
                *(url, domain_of(host_of(url)), "yes" if is_reached else "no", noticed_on if is_reached else ""),
                *rounds[pk],
                *[""] * (most * len(_PARTS) - len(rounds[pk])),
                *(outcome, answered_on, kind, pk, "; ".join(buckets[pk]), _day(first.get(pk))),
            ]


def _day(moment: datetime | None) -> str:
    return timezone.localdate(moment).isoformat() if moment else ""
