"""Keeping crawl requests in step with what happens to sites."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import CrawlRequest, EventWindow
from acquisition.schedule.requests import Standing, mark_stopped, open_requests, start_like, stop_requests
from acquisition.schedule.windows import start_window_requests
from collection.buckets import ONCE
from collection.models import Bucket, Site
from collection.profiles.crawl_settings import bucket_id_of
from collection.sites.counterparts import same_bucket
from collection.timeline import Actor, note
from core.batches import batches

Origin = CrawlRequest.Origin


def follow_approval(site_ids: list[int], actor: Actor) -> None:
    """Put approved sites into "once", their nominated frequency, and any open event window that lists them."""
    for once, frequency, ids in _by_frequency(site_ids):
        started = start_like(CrawlRequest(bucket=once, origin=Origin.APPROVAL, started_by=actor), ids)
        text = _("Put into the bucket “%s”") % once
        if frequency:
            start_like(CrawlRequest(bucket=frequency, origin=Origin.FREQUENCY, started_by=actor), ids)
            text = _("Put into the buckets “%(once)s” and “%(other)s”") % {"once": once, "other": frequency}
        note(started, actor, "request-started", text)
    _join_open_windows(site_ids, actor)


def follow_frequency(site_ids: list[int], actor: Actor) -> None:
    """Move the request that came from each site's frequency. Requests that staff added are left alone."""
    for _once, frequency, ids in _by_frequency(site_ids):
        for batch in batches(ids):
            earlier = open_requests().filter(site__in=batch, origin=Origin.FREQUENCY)
            stop_requests(earlier.exclude(bucket=frequency), actor, _("The site's frequency was changed"))
        if frequency:
            _start(CrawlRequest(bucket=frequency, origin=Origin.FREQUENCY, started_by=actor), ids)


def follow_deactivation(site_ids: list[int], actor: Actor) -> None:
    for batch in batches(site_ids):
        requests = dict(open_requests().filter(site__in=batch).values_list("pk", "site"))
        mark_stopped(requests, actor, _("The site was deactivated"), Standing.LEAVING)
        note(set(requests.values()), actor, "request-stopped", _("Taken out of its buckets while it is inactive"))


def follow_reactivation(site_ids: list[int], actor: Actor) -> None:
    """Put reactivated sites back into the buckets that they were in, with the same profiles."""
    for batch in batches(site_ids):
        never_active = Site.objects.filter(pk__in=batch, crawl_requests=None)  # as after an import
        follow_approval(list(never_active.values_list("pk", flat=True)), actor)
        suspended = CrawlRequest.objects.filter(site__in=batch, standing__in=(Standing.LEAVING, Standing.SUSPENDED))
        alike: dict[tuple[int, str, str], list[CrawlRequest]] = defaultdict(list)
        for request in suspended.filter(window=None).exclude(origin=Origin.FREQUENCY).select_related("bucket"):
            alike[request.bucket_id, request.origin, repr(request.profile)].append(request)
        suspended.update(standing=Standing.DONE)
        for requests in alike.values():
            _start(_copy(requests[0], actor), [request.site_id for request in requests])
    follow_frequency(site_ids, actor)
    _join_open_windows(site_ids, actor)


def follow_merge(merged: Site, kept: Site, actor: Actor) -> None:
    """Give the kept site the other's history, and add it to the other's buckets and windows."""
    requests = list(open_requests().filter(site=merged).select_related("bucket"))
    mark_stopped([request.pk for request in requests], actor, _("The site was merged with another"))
    merged.crawl_requests.update(site=kept, standing=Standing.DONE)
    kept.event_windows.add(*merged.event_windows.all())
    merged.event_windows.clear()
    if kept.state == Site.State.APPROVED:
        for request in requests:
            if not request.window_id:
                copy = _copy(request, actor)
                copy.origin = Origin.STAFF  # so that it outlasts a change to the kept site's own frequency
                _start(copy, [kept.pk])
        _join_open_windows([kept.pk], actor)


def swap_requests(one: Site, other: Site) -> None:
    """Exchange two rows' requests and event windows, which stay with their collections' buckets."""
    ones = list(one.crawl_requests.values_list("pk", flat=True))
    other.crawl_requests.update(site=one)
    for batch in batches(ones):
        CrawlRequest.objects.filter(pk__in=batch).update(site=other)
    windows = list(one.event_windows.all())
    one.event_windows.set(list(other.event_windows.all()))
    other.event_windows.set(windows)


def follow_move(site: Site, left: Site, keep_listed: bool, actor: Actor) -> None:
    """Give a moved site its frequency and, unless its old collection goes on capturing it, that one's buckets too."""
    follow_frequency([site.pk], actor)
    if site.state == Site.State.APPROVED and not keep_listed:
        for request in open_requests().filter(site=left, window=None).select_related("bucket"):
            bucket = same_bucket(request.bucket, site.collection)
            _start(CrawlRequest(bucket=bucket, profile=request.profile, started_by=actor), [site.pk])


def _copy(request: CrawlRequest, actor: Actor) -> CrawlRequest:
    return CrawlRequest(bucket=request.bucket, profile=request.profile, origin=request.origin, started_by=actor)


def _start(pattern: CrawlRequest, site_ids: list[int]) -> None:
    text = _("Put into the bucket “%s”") % pattern.bucket
    note(start_like(pattern, site_ids), pattern.started_by, "request-started", text)


def _by_frequency(site_ids: Iterable[int]) -> Iterator[tuple[Bucket, Bucket | None, list[int]]]:
    """Yield the approved sites in groups that share a "once" bucket and a bucket for repeated captures."""
    groups = defaultdict(list)
    for batch in batches(site_ids):
        sites = Site.objects.filter(pk__in=batch, state=Site.State.APPROVED)
        for pk, *deciding in sites.values_list("pk", "collection", "producer__type", "bucket"):
            groups[tuple(deciding)].append(pk)
    for ids in groups.values():
        site = Site.objects.select_related("collection", "producer__type").get(pk=ids[0])
        buckets = site.collection.buckets
        yield buckets.get(slug=ONCE), buckets.exclude(slug=ONCE).filter(pk=bucket_id_of(site) or 0).first(), ids


def _join_open_windows(site_ids: list[int], actor: Actor) -> None:
    for window in EventWindow.objects.filter(state=EventWindow.State.OPEN, ends_at__gt=timezone.now()):
        chosen = set(window.sites.values_list("pk", flat=True))
        start_window_requests(window, sorted(chosen.intersection(site_ids)), actor, timezone.now())
