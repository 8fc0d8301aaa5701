"""Running buckets. Any number of schedulers may do so at once, and any may die half-way."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.agents.limits import Limits
from acquisition.models import Capture, Crawl, CrawlEntry, CrawlRequest, Handover, Reason
from acquisition.schedule.capture_orders import Order, Orders
from acquisition.schedule.holds import Hold, Holds, collection_hold, crawls_begin
from acquisition.schedule.requests import Standing, lock_sites, mark_stopped
from acquisition.schedule.windows import open_and_close_windows
from collection.buckets import turns_from
from collection.models import Bucket
from collection.timeline import Actor
from core.batches import batches

# "Once" waits for approvals to stop coming. They then make one crawl, and a `capture --delay` that follows an import
# finds its sites still unstarted.
QUIET = timedelta(seconds=8)
QUIET_AFTER_COMMAND = timedelta(seconds=25)  # on a busy machine, the next command is slow to start
QUIET_PER_SITE = timedelta(milliseconds=0.5)  # a large import goes on for a while after it has approved
MAX_WAIT = timedelta(minutes=1)

_DUE = (Standing.ACTIVE, Standing.LEAVING)


def run_due_buckets() -> None:
    for bucket, _turns in owed_turns(Bucket.objects.all()):
        _begin_turn(bucket)
    for crawl in Crawl.objects.filter(is_listed=False).select_related("bucket").order_by("pk"):
        open_and_close_windows()  # one that opens at this very turn may have been a moment too early before
        _list_sites(crawl)


def run_now(bucket: Bucket, actor: Actor) -> Crawl:
    """Begin an extra crawl, outside the bucket's schedule. The scheduler lists its sites."""
    if reason := collection_hold(bucket.collection):
        raise ValidationError(str(Hold(reason)))
    if not bucket.requests.filter(standing=Standing.ACTIVE).exists():
        raise ValidationError(_("There are no sites in this bucket."))
    with transaction.atomic():
        lock_bucket(bucket)
        unlisted = bucket.crawls.filter(is_listed=False).first()
        return unlisted or begin_crawl(bucket, started_by=actor, **_agent_of(bucket))


def owed_turns(buckets: QuerySet[Bucket]) -> list[tuple[Bucket, list[datetime]]]:
    """Return the buckets that are due, each with the scheduled times that have had no crawl, oldest first."""
    due = CrawlRequest.objects.filter(bucket=OuterRef("pk"), standing__in=_DUE).order_by("started_at")
    last = Crawl.objects.filter(bucket=OuterRef("pk"), due_at__isnull=False).order_by("-due_at")
    known = buckets.select_related("collection").annotate(
        first_request=Subquery(due.values("started_at")[:1]),
        last_turn=Subquery(last.values("due_at")[:1]),
        last_hold=Subquery(last.values("hold")[:1]),
    )
    owed = ((b, _owed(b, b.first_request, b.last_turn, b.last_hold)) for b in known if b.first_request)
    return [(bucket, turns) for bucket, turns in owed if turns]


def _owed(bucket: Bucket, first_request: datetime, last_turn: datetime | None, last_hold: str) -> list[datetime]:
    now = timezone.now()
    if not bucket.rule:
        waiting = bucket.requests.filter(standing__in=_DUE)
        due = waiting.aggregate(last=Max("started_at"), count=Count("pk"), by_people=Count("started_by"))
        quiet = QUIET if due["by_people"] == due["count"] else QUIET_AFTER_COMMAND
        turn = min((due["last"] or now) + quiet + QUIET_PER_SITE * due["count"], first_request + MAX_WAIT)
        return [turn] if turn <= now else []
    if last_hold and last_hold == collection_hold(bucket.collection):
        return []  # one crawl has recorded why, and an hourly bucket need not say so for ever
    since = max(filter(None, (first_request, bucket.rule_since, last_turn and last_turn + timedelta(seconds=1))))
    if (begins := crawls_begin(bucket.collection)) and begins <= now:
        since = max(since, begins)
    owed = list(takewhile(lambda turn: turn <= now, turns_from(bucket, since)))
    return [now.replace(microsecond=0)] if owed and last_hold else owed  # turns under a hold were not missed


def begin_crawl(bucket: Bucket, **details: object) -> Crawl:
    """Create the bucket's next crawl. Call this inside a transaction."""
    lock_bucket(bucket)
    number = bucket.crawls.aggregate(last=Max("number", default=0))["last"] + 1
    return bucket.crawls.create(number=number, started_at=timezone.now(), **details)


def record(crawl: Crawl, requests: Sequence[CrawlRequest], orders: Sequence[Order]) -> None:
    """Store the crawl's entries for a batch of requests. A request in "once" stops as soon as it has its capture."""
    entries: list[CrawlEntry] = []
    served: list[int] = []
    standings: dict[str, list[int]] = {Standing.SUSPENDED: [], Standing.HELD: []}
    for request, order in zip(requests, orders, strict=True):
        entry = CrawlEntry(crawl=crawl, request_id=request.pk, url=order.url, capture=order.capture, tries=1)
        if order.hold:
            entry.state = CrawlEntry.State.SKIPPED
            entry.tries = 0
            entry.reason, entry.detail = order.hold
        entry.asked_of_agent = entry.awaits_agent = order.is_for_agent and not order.hold
        entries.append(entry)
        if request.standing == Standing.LEAVING:
            standings[Standing.SUSPENDED].append(request.pk)
        elif not crawl.bucket.rule and order.hold:
            standings[Standing.HELD].append(request.pk)
        elif not crawl.bucket.rule:
            served.append(request.pk)
    CrawlEntry.objects.bulk_create(entries, batch_size=500)
    mark_stopped(served, crawl.started_by, _("Its single capture was requested"))
    for standing, ids in standings.items():
        CrawlRequest.objects.filter(pk__in=ids, standing__in=_DUE).update(standing=standing)


def release_held() -> None:
    """Reactivate the held requests in "once" whose sites can now be captured."""
    holds = Holds()
    held = CrawlRequest.objects.filter(standing=Standing.HELD, bucket__in=Bucket.objects.filter(rule=""))
    bad_profile = Q(entries__reason=Reason.PROFILE, entries__crawl__started_at__gt=timezone.now() - timedelta(days=1))
    waiting = held.exclude(pk__in=held.filter(bad_profile).values("pk"))  # only trying tells whether that is fixed
    for batch in batches(list(waiting.values_list("site", flat=True))):
        held.filter(site__in=set(batch) - holds.among(batch).keys()).update(standing=Standing.ACTIVE)


def lock_bucket(bucket: Bucket) -> None:
    Bucket.objects.select_for_update(no_key=True).get(pk=bucket.pk)


def _agent_of(bucket: Bucket) -> dict[str, Any]:
    """Return the agent and the deadline for a crawl that begins now, if the bucket is handed over."""
    handover = Handover.objects.in_force().filter(bucket=bucket).first()
    if not handover:
        return {}
    return {"agent_id": handover.agent_id, "deliver_by": timezone.now() + timedelta(hours=handover.hours_allowed)}


@transaction.atomic
def _begin_turn(bucket: Bucket) -> None:
    lock_bucket(bucket)
    if bucket.crawls.filter(is_listed=False).exists():
        return
    for current, turns in owed_turns(Bucket.objects.filter(pk=bucket.pk)):  # none, if another scheduler was quicker
        due_at = turns[-1] if current.rule else None
        hold = collection_hold(current.collection)
        begin_crawl(current, due_at=due_at, missed_turns=len(turns) - 1, hold=hold, **_agent_of(current))


def _list_sites(crawl: Crawl) -> None:
    """Order the crawl's captures, with a transaction per batch so that 50,000 sites do not lock out the workers."""
    moment = crawl.due_at or crawl.started_at
    members = CrawlRequest.objects.filter(bucket=crawl.bucket_id, standing__in=_DUE, started_at__lte=moment)
    unlisted = ~Exists(CrawlEntry.objects.filter(crawl=crawl, request=OuterRef("pk")))
    placer = Orders(crawl.started_by, since=moment if crawl.bucket.rule else None)
    limits = Limits()
    for batch in batches(list(members.filter(unlisted).order_by("site").values_list("pk", "site")), 500):
        with transaction.atomic():
            lock_sites([site_id for _pk, site_id in batch])
            mine = CrawlRequest.objects.filter(unlisted, pk__in=[pk for pk, _site in batch]).order_by("site", "pk")
            requests = [request for request in mine if request.standing in _DUE]
            busy = CrawlEntry.objects.filter(
                request__in=requests, state=CrawlEntry.State.PENDING, capture__state__in=Capture.UNDER_WAY
            )
            busy = busy.exclude(capture__state=Capture.State.PAUSED, request__site__listing_of__isnull=False)
            holds = dict.fromkeys(busy.values_list("request", flat=True), Hold(Reason.STILL_RUNNING))
            holds |= {request.pk: Hold(Reason.INACTIVE) for request in requests if request.stopped_at}
            orders = [Order(r.site_id, r.profile, crawl.bucket, hold=holds.get(r.pk)) for r in requests]
            for request, order in zip(requests, orders, strict=True):
                order.is_routine = _is_routine(crawl, request)
            if crawl.agent_id:
                _leave_to_agent(crawl, requests, orders, limits)
            placer.place(orders)
            record(crawl, requests, orders)
    Crawl.objects.filter(pk=crawl.pk).update(is_listed=True)


def _is_routine(crawl: Crawl, request: CrawlRequest) -> bool:
    """Return whether nobody wants this capture at this very time, as they do in an event window or by "Run now"."""
    if crawl.started_by_id or request.window_id:
        return False
    return bool(crawl.bucket.rule) or request.origin == CrawlRequest.Origin.APPROVAL


def _leave_to_agent(crawl: Crawl, requests: list[CrawlRequest], orders: list[Order], limits: Limits) -> None:
    """Mark the orders that go to the agent. After a long silence it must find one crawl of each site, not many."""
    kept = limits.kept_at_home([order.site_id for order in orders])
    unread = CrawlEntry.objects.filter(
        request__in=requests, awaits_agent=True, crawl__fetched_at=None, crawl__agent_finished_at=None
    )
    waiting = set(unread.filter(crawl__agent=crawl.agent_id).values_list("request", flat=True))
    for request, order in zip(requests, orders, strict=True):
        order.is_for_agent = order.site_id not in kept
        if request.pk in waiting:
            order.hold = order.hold or Hold(Reason.NOT_FETCHED)
