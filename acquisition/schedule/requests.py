"""Putting sites into buckets, and taking them out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import CrawlRequest
from collection.audit.log import Kind, record_on_sites
from collection.models import Bucket, Site
from collection.profiles import Profile
from collection.sites.listings import homes_of
from collection.timeline import Actor, note
from core.batches import batches
from core.db.writers import insert_for_each

Standing = CrawlRequest.Standing


def open_requests() -> QuerySet[CrawlRequest]:
    return CrawlRequest.objects.filter(standing__in=(Standing.ACTIVE, Standing.HELD))


def lock_sites(site_ids: Sequence[int]) -> None:
    """Lock a batch of sites, so that nobody else requests or starts their captures until the transaction ends."""
    site_ids = [*site_ids, *homes_of(site_ids).values()]
    list(Site.objects.filter(pk__in=site_ids).select_for_update(no_key=True).order_by("pk").values_list("pk"))


def approved_ids(sites: QuerySet[Site]) -> list[int]:
    approved = Site.objects.filter(pk__in=sites.values("pk"), state=Site.State.APPROVED)
    return list(approved.order_by("pk").values_list("pk", flat=True))


@transaction.atomic
def start_requests(sites: QuerySet[Site], bucket: Bucket, actor: Actor, profile: Profile | None = None) -> int:
    """Put the approved sites into a bucket, and count the new requests. One with another profile is replaced."""
    if sites.exclude(collection=bucket.collection_id).exists():
        raise ValidationError({"bucket": _("This bucket belongs to another collection.")})
    started = []
    for batch in batches(approved_ids(sites)):
        lock_sites(batch)
        there = open_requests().filter(site__in=batch, bucket=bucket, window=None)
        changed = [pk for pk, current in there.values_list("pk", "profile") if current != profile]
        mark_stopped(changed, actor, _("The profile was changed"))
        started += start_like(CrawlRequest(bucket=bucket, profile=profile, started_by=actor), batch)
    text = _("Put into the bucket “%s”, with a profile of its own") if profile else _("Put into the bucket “%s”")
    record_on_sites(started, Kind.SETTING, "request-started", text % bucket, actor)
    note(started, actor, "request-started", text % bucket)
    return len(started)


def already_in(sites: QuerySet[Site], bucket: Bucket, profile: Profile | None, *, any_profile: bool) -> list[Site]:
    """Return the sites that are in a bucket with this profile, or with any, and so get no new request."""
    there = open_requests().filter(site__in=sites.values("pk"), bucket=bucket, window=None).order_by("site")
    return [each.site for each in there.select_related("site__producer") if any_profile or each.profile == profile]


def outside(sites: QuerySet[Site], bucket: Bucket) -> QuerySet[Site]:
    """Return the sites that are not in a bucket yet: naming no profile must not take away the others' own."""
    return sites.exclude(pk__in=open_requests().filter(bucket=bucket, window=None).values("site"))


@transaction.atomic
def change_request(request: CrawlRequest, bucket: Bucket, actor: Actor, profile: Profile | None) -> None:
    if bucket.pk != request.bucket_id:
        stop_requests(CrawlRequest.objects.filter(pk=request.pk), actor, _("Moved to “%s”") % bucket)
    start_requests(Site.objects.filter(pk=request.site_id), bucket, actor, profile)


@transaction.atomic
def stop_requests(requests: QuerySet[CrawlRequest], actor: Actor, reason: str = "") -> int:
    """Stop these requests and return how many. Captures that were already requested continue."""
    rows = list(open_requests().filter(pk__in=requests.values("pk")).values_list("pk", "site", "bucket__name"))
    mark_stopped([pk for pk, _site, _name in rows], actor, reason)
    by_bucket = defaultdict(list)
    for _pk, site_id, name in rows:
        by_bucket[name].append(site_id)
    for name, site_ids in by_bucket.items():
        text = _("Taken out of the bucket “%s”") % name
        record_on_sites(site_ids, Kind.SETTING, "request-stopped", text, actor)
        note(site_ids, actor, "request-stopped", f"{text}: {reason}" if reason else text)
    return len(rows)


def mark_stopped(
    ids: Iterable[int], actor: Actor, reason: str, standing: str = Standing.DONE, at: datetime | None = None
) -> None:
    """Stop the requests with these ids. The caller writes the timeline entry."""
    for batch in batches(ids):
        open_requests().filter(pk__in=batch).update(
            standing=standing, stopped_at=at or timezone.now(), stopped_by=actor, stop_reason=reason[:500]
        )


def start_like(pattern: CrawlRequest, site_ids: Iterable[int]) -> list[int]:
    """Store a copy of an unsaved request for each site that lacks one, and return those sites' ids.

    It leaves the timeline to the caller.
    """
    pattern.started_at = pattern.started_at or timezone.now()
    return insert_for_each(pattern, "site", site_ids)
