"""The sites that agents owe us: who is late with them, and capturing them ourselves."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.agents.limits import Limits
from acquisition.models import Alert, Crawl, CrawlEntry, Reason, WarcImport
from acquisition.schedule.capture_orders import Order, Orders
from acquisition.schedule.holds import Hold, Holds
from acquisition.schedule.outcomes import owe_again
from acquisition.schedule.requests import lock_sites
from collection.buckets import period_of
from collection.models import Bucket
from collection.timeline import Actor, note
from core.batches import batches
from core.web.pieces import person

MAX_SILENCE = timedelta(hours=6)
State = CrawlEntry.State
NOT_DELIVERED = {"state": State.FAILED, "reason": Reason.NOT_DELIVERED}


def awaited() -> QuerySet[CrawlEntry]:
    return CrawlEntry.objects.filter(awaits_agent=True)


def missing_from(crawl: Crawl) -> QuerySet[CrawlEntry]:
    """Return the entries that the agent has not delivered, or has failed at, and that nobody else has captured."""
    if not crawl.agent_id:
        return crawl.entries.none()
    return crawl.entries.filter(capture=None, state__in=(State.PENDING, State.FAILED))


def being_imported() -> QuerySet[WarcImport]:
    return WarcImport.objects.filter(state__in=(WarcImport.State.WAITING, WarcImport.State.RUNNING))


def overdue(buckets: QuerySet[Bucket]) -> dict[Crawl, str]:
    """Return the late crawls, oldest first, each with a message. Skip any whose files are still being imported."""
    owing = Crawl.objects.filter(pk__in=awaited().values("crawl"), bucket__in=buckets)
    owing = owing.exclude(Exists(being_imported().filter(crawl=OuterRef("pk"))))
    now = timezone.now()
    faults = ((crawl, _fault(crawl, now)) for crawl in owing.select_related("bucket", "agent").order_by("pk"))
    return {crawl: fault for crawl, fault in faults if fault}


def agent_alerts(buckets: QuerySet[Bucket]) -> Iterator[Alert]:
    """Yield an unsaved alert for each bucket whose agent is late. Its key is the bucket's id."""
    faults = overdue(buckets)
    by_bucket = defaultdict(list)
    for crawl in faults:
        by_bucket[crawl.bucket].append(crawl)
    for bucket, crawls in by_bucket.items():
        count = awaited().filter(crawl__in=crawls).values("request").distinct().count()
        fault = faults[crawls[0]] % {"agent": person(crawls[0].agent), "number": crawls[0].number, "bucket": bucket}
        text = fault + " " + ngettext("%s site is still awaited.", "%s sites are still awaited.", count) % f"{count:,}"
        yield Alert(kind=Alert.Kind.AGENT, key=str(bucket.pk), collection_id=bucket.collection_id, text=text)


def capture_overdue(bucket: Bucket, actor: Actor) -> int:
    """Have our own workers capture the sites that the bucket's alert is about."""
    return capture_here(awaited().filter(crawl__in=list(overdue(Bucket.objects.filter(pk=bucket.pk)))), actor)


def capture_here(entries: QuerySet[CrawlEntry], actor: Actor) -> int:
    """Have our own workers capture these entries, each request for its latest crawl. Return the number of sites."""
    latest = dict(entries.order_by("pk").values_list("request", "pk"))
    placer = Orders(actor, by_hand=True)
    count = 0
    for ids in batches(sorted(latest.values()), 500):
        with transaction.atomic():
            mine = entries.filter(pk__in=ids).select_related("request__bucket")
            lock_sites(list(mine.values_list("request__site", flat=True)))
            orders = {each: Order(each.request.site_id, each.request.profile, each.request.bucket) for each in mine}
            placer.place(list(orders.values()))
            give_up_earlier(orders)
            for entry, order in orders.items():
                if order.hold:
                    _call_off(entry, order.hold)
                else:
                    ours = {"capture": order.capture, "state": State.PENDING, "reason": "", "detail": ""}
                    CrawlEntry.objects.filter(pk=entry.pk).update(awaits_agent=False, tries=F("tries") + 1, **ours)
            sites = {order.site_id for order in orders.values() if order.capture}
            note(sites, actor, "capture-requested", _("Capture requested, in place of the agent's"))
            count += len(sites)
    return count


def give_up_earlier(served: Iterable[CrawlEntry]) -> None:
    """Stop awaiting these sites in earlier crawls, since a later one has them. A late delivery still counts."""
    by_crawl = defaultdict(list)
    for entry in served:
        by_crawl[entry.crawl_id].append(entry.request_id)
    for crawl_id, requests in by_crawl.items():
        for some in batches(requests):
            awaited().filter(request__in=some, crawl__lt=crawl_id).update(awaits_agent=False, **NOT_DELIVERED)


def withdraw_held() -> None:
    """Withdraw from agents the sites that have since been put on hold or closed. An agent may take days."""
    holds, limits = Holds(by_hand=True), Limits()
    for batch in batches(list(awaited().values_list("request__site", flat=True).distinct())):
        if unwanted := holds.among(batch).keys() | limits.kept_at_home(batch):
            capture_here(awaited().filter(request__site__in=unwanted), None)  # which calls off those on hold


def _call_off(entry: CrawlEntry, hold: Hold) -> None:
    skipped = {"state": State.SKIPPED, "reason": hold.reason, "detail": hold.detail}
    if awaited().filter(pk=entry.pk).update(awaits_agent=False, **skipped):
        note([entry.request.site_id], None, "capture-stopped", _("Capture cancelled: %s") % str(hold))
        if not entry.request.bucket.rule:
            owe_again(entry.request, hold)


def _fault(crawl: Crawl, now: datetime) -> str:
    if crawl.agent_finished_at:
        return _("%(agent)s finished crawl %(number)d of “%(bucket)s” without delivering all of it.")
    if crawl.deliver_by and now > crawl.deliver_by:
        return _("%(agent)s is late with crawl %(number)d of “%(bucket)s”.")
    if not crawl.fetched_at and now - crawl.started_at > min(period_of(crawl.bucket.rule) / 2, MAX_SILENCE):
        return _("%(agent)s has not yet asked what is due in crawl %(number)d of “%(bucket)s”.")
    return ""
