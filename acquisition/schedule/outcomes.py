"""Following a crawl's captures to their end, and trying failed sites again."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture, CrawlEntry, CrawlRequest, Reason
from acquisition.schedule.capture_orders import Order, Orders
from acquisition.schedule.holds import Hold, Holds
from acquisition.schedule.requests import Standing, lock_sites, start_like
from acquisition.signals import captures_finished
from collection.timeline import note
from core.batches import batches
from crawler.outcome import read_outcome

RETRY_AFTER = (timedelta(minutes=10), timedelta(hours=1), timedelta(hours=6))
State = CrawlEntry.State


def settle(captures: list[Capture]) -> None:
    """Write ended captures' outcomes into the crawls that waited for them."""
    finished = [capture.pk for capture in captures if _is_captured(capture)]
    CrawlEntry.objects.filter(capture__in=finished, state=State.PENDING).update(state=State.CAPTURED)
    for capture in captures:
        if capture.pk not in finished:
            _settle_miss(capture)


def _is_captured(capture: Capture) -> bool:
    """Return whether it finished, and did not break off on a fault of ours. One that did has a message."""
    if capture.state != Capture.State.FINISHED:
        return False
    if capture.stopped_early or not capture.message:
        return True
    ended = read_outcome(capture.folder)
    return not (ended and ended[0].interrupted)


def _settle_miss(capture: Capture) -> None:
    entries = CrawlEntry.objects.filter(capture=capture.pk, state=State.PENDING)
    is_meant = capture.state == Capture.State.STOPPED and capture.halt != Capture.Halt.PROXY
    if is_meant:  # so it is not tried again
        entries.update(state=State.SKIPPED, reason=Reason.STOPPED)
        return
    for pk, tries in list(entries.values_list("pk", "tries")):
        retry_at = timezone.now() + RETRY_AFTER[tries - 1] if tries <= len(RETRY_AFTER) else None
        entries.filter(pk=pk).update(
            state=State.FAILED, reason=Reason.FAILED, detail=capture.message, retry_at=retry_at
        )


def settle_overlooked() -> None:
    """Settle the entries whose capture ended just as a crawl decided to share it, or was deleted before it ended."""
    pending = CrawlEntry.objects.filter(state=State.PENDING, awaits_agent=False)
    pending.filter(capture=None).update(state=State.SKIPPED, reason=Reason.STOPPED)
    ended = Capture.objects.filter(pk__in=pending.values("capture")).exclude(state__in=Capture.UNDER_WAY)
    for captures in batches(list(ended)):
        settle(captures)


def retry_failed() -> None:
    """Retry the failed sites that are due, unless a later crawl has taken the site or it has left the bucket."""
    due = CrawlEntry.objects.filter(retry_at__lte=timezone.now())
    if not due.exists():
        return
    later = CrawlEntry.objects.filter(request=OuterRef("request"), pk__gt=OuterRef("pk")).exclude(state=State.SKIPPED)
    placer = Orders(None)
    for batch in batches(list(due.order_by("request__site").values_list("pk", "request__site")), 500):
        with transaction.atomic():
            lock_sites([site_id for _pk, site_id in batch])
            mine = due.filter(pk__in=[pk for pk, _site in batch])
            entries = [e for e in mine.exclude(Exists(later)).select_related("request__bucket") if _is_wanted(e)]
            mine.update(retry_at=None)
            orders = [Order(entry.request.site_id, entry.request.profile, entry.request.bucket) for entry in entries]
            placer.place(orders)
            for entry, order in zip(entries, orders, strict=True):
                if order.capture:
                    CrawlEntry.objects.filter(pk=entry.pk).update(
                        capture=order.capture, state=State.PENDING, reason="", detail="", tries=F("tries") + 1
                    )
            note([order.site_id for order in orders if order.is_new], None, "capture-retried", _("Trying again"))


def call_off_held() -> None:
    """Cancel the waiting captures whose sites have been put on hold. A capture may wait for hours."""
    unstarted = Capture.objects.filter(state=Capture.State.WAITING, attempt=0, is_test=False)
    for is_single_page in (False, True):  # an inactive site's pages can still be asked for one by one
        holds = Holds(by_hand=True, inactive_too=is_single_page)
        waiting = unstarted.filter(is_single_page=is_single_page)
        for batch in batches(list(waiting.values_list("site", flat=True).distinct())):
            for site_id, hold in holds.everywhere(batch).items():
                for capture in waiting.filter(site=site_id):
                    _call_off(capture, hold)


def owe_again(first: CrawlRequest, hold: Hold) -> None:
    """Start a new, held request for a site whose capture in "once" was cancelled."""
    if hold.reason != Reason.INACTIVE:
        again = CrawlRequest(bucket_id=first.bucket_id, profile=first.profile, origin=first.origin)
        again.standing = Standing.HELD
        start_like(again, [first.site_id])


@transaction.atomic
def _call_off(capture: Capture, hold: Hold) -> None:
    ended = {"state": Capture.State.STOPPED, "message": str(hold), "finished_at": timezone.now()}
    if not Capture.objects.filter(pk=capture.pk, state=Capture.State.WAITING, attempt=0).update(**ended):
        return
    vars(capture).update(ended)
    once = CrawlRequest.objects.filter(entries__capture=capture, bucket__rule="").order_by("-pk")
    firsts = {request.site_id: request for request in once}  # of the site, and of its listings
    capture.crawl_entries.update(state=State.SKIPPED, reason=hold.reason, detail=hold.detail)
    note([capture.site_id], None, "capture-stopped", _("Capture cancelled: %s") % str(hold))
    for first in firsts.values():
        owe_again(first, Holds(by_hand=True).among([first.site_id]).get(first.site_id, hold))
    captures_finished.send(Capture, captures=[capture])


def _is_wanted(entry: CrawlEntry) -> bool:
    request = entry.request
    return not request.stopped_at or not request.bucket.rule  # a request in "once" stops with its first try
