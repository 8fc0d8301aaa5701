"""What the workers are doing now."""

from typing import Any

from django.conf import settings
from django.db.models import Count, Q, QuerySet, Sum

from acquisition import disk
from acquisition.models import Capture
from acquisition.workers import CRAWL, live_workers

HOSTS_SHOWN = 10


def snapshot(captures: QuerySet[Capture]) -> dict[str, Any]:
    """The counts and queues cover `captures`. Workers, rates and disk are the whole archive's."""
    under_way = captures.filter(state__in=Capture.UNDER_WAY).order_by()
    by_state = {str(state): Count("pk", filter=Q(state=state)) for state in Capture.UNDER_WAY}
    hosts = under_way.exclude(state=Capture.State.INDEXING).values("host")
    queues = hosts.annotate(captures=Count("pk"), urls=Sum("queued_count"), **by_state)
    busy = dict(Capture.objects.filter(state=Capture.State.RUNNING).values_list("worker").annotate(Count("pk")))
    workers = [
        worker | {"running": busy.get(worker["name"], 0) if worker["queue"] == CRAWL else None}
        for worker in live_workers()
        .order_by("queue", "name")
        .values("name", "queue", "seen_at", "urls_per_second", "bytes_per_second")
    ]
    return {
        **under_way.aggregate(**by_state),
        "urls_per_second": sum(worker["urls_per_second"] for worker in workers),
        "bytes_per_second": sum(worker["bytes_per_second"] for worker in workers),
        "free_bytes": disk.free_bytes(),
        "has_room": disk.has_room(),
        "places_per_worker": settings.CAPTURES_AT_ONCE,
        "hosts": list(queues.order_by("-captures", "-urls", "host")[:HOSTS_SHOWN]),
        "workers": workers,
    }
