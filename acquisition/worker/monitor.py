"""What the workers are doing now."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Q, QuerySet, Sum

from acquisition.models import Capture
from acquisition.worker import disk_space
from acquisition.worker.presence import CRAWL, live_workers
from collection.permissions import Ability, Visitor, collections_for

HOSTS_SHOWN = 10
_WORKER_FIELDS = ("name", "queue", "seen_at", "urls_per_second", "bytes_per_second")


def watched_by(user: Visitor) -> QuerySet[Capture]:
    """Return the captures under way in the collections that someone works on."""
    collections = collections_for(user, Ability.VIEW)
    if not (user.is_superuser or collections.exists()):
        raise PermissionDenied
    return Capture.objects.filter(site__collection__in=collections, state__in=Capture.UNDER_WAY)


def snapshot(under_way: QuerySet[Capture]) -> dict[str, Any]:
    """Return counts and queues for `under_way`, with the whole archive's workers, rates and disk space."""
    by_state = {str(state): Count("pk", filter=Q(state=state)) for state in Capture.UNDER_WAY}
    hosts = under_way.exclude(state=Capture.State.INDEXING).values("host")
    queues = hosts.annotate(captures=Count("pk"), urls=Sum("queued_count"), **by_state)
    busy = dict(Capture.objects.filter(state=Capture.State.RUNNING).values_list("worker").annotate(Count("pk")))
    workers = list(live_workers().order_by("queue", "name").values(*_WORKER_FIELDS))
    for worker in workers:
        worker["running"] = busy.get(worker["name"], 0) if worker["queue"] == CRAWL else None
    return {
        **under_way.aggregate(**by_state),
        "urls_per_second": sum(worker["urls_per_second"] for worker in workers),
        "bytes_per_second": sum(worker["bytes_per_second"] for worker in workers),
        "free_bytes": disk_space.free_bytes(),
        "has_room": disk_space.has_room(),
        "hosts": list(queues.order_by("-captures", "-urls", "host")[:HOSTS_SHOWN]),
        "workers": workers,
    }
