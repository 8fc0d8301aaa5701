"""How long an event window's crawls will take, and how much they will store, judged by earlier captures."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from statistics import fmean
from typing import NamedTuple

from django.conf import settings
from django.db.models import Max, QuerySet, Sum
from django.utils import timezone

from acquisition.models import Capture, EventWindow
from acquisition.schedule.windows import turns_of
from collection.buckets import period_of
from collection.models import Site
from collection.profiles import Profile
from core.batches import batches
from crawler.urls import host_of

URLS_IN = {"file": 1, "page": 30}  # assumed, where only a larger capture is known


class _Cost(NamedTuple):
    seconds: float
    fetched: float
    stored: float
    urls: float

    def times(self, share: float) -> "_Cost":
        return _Cost(*(part * share for part in self))


@dataclass(frozen=True)
class Forecast:
    crawls: int
    sites: int
    measured: int = 0  # sites that have been captured; the others are taken to be average
    crawl_duration: timedelta | None = None  # like the rest, None where no capture gives anything to go by
    ends_at: datetime | None = None
    too_slow: int = 0  # sites that take longer than the time between crawls, and so will miss some
    likely_bytes: int | None = None  # if as much repeats, and is stored once, as last time
    most_bytes: int | None = None  # if everything changes at every crawl


def forecast(window: EventWindow) -> Forecast:
    """Forecast the crawls still to come. What earlier ones stored is already off the budget and the disk."""
    now = timezone.now()
    turns = [turn for turn in turns_of(window) if turn >= now]
    urls = dict(window.sites.filter(state__in=(Site.State.APPROVED, Site.State.NOMINATED)).values_list("pk", "url"))
    known = dict(_costs(list(urls), window.profile))
    others = window.collection.sites.filter(captures__state=Capture.State.FINISHED).values_list("pk", flat=True)
    typical = known or dict(_costs(list(others.distinct()[:500]), window.profile))
    if not (urls and turns and typical):
        return Forecast(len(turns), len(urls))
    average = _Cost(*map(fmean, zip(*typical.values(), strict=True)))
    costs = {pk: known.get(pk, average) for pk in urls}
    seconds = _seconds_of_each(costs, urls)
    period = period_of(window.bucket.rule).total_seconds()
    captures = {pk: ceil(len(turns) / max(1, ceil(seconds[pk] / period))) for pk in urls}
    longest = max(*seconds.values(), sum(cost.seconds for cost in costs.values()) / settings.CAPTURES_AT_ONCE)
    duration = timedelta(seconds=ceil(longest))
    return Forecast(
        crawls=len(turns),
        sites=len(urls),
        measured=len(known),
        crawl_duration=duration,
        ends_at=turns[-1] + duration,
        too_slow=sum(each > period for each in seconds.values()),
        likely_bytes=round(sum(cost.stored * captures[pk] for pk, cost in costs.items())),
        most_bytes=round(sum(max(cost.fetched, cost.stored) * captures[pk] for pk, cost in costs.items())),
    )


def _seconds_of_each(costs: dict[int, _Cost], urls: dict[int, str]) -> dict[int, float]:
    """Return each site's duration. Sites on one host share it, at the fastest pace that any of them has shown."""
    by_host = defaultdict(list)
    for pk, url in urls.items():
        by_host[host_of(url)].append(pk)
    seconds: dict[int, float] = {}
    for ids in by_host.values():
        pace = min(costs[pk].seconds / costs[pk].urls for pk in ids)
        together = pace * sum(costs[pk].urls for pk in ids)
        seconds |= {pk: max(costs[pk].seconds, together) for pk in ids}
    return seconds


def _costs(site_ids: list[int], profile: Profile | None) -> Iterator[tuple[int, _Cost]]:
    """Yield the cost of each site's latest capture of this scope, or else of any. Prefer our own complete ones."""
    for batch in batches(site_ids):
        earlier = Capture.objects.filter(site__in=batch, state=Capture.State.FINISHED, is_test=False, url_count__gt=0)
        earlier = earlier.exclude(started_at=None).exclude(finished_at=None)
        whole = earlier.filter(crawl_settings__has_key="scope", halt="")
        if profile:
            max_urls = min(filter(None, (URLS_IN.get(profile.scope), profile.max_urls)), default=None)
            like = whole.filter(crawl_settings__scope=profile.scope)
        else:
            max_urls = None
            like = whole.exclude(crawl_entries__request__profile__isnull=False)
        alike = _latest(like)
        yield from alike.items()
        for pk, cost in (_latest(earlier) | _latest(whole)).items():
            if pk not in alike:
                yield pk, cost.times(min(1, max_urls / cost.urls) if max_urls else 1)


def _latest(captures: QuerySet[Capture]) -> dict[int, _Cost]:
    latest = Capture.objects.filter(pk__in=captures.values("site").annotate(last=Max("pk")).values("last"))
    rows = latest.values_list("site", "started_at", "finished_at", "byte_count", "url_count")
    return {
        site_id: _Cost((end - start).total_seconds(), fetched, stored or fetched, urls)  # an import owns no file
        for site_id, start, end, fetched, urls, stored in rows.annotate(stored=Sum("files__size", default=0))
    }
