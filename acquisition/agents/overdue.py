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

LONGEST_SILENCE = timedelta(hours=6)
State = CrawlEntry.State
NOT_DELIVERED = {"state": State.FAILED, "reason": Reason.NOT_DELIVERED}


def awaited() -> QuerySet[CrawlEntry]:
    return CrawlEntry.objects.filter(awaits_agent=True)


def missing_from(crawl: Crawl) -> QuerySet[CrawlEntry]:
    """What its agent has yet to deliver, or has failed at, and nobody else has captured."""
    if not crawl.agent_id:
        return crawl.entries.none()
    return crawl.entries.filter(capture=None, state__in=(State.PENDING, State.FAILED))


def being_imported() -> QuerySet[WarcImport]:
    return WarcImport.objects.filter(state__in=(WarcImport.State.WAITING, WarcImport.State.RUNNING))


def overdue(buckets: QuerySet[Bucket]) -> dict[Crawl, str]:
    """Oldest first, each with what its agent has not done. Files that are here may yet hold the missing sites."""
    owing = Crawl.objects.filter(pk__in=awaited().values("crawl"), bucket__in=buckets)
    owing = owing.exclude(Exists(being_imported().filter(crawl=OuterRef("pk"))))
    now = timezone.now()
    faults = ((crawl, _fault(crawl, now)) for crawl in owing.select_related("bucket", "agent").order_by("pk"))
    return {crawl: fault for crawl, fault in faults if fault}


def agent_alerts(buckets: QuerySet[Bucket]) -> Iterator[Alert]:
    """Unsaved. The key is the bucket's id."""
    faults, by_bucket = overdue(buckets), defaultdict(list)
    for crawl in faults:
        by_bucket[crawl.bucket].append(crawl)
    for bucket, crawls in by_bucket.items():
        count = awaited().filter(crawl__in=crawls).values("request").distinct().count()
        fault = faults[crawls[0]] % {"agent": person(crawls[0].agent), "number": crawls[0].number, "bucket": bucket}
        text = ngettext("%s site is still awaited.", "%s sites are still awaited.", count) % f"{count:,}"
        yield Alert(
            kind=Alert.Kind.AGENT, key=str(bucket.pk), collection_id=bucket.collection_id, text=f"{fault} {text}"
        )


def capture_overdue(bucket: Bucket, actor: Actor) -> int:
    """What the bucket's alert speaks of."""
    return capture_here(awaited().filter(crawl__in=list(overdue(Bucket.objects.filter(pk=bucket.pk)))), actor)


def capture_here(entries: QuerySet[CrawlEntry], actor: Actor) -> int:
    """Have our own workers capture these, each request for the latest of its crawls. Returns how many they will."""
    latest = dict(entries.order_by("pk").values_list("request", "pk"))
    placing, count = Orders(actor, by_hand=True), 0
    for ids in batches(sorted(latest.values()), 500):
        with transaction.atomic():
            mine = entries.filter(pk__in=ids).select_related("request__bucket")
            lock_sites(list(mine.values_list("request__site", flat=True)))
            orders = {each: Order(each.request.site_id, each.request.profile, each.request.bucket) for each in mine}
            placing.place(list(orders.values()))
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
    """Once a later crawl has a site, capturing it for an earlier one adds nothing. A delivery for that still counts."""
    by_crawl = defaultdict(list)
    for entry in served:
        by_crawl[entry.crawl_id].append(entry.request_id)
    for crawl_id, requests in by_crawl.items():
        for some in batches(requests):
            awaited().filter(request__in=some, crawl__lt=crawl_id).update(awaits_agent=False, **NOT_DELIVERED)


def withdraw_held() -> None:
    """An agent may take days. It must not be asked for a site that has been put on hold or closed meanwhile."""
    holds, limits = Holds(by_hand=True), Limits()
    for batch in batches(list(awaited().values_list("request__site", flat=True).distinct())):
        if unwanted := holds.among(batch).keys() | limits.kept_at_home(batch):
            capture_here(awaited().filter(request__site__in=unwanted), None)  # which calls off those on hold


def _call_off(entry: CrawlEntry, hold: Hold) -> None:
    skipped = {"state": State.SKIPPED, "reason": hold.reason, "detail": hold.detail}
    if awaited().filter(pk=entry.pk).update(awaits_agent=False, **skipped):
        note([entry.request.site_id], None, "capture-stopped", _("Capture called off: %s") % str(hold))
        if not entry.request.bucket.rule:
            owe_again(entry.request, hold)


def _fault(crawl: Crawl, now: datetime) -> str:
    if crawl.agent_finished_at:
        return _("%(agent)s finished crawl %(number)d of “%(bucket)s” without delivering all of it.")
    if crawl.deliver_by and now > crawl.deliver_by:
        return _("%(agent)s is late with crawl %(number)d of “%(bucket)s”.")
    if not crawl.fetched_at and now - crawl.started_at > min(period_of(crawl.bucket.rule) / 2, LONGEST_SILENCE):
        return _("%(agent)s has not yet asked what is due in crawl %(number)d of “%(bucket)s”.")
    return ""
