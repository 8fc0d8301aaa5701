"""What is wrong just now, as unsaved alerts. It only reads, so pages can ask even when nothing else is running."""

from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from acquisition.agents.overdue import agent_alerts
from acquisition.models import Alert, Capture, Crawl, CrawlEntry, Pulse, Reason
from acquisition.schedule.crawls import owed_turns
from acquisition.schedule.holds import bytes_used, collection_hold, today_in
from acquisition.schedule.requests import open_requests
from acquisition.worker import disk_space, proxy_waits
from acquisition.worker.presence import CRAWL, idle_queues
from collection.buckets import period_of
from collection.models import Bucket, Collection

LATE_AFTER = timedelta(minutes=10)
MAX_QUEUE_TIME = timedelta(days=1)
MAX_PAUSE = timedelta(days=2)  # from its crawl's start, and so longer than a capture runs
SILENT_AFTER = timedelta(seconds=90)
END_WARNING = timedelta(days=7)
BUDGET_WARNING = 0.8
DISK_RECOVERY = 1.2  # free space that wavers about the limit is one alert, not many

Kind = Alert.Kind


def current_problems(collections: QuerySet[Collection]) -> list[Alert]:
    """Return unsaved alerts for the whole archive and for these collections."""
    open_collections = list(collections.filter(closed_at=None))
    of_agents = agent_alerts(Bucket.objects.filter(collection__in=open_collections))
    of_the_archive = [*_of_processes(), *_of_disk(), *_of_proxy()]
    return [*of_the_archive, *_of_buckets(open_collections), *of_agents, *_of_limits(open_collections)]


def _of_processes() -> Iterator[Alert]:
    idle = idle_queues()
    for queue in sorted(idle):
        what = _("No sites are being captured.") if queue == CRAWL else _("Crawls and indexing have stopped.")
        text = _("The “%(queue)s” worker is not running. %(what)s Ask your administrator to start it.")
        if disk_space.is_full():
            text = _("The “%(queue)s” worker cannot run, because the disk is full. %(what)s")
        yield Alert(kind=Kind.WORKERS, key=queue, text=text % {"queue": queue, "what": what})
    if not idle - {CRAWL} and Pulse.objects.filter(at__lt=timezone.now() - SILENT_AFTER).exists():
        text = _("The scheduler or its broker has stopped, so crawls cannot start. Ask your administrator for help.")
        yield Alert(kind=Kind.SCHEDULER, text=text)


def _of_disk() -> Iterator[Alert]:
    was_low = Alert.objects.filter(kind=Kind.DISK, cleared_at=None).exists()
    free = disk_space.free_bytes()
    if free < settings.DISK_WARNING_BYTES * (DISK_RECOVERY if was_low else 1):
        text = _("Only %s of disk is free. Captures will pause when it is full. Ask your administrator for more space.")
        yield Alert(kind=Kind.DISK, text=text % filesizeformat(free))


def _of_proxy() -> Iterator[Alert]:
    if not settings.NETWORK_GUARD.proxy:
        return
    latest = proxy_waits.waiting().exclude(message="").order_by("-not_before").values_list("message", flat=True).first()
    if latest:
        text = _("Captures are waiting for the proxy, and will go on by themselves. %s")
        yield Alert(kind=Kind.PROXY, text=text % latest)


def _of_buckets(collections: list[Collection]) -> Iterator[Alert]:
    now = timezone.now()
    buckets = Bucket.objects.filter(collection__in=collections)
    crawls = Crawl.objects.filter(bucket__in=buckets, hold="").select_related("bucket")
    late: dict[Bucket, str] = {}
    for crawl in crawls.filter(started_at__gt=now - LATE_AFTER):
        if crawl.missed_turns or (crawl.due_at and crawl.started_at - crawl.due_at > LATE_AFTER):
            late[crawl.bucket] = _("One crawl has now started in place of those that were missed.")
    queued = CrawlEntry.objects.filter(
        state=CrawlEntry.State.PENDING, tries=1, capture__state=Capture.State.WAITING, capture__attempt=0
    )
    for crawl in crawls.filter(pk__in=queued.values("crawl")):
        if now - crawl.started_at > min(period_of(crawl.bucket.rule), MAX_QUEUE_TIME):
            late[crawl.bucket] = _("Some sites in crawl %d are still waiting for a worker.") % crawl.number
    paused = CrawlEntry.objects.filter(state=CrawlEntry.State.PENDING, capture__halt=Capture.Halt.PAUSE)
    for crawl in crawls.filter(pk__in=paused.values("crawl"), started_at__lt=now - MAX_PAUSE):
        text = _("A capture in crawl %d is still paused, so its site is skipped. Resume or stop it in the monitor.")
        late[crawl.bucket] = text % crawl.number
    for bucket, turns in owed_turns(buckets):
        if now - turns[0] > LATE_AFTER:
            late[bucket] = _("Its crawl is overdue, and has not begun.")
    for bucket, why in late.items():
        text = _("The bucket “%(bucket)s” is late. %(why)s") % {"bucket": bucket, "why": why}
        yield Alert(kind=Kind.LATE, key=str(bucket.pk), collection_id=bucket.collection_id, text=text)


def _of_limits(collections: list[Collection]) -> Iterator[Alert]:
    limited = Collection.objects.filter(Q(ends_on__isnull=False) | Q(byte_budget__gt=0))
    scheduled = Exists(open_requests().filter(bucket__collection=OuterRef("pk")))
    for collection in limited.filter(scheduled, pk__in=[each.pk for each in collections]):
        hold = collection_hold(collection)
        last_day = collection.ends_on
        if last_day and last_day - today_in(collection) <= END_WARNING:
            text = _("Crawls will stop after the end date, %s. To go on for longer, change it under Settings.")
            if hold == Reason.ENDED:
                text = _("Crawls stopped after the end date, %s. Under Settings, change it or close the collection.")
            key = f"{collection.pk}:{last_day}:{hold == Reason.ENDED}"
            yield Alert(kind=Kind.END_DATE, key=key, collection=collection, text=text % date_format(last_day, "j F Y"))
        budget = collection.byte_budget
        used = bytes_used(collection) if budget else 0
        if budget and used >= budget * BUDGET_WARNING:
            text = _("%(used)s of the storage budget of %(budget)s is used. Crawls will stop when it is all used.")
            if used >= budget:
                text = _("Crawls have stopped: the storage budget of %(budget)s is used up. Raise it under Settings.")
            text %= {"used": filesizeformat(used), "budget": filesizeformat(budget)}
            key = f"{collection.pk}:{budget}:{used >= budget}"
            yield Alert(kind=Kind.BUDGET, key=key, collection=collection, text=text)
