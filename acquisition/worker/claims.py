"""A crawl worker's dealings with the database, in single statements that need no transaction."""

import math
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Case, F, QuerySet, TextField, Value, When, Window
from django.db.models.functions import Coalesce, RowNumber
from django.utils import timezone

from acquisition.models import Capture
from acquisition.worker import proxy_waits
from acquisition.worker.fairness import PER_HOST, Contender, choose
from core.db.writers import update_row
from core.leases import Lease, LeaseLostError, RetryPolicy, same_attempt
from crawler.engine import Progress

LEASE = Lease(timedelta(seconds=45))
CLAIMS_PER_TURN = 500
RENDERING_PER_PLACE = 2  # beyond that they keep their places, or memory would run out
MAX_AWAITING_HOSTS = 2000  # for each worker, and for the same reason
RETRY = RetryPolicy(max_tries=5)  # counts the workers that died
URLS_TO_CLEAR = 10  # a suspect that gets this much further was not what killed its workers
DISK_RETRY = timedelta(minutes=1)

_State, _Halt = Capture.State, Capture.Halt


def claim(worker: str, among: int = 1, rendering: Collection[int] = (), awaiting_hosts: Collection[int] = ()) -> int:
    """Take this worker's share of the captures that may start, if there are `among` workers. Return how many.

    The captures in `rendering` wait only for a browser, and leave their places to sites that are not yet fetched.
    So do those in `awaiting_hosts`, though they still count at their own hosts.
    """
    now = timezone.now()
    due = Capture.objects.filter(state=_State.WAITING).exclude(not_before__gt=now)
    # Suspects queue apart, so that they do not hide the others at their host.
    position = Window(RowNumber(), partition_by=["host", "deaths"], order_by=["priority", "pk"])
    first = due.annotate(position=position).filter(position__lte=PER_HOST).order_by("priority", "pk")
    waiting = _contenders(first)
    if not waiting:
        return 0
    running = _contenders(Capture.objects.filter(state=_State.RUNNING))
    aside = set(sorted(rendering)[: RENDERING_PER_PLACE * settings.CAPTURES_AT_ONCE])
    running = [capture for capture in running if capture.pk not in aside]
    placeless = set(sorted(awaiting_hosts)[:MAX_AWAITING_HOSTS])
    chosen = choose(waiting, running, worker, settings.CAPTURES_AT_ONCE, placeless)
    share = min(math.ceil(len(chosen) / among), CLAIMS_PER_TURN)
    if not share:
        return 0
    return LEASE.claim(
        due.filter(pk__in=chosen[:share]),
        state=_State.RUNNING,
        worker=worker,
        attempt=F("attempt") + 1,
        started_at=Coalesce("started_at", Value(now)),
        message=Case(When(proxy_failed_at=None, then=Value("")), default=F("message"), output_field=TextField()),
    )


def held_by(worker: str) -> QuerySet[Capture]:
    return Capture.objects.filter(state=_State.RUNNING, worker=worker)


def renew(worker: str) -> None:
    with suppress(LeaseLostError):  # the dispatcher finds out for each capture
        LEASE.renew(held_by(worker))


def report(capture: Capture, progress: Progress) -> None:
    if counts := _counts(capture, progress):
        _update_held(capture, **counts)


def hand_to_indexer(capture: Capture, progress: Progress, message: str = "", halt: str = "") -> None:
    """Pass an ended capture on. A pause or a stop that came too late is forgotten."""
    changes = _counts(capture, progress) | {"deaths": 0, "proxy_failed_at": None, "halt": halt, "message": message}
    _update_held(capture, state=_State.INDEXING, finished_at=timezone.now(), worker="", lease_until=None, **changes)


def put_down(capture: Capture, progress: Progress) -> None:
    """Release a capture that was interrupted, by a person or because its worker is leaving."""
    _let_go(_still_held(capture), state=_state_after_halt(), **_counts(capture, progress))


def put_down_for_room(capture: Capture, progress: Progress, message: str) -> None:
    halt_for_room(_still_held(capture), message)
    put_down(capture, progress)


def put_down_for_proxy(capture: Capture, progress: Progress, message: str) -> bool:
    """Have a capture wait, and try the proxy again. Return whether it was still held."""
    earlier = None if _has_got_further(capture, progress) else capture.proxy_failed_at
    failed_at = earlier or timezone.now()
    waits = {"proxy_failed_at": failed_at, "not_before": proxy_waits.next_try(failed_at), "message": message}
    return bool(_let_go(_still_held(capture), state=_state_after_halt(), **_counts(capture, progress) | waits))


def halt_for_room(captures: QuerySet[Capture], message: str) -> None:
    """Pause captures until the disk has room. What a person has ordered stands."""
    captures.filter(state__in=(_State.WAITING, _State.RUNNING), halt="").exclude(not_before__gt=timezone.now()).update(
        halt=_Halt.DISK,
        state=Case(When(state=_State.WAITING, then=Value(_State.PAUSED)), default=F("state")),
        not_before=timezone.now() + DISK_RETRY,
        message=message,
    )


def resume_for_room() -> None:
    paused = Capture.objects.filter(state=_State.PAUSED, halt=_Halt.DISK, not_before__lte=timezone.now())
    paused.update(state=_State.WAITING, halt="", message="")


def take_back_lapsed() -> int:
    """Take captures back from the workers that have let their leases run out. Return how many."""
    lapsed = LEASE.expired(Capture.objects.filter(state=_State.RUNNING))
    if not lapsed.exists():  # even an update of nothing waits for SQLite's one write lock
        return 0
    return _after_death(lapsed)


def take_back(capture: Capture, progress: Progress) -> None:
    """Release a capture whose process has died."""
    report(capture, progress)
    _after_death(_still_held(capture))


def _after_death(captures: QuerySet[Capture]) -> int:
    hopeless = When(deaths__gte=RETRY.max_tries - 1, then=Value(_State.INDEXING))  # the indexer ends every capture
    return _let_go(captures, state=Case(hopeless, default=_state_after_halt()), deaths=F("deaths") + 1)


def _state_after_halt() -> Case:
    return Case(
        When(halt="", then=Value(_State.WAITING)),
        When(halt=_Halt.STOP, then=Value(_State.INDEXING)),
        default=Value(_State.PAUSED),
    )


def _let_go(captures: QuerySet[Capture], **changes: Any) -> int:
    return LEASE.release(captures, worker="", **changes)


def _still_held(capture: Capture) -> QuerySet[Capture]:
    return same_attempt(capture).filter(state=_State.RUNNING)


def _update_held(capture: Capture, **changes: Any) -> None:
    update_row(Capture, {"id": capture.pk, "attempt": capture.attempt, "state": _State.RUNNING}, **changes)


def _contenders(captures: QuerySet[Capture]) -> list[Contender]:
    return [Contender(*row) for row in captures.values_list(*Contender._fields)]


def _counts(capture: Capture, progress: Progress) -> dict[str, Any]:
    """Return the counts to store. `capture` must be as it was when claimed."""
    if progress.urls < capture.url_count:  # it is still reading what its earlier attempts did
        return {}
    counts = counts_of(progress)
    if _has_got_further(capture, progress):
        counts["deaths"] = 0
        if capture.proxy_failed_at:
            counts |= {"proxy_failed_at": None, "message": ""}
    return counts


def _has_got_further(capture: Capture, progress: Progress) -> bool:
    return progress.urls >= capture.url_count + URLS_TO_CLEAR


def counts_of(progress: Progress) -> dict[str, Any]:
    return {
        "url_count": progress.urls,
        "byte_count": progress.bytes,
        "error_count": progress.errors,
        "queued_count": progress.queued,
    }
