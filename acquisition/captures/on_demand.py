"""Asking for captures by hand."""

from collections import Counter, defaultdict

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from acquisition.models import Capture, Crawl
from acquisition.schedule.capture_orders import Order, Orders
from acquisition.schedule.crawls import begin_crawl, record
from acquisition.schedule.holds import Holds, coming_start
from acquisition.schedule.requests import approved_ids, lock_sites, open_requests
from collection.models import Bucket, Site
from collection.timeline import Actor, note
from core.batches import batches
from core.web.pieces import moment


@transaction.atomic
def capture_now(
    sites: QuerySet[Site], actor: Actor, *, delay: float | None = None, crawls: dict[int, Crawl] | None = None
) -> list[int]:
    """Request captures of the sites and return their ids. `why_not_captured` explains the sites that get none.

    A site keeps a capture that is under way with the same profile, unless that is paused or a test; if it has not
    begun, it takes on `delay`. A site that is waiting in "once" has this as its one capture, in a crawl that is
    noted in `crawls` by its bucket's id, so that several calls can share it.
    """
    placer = Orders(actor, delay=delay, by_hand=True)
    ids = []
    crawls = {} if crawls is None else crawls
    for batch in batches(approved_ids(sites)):
        lock_sites(batch)  # a double click must not capture twice
        orders = [Order(pk) for pk in batch]
        placer.place(orders)
        ids += [order.capture.pk for order in orders if order.capture]
        note([order.site_id for order in orders if order.is_new], actor, "capture-requested", _("Capture requested"))
        _serve_once({order.site_id: order for order in orders if order.capture}, crawls, actor)
    return ids


def capture_one(site: Site, actor: Actor) -> int:
    """Request a capture of one site and return its id, or raise ValidationError with the reason."""
    alone = Site.objects.filter(pk=site.pk)
    if ids := capture_now(alone, actor):
        return ids[0]
    raise ValidationError({"site": why_not_captured(alone)})


def why_not_captured(sites: QuerySet[Site]) -> str:
    """Return the commonest reasons why `capture_now` leaves out some of these sites, or "" if it leaves none."""
    reasons = Counter({reason: len(ids) for reason, ids in held_back(sites).items()})
    return " ".join(reason for reason, _count in reasons.most_common(3))


def held_back(sites: QuerySet[Site]) -> dict[str, list[int]]:
    """Return the ids of the sites that `capture_now` leaves out, by the reason."""
    holds = Holds(by_hand=True)
    by_reason = defaultdict(list)
    for batch in batches(list(sites.values_list("pk", flat=True))):
        for site_id, hold in holds.among(batch).items():
            by_reason[str(hold)].append(site_id)
    return by_reason


def name_of(capture: Capture) -> str:
    """Return the words by which people tell a capture from its site's others."""
    return _("%(date)s (no. %(id)d)") % {"date": moment(capture.at), "id": capture.pk}


def _serve_once(orders: dict[int, Order], crawls: dict[int, Crawl], actor: Actor) -> None:
    waiting = open_requests().filter(site__in=list(orders), bucket__rule="")
    requests = [request for request in waiting.order_by("site") if not request.profile]
    for bucket_id in {request.bucket_id for request in requests}:
        if bucket_id not in crawls:
            bucket = Bucket.objects.select_related("collection").get(pk=bucket_id)
            if coming_start(bucket.collection):  # its one capture belongs in the period that the collection covers
                continue
            crawls[bucket_id] = begin_crawl(bucket, started_by=actor, is_listed=True)
        in_bucket = [request for request in requests if request.bucket_id == bucket_id]
        record(crawls[bucket_id], in_bucket, [orders[request.site_id] for request in in_bucket])
