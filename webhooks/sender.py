"""Sending what is due. Each receiver gets one message at a time, in its own thread, so a slow one holds up no other.

Only the job's own thread uses the database.
"""

import logging
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from core.batches import BATCH
from core.jobs import repeat, stopping
from core.leases import Lease, RetryPolicy, same_attempt
from crawler.shortages import ProxyDownError, is_shortage
from crawler.statuses import Cancelled
from webhooks.actions import KEPT, MAX_WEBHOOKS
from webhooks.messages import Result, post
from webhooks.models import FAILURES_IN_A_ROW, Delivery, EventType, Webhook

LEASE = Lease(timedelta(seconds=90))
RETRY = RetryPolicy(max_tries=14, first_pause=timedelta(seconds=30))  # nearly three days in all
MAX_REST = timedelta(minutes=10)
LOOK_SECONDS = 1  # for new work, while a receiver is slow

log = logging.getLogger(__name__)


def send_due() -> None:
    """Send until nothing is due."""
    running: dict[Future[Result], tuple[Webhook, Delivery]] = {}
    with ThreadPoolExecutor(MAX_WEBHOOKS, "webhook") as threads:
        while True:
            for claim in [] if stopping.is_set() else _claim_due():
                running[threads.submit(post, *claim)] = claim
            if not running:
                return
            for future in wait(running, LOOK_SECONDS, FIRST_COMPLETED).done:
                _settle(*running.pop(future), future)


def prune() -> None:
    def prune_some() -> bool:
        old = Delivery.objects.filter(queued_at__lt=timezone.now() - KEPT).order_by("queued_at")
        ids = list(old.values_list("pk", flat=True)[:BATCH])
        return bool(ids and old.filter(pk__in=ids).delete()[0])

    repeat(prune_some)


def _claim_due() -> list[tuple[Webhook, Delivery]]:
    """Lease each free webhook that has a delivery due. The try is counted now, in case this worker dies."""
    now = timezone.now()
    ready = Webhook.objects.active().filter(Q(rests_until=None) | Q(rests_until__lte=now))
    claims = []
    for webhook in LEASE.free(ready):
        due = webhook.deliveries.filter(state=Delivery.State.WAITING, due_at__lte=now)
        delivery = due.order_by("-goes_first", "due_at", "pk").first()
        if not delivery:
            continue
        with transaction.atomic():
            if LEASE.claim_attempt(ready, webhook):
                _same_try(delivery).update(tries=delivery.tries + 1, tried_at=now, goes_first=False)
                delivery.tries += 1
                claims.append((webhook, delivery))
    return claims


def _same_try(delivery: Delivery) -> QuerySet[Delivery]:
    """Return the delivery, unless a person has had it sent again meanwhile."""
    return Delivery.objects.filter(pk=delivery.pk, tries=delivery.tries)


def _settle(webhook: Webhook, delivery: Delivery, future: Future[Result]) -> None:
    try:
        result = future.result()
    except ProxyDownError as error:
        _put_off(webhook, delivery, _after_failure(webhook, str(error)))
    except Cancelled:
        _put_off(webhook, delivery, {})
    except Exception as error:  # one strange message must not hold up the others
        if is_shortage(error):
            _put_off(webhook, delivery, {})
            return
        log.exception("The delivery %s broke off.", delivery)
        _store(webhook, delivery, Result(_("Gleanery had an internal error. The server's log has more.")))
    else:
        _store(webhook, delivery, result)


@transaction.atomic
def _put_off(webhook: Webhook, delivery: Delivery, changes: dict[str, object]) -> None:
    """Give the try back, since neither the message nor its receiver was at fault."""
    if LEASE.release(same_attempt(webhook), **changes | {"rests_until": timezone.now() + RETRY.first_pause}):
        _same_try(delivery).update(tries=F("tries") - 1)


@transaction.atomic
def _store(webhook: Webhook, delivery: Delivery, result: Result) -> None:
    well = {"failures": 0, "failing_since": None, "problem": "", "rests_until": None}
    if not LEASE.release(
        same_attempt(webhook), **(_after_failure(webhook, result.problem) if result.problem else well)
    ):
        return
    if not result.problem:
        state = Delivery.State.DELIVERED
    elif RETRY.allows(delivery.tries + 1) and delivery.event != EventType.TEST:
        state = Delivery.State.WAITING
    else:
        state = Delivery.State.FAILED
    due_at = timezone.now() + RETRY.pause_after(delivery.tries)
    _same_try(delivery).update(state=state, due_at=due_at, **result._asdict())


def _after_failure(webhook: Webhook, problem: str) -> dict[str, object]:
    """Return the webhook's changes. One that keeps failing rests, so that a long queue does not hammer its receiver."""
    now = timezone.now()
    failures = webhook.failures + 1
    rest = min(RETRY.first_pause * max(0, failures - FAILURES_IN_A_ROW + 1), MAX_REST)
    since = webhook.failing_since or now
    return {"failures": failures, "failing_since": since, "problem": problem, "rests_until": now + rest}
