"""Whether the archive's parts are working, for a monitoring service or a container's health check."""

import redis
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from acquisition.worker import disk_space
from acquisition.worker.presence import QUEUES, SCHEDULER, live_workers


def checks() -> dict[str, bool]:
    found = {"database": True, "disk": disk_space.has_room()}
    try:
        found |= processes()
    except Error:
        found |= dict.fromkeys(("database", *QUEUES, SCHEDULER), False)
    return found | {"redis": _redis_answers()} if settings.REDIS_URL else found


def processes() -> dict[str, bool]:
    """Return whether each kind of worker, and the scheduler, is running."""
    running = set(live_workers().values_list("queue", flat=True))
    return {job: job in running for job in (*QUEUES, SCHEDULER)}


def _redis_answers() -> bool:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False


@login_not_required
@never_cache
def health(request: HttpRequest) -> JsonResponse:
    """Report each check as true or false, and nothing more, since this page is open to anyone."""
    found = checks()
    return JsonResponse(found, status=200 if all(found.values()) else 503)
