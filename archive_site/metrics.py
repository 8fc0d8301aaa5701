"""Figures for Prometheus. Each is read when it is asked for, so every web process gives those of the whole archive."""

import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.db.models import Count, F, Max, Min, Q, QuerySet, Sum
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client.exposition import choose_encoder
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from acquisition.models import Capture, Patch, WarcImport
from acquisition.worker.presence import CRAWL, QUEUES, SCHEDULER, live_workers
from archive_site import health
from core.db.time_limits import TooSlowError
from crawler import VERSION
from notification.models import MailLink, Notice, Round
from preservation.models import Backup, Copy, Erasure
from preservation.models.packages import Package
from preservation.stores.registry import StoreRegistry
from preservation.stores.status import lost_files
from qa.models import Check
from webhooks.models import Delivery, Webhook

log = logging.getLogger(__name__)


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return HttpResponse("Metrics are off. Set GLEANERY_METRICS_TOKEN.\n", "text/plain", 404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.METRICS_TOKEN):
        text = "Send the header “Authorization: Bearer” with the value of GLEANERY_METRICS_TOKEN.\n"
        return HttpResponse(text, "text/plain; charset=utf-8", 401, headers={"WWW-Authenticate": "Bearer"})
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(_Archive()), content_type)


class _Archive(Collector):
    def collect(self) -> Iterable[Metric]:
        """Return the figures. While the database is away its own are left out, since a zero would look like health."""
        checks = health.checks()
        stored: list[Metric] = []
        if checks["database"]:
            try:
                stored = [*_workers(), *_queues(), *_captures(), *_stores(), *_mail(), *_webhooks()]
            except (Error, TooSlowError) as error:
                log.warning("The database gave no metrics (%r).", error)
                checks["database"] = False
        return [
            _gauges("info", "Always 1.", "version", {VERSION: 1}),
            _gauges("healthy", "Whether a check of /health passes.", "check", checks),
            *_disk(),
            *stored,
        ]


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"gleanery_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[Any, float]) -> Metric:
    family = GaugeMetricFamily(f"gleanery_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family


def _disk() -> Iterator[Metric]:
    folders = {"data": settings.DATA_DIR, "captures": settings.CAPTURES_DIR}
    usages = {}
    for name, folder in folders.items():
        try:
            usages[name] = shutil.disk_usage(folder)
        except OSError as error:
            log.warning("The disk of %s cannot be measured (%s).", folder, error.strerror)
    yield _gauges("disk_free_bytes", "Room on the disk.", "folder", {name: each.free for name, each in usages.items()})
    yield _gauges("disk_size_bytes", "The disk's size.", "folder", {name: each.total for name, each in usages.items()})


def _workers() -> Iterator[Metric]:
    live = live_workers()
    counts = dict.fromkeys((*QUEUES, SCHEDULER), 0) | dict(live.values_list("queue").annotate(Count("pk")))
    yield _gauges("workers", "Processes that are running, on all machines.", "kind", counts)
    broken = live.filter(queue=CRAWL).exclude(browser_problem="").count()
    yield _gauge("workers_without_browser", "Crawl workers whose browser does not work.", broken)
    rate = live.aggregate(rate=Sum("urls_per_second", default=0))["rate"]
    yield _gauge("capture_urls_per_second", "URLs that are being fetched.", rate)


def _waiting() -> dict[str, tuple[QuerySet, Any]]:
    """Return each queue's rows, with the time since which a row has waited."""
    is_due = Q(not_before=None) | Q(not_before__lte=timezone.now()) | Q(proxy_failed_at__isnull=False)
    captures = Capture.objects.filter(is_due, state=Capture.State.WAITING)
    notices = Notice.objects.filter(state=Notice.State.QUEUED)
    deliveries = Delivery.objects.filter(state=Delivery.State.WAITING, webhook__in=Webhook.objects.active())
    return {
        "captures": (captures, Coalesce("proxy_failed_at", "not_before", "requested_at")),
        "indexing": (Capture.objects.filter(state=Capture.State.INDEXING), Coalesce("finished_at", "changed_at")),
        "checks": (Check.objects.filter(is_due=True), F("changed_at")),
        "patches": (Patch.objects.filter(state=Patch.State.WAITING), F("requested_at")),
        "imports": (WarcImport.objects.filter(state=WarcImport.State.WAITING), F("uploaded_at")),
        "packages": (Package.objects.filter(state=Package.State.WAITING), F("requested_at")),
        "copies": (Copy.objects.filter(store__in=StoreRegistry().all, state=Copy.State.WAITING), F("changed_at")),
        "erasures": (Erasure.objects.filter(finished_at=None), F("ordered_at")),
        "notices": (notices.exclude(round__state=Round.State.PAUSED), F("changed_at")),
        "webhooks": (deliveries, F("queued_at")),
    }


def _queues() -> Iterator[Metric]:
    now = timezone.now()
    lengths = {}
    ages = {}
    for name, (rows, since) in _waiting().items():
        found = rows.aggregate(length=Count("pk"), oldest=Min(since))
        lengths[name] = found["length"]
        ages[name] = max(0, (now - (found["oldest"] or now)).total_seconds())
    yield _gauges("queue_length", "Work that is waiting.", "queue", lengths)
    yield _gauges("queue_oldest_seconds", "How long the oldest work has waited.", "queue", ages)


def _captures() -> Iterator[Metric]:
    under_way = {state: Capture.objects.filter(state=state).count() for state in Capture.UNDER_WAY}
    yield _gauges("captures_under_way", "Captures that have not ended.", "state", under_way)
    recent = Capture.objects.filter(finished_at__gt=timezone.now() - timedelta(days=1), is_test=False)
    outcomes = (Capture.State.FINISHED, Capture.State.FAILED, Capture.State.STOPPED)
    ended = {state: recent.filter(state=state).count() for state in outcomes}
    yield _gauges("captures_ended_last_day", "Captures that ended in the last 24 hours.", "outcome", ended)


def _stores() -> Iterator[Metric]:
    stores = StoreRegistry()
    working = {store.address: not store.problem for store in stores.readable}
    yield _gauges("store_working", "Whether a store worked when it was last used.", "store", working)
    bad = {store.address: store.copies.filter(state__in=Copy.BAD).count() for store in stores.readable}
    yield _gauges("store_bad_copies", "Copies that are damaged or missing.", "store", bad)
    yield _gauge("files_lost", "Files with no whole copy.", lost_files(stores).count())
    last = Backup.objects.aggregate(last=Max("made_at"))["last"]
    yield _gauge(
        "last_backup_timestamp_seconds", "When the last backup was made, or 0.", last.timestamp() if last else 0
    )


def _mail() -> Iterator[Metric]:
    troubled = set(MailLink.objects.exclude(trouble="").values_list("name", flat=True))
    servers = {MailLink.SMTP: settings.MAIL_IS_SENT, MailLink.IMAP: settings.IMAP_URL}
    working = {name: name not in troubled for name, is_set_up in servers.items() if is_set_up}
    yield _gauges("mail_working", "Whether a mail server worked when it was last used.", "server", working)
    paused = Round.objects.filter(state=Round.State.PAUSED).count()
    yield _gauge("notice_rounds_paused", "Rounds of notices that are paused.", paused)


def _webhooks() -> Iterator[Metric]:
    failures = dict(Webhook.objects.active().values_list("pk", "failures"))
    yield _gauges("webhook_failures", "Tries that have failed since the last that succeeded.", "webhook", failures)
