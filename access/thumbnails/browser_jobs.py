"""Doing the work that needs a browser, when nothing else wants doing.

It has a thread of its own, so that it takes no place from the worker's tasks and does not delay the worker's end.
"""

import logging
import threading
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import F, QuerySet
from django.utils import timezone

from access.models import Chore
from acquisition.models import Capture
from crawler.browser.chromium import absence

LEASE = timedelta(minutes=30)
MOST_TRIES = 3
CROWD = 20  # running captures, for which the machine is left alone

log = logging.getLogger(__name__)
_kinds: list[tuple[Any, Callable[[Any], None]]] = []
_working = threading.Lock()


def register(model: type[Chore], do: Callable[[Any], None], *, first: bool = False) -> None:
    """A kind that goes `first` is done before the others. `do` ends by calling `finish`."""
    _kinds.insert(0 if first else len(_kinds), (model, do))


def ask_for(model: Any, capture_ids: Iterable[int], *, later: bool = False, is_wanted: bool = False) -> None:
    """Whether or not it was done before. Work that is under way is not kept. `later` lets an erasure end first."""
    rows = [model(capture_id=pk, due_at=timezone.now() + later * LEASE, is_wanted=is_wanted) for pk in capture_ids]
    model.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["capture"], update_fields=["due_at", "tries", "is_wanted"]
    )


def finish(chore: Chore, **results: Any) -> bool:
    """False if the claim was lost meanwhile, or the capture has changed."""
    return bool(_unchanged(chore).update(due_at=None, is_wanted=False, done_at=timezone.now(), **results))


def start() -> None:
    if not absence() and _working.acquire(blocking=False):
        threading.Thread(target=_work, name="chores", daemon=True).start()


def do_next() -> bool:
    """What someone is waiting for, and then the newest capture's. False if there is nothing to do now."""
    for is_wanted in (True,) if _is_busy() else (True, False):
        for model, do in _kinds:
            due = model.objects.filter(due_at__isnull=False, due_at__lte=timezone.now(), is_wanted=is_wanted)
            due = due.filter(capture__state=Capture.State.FINISHED).select_related("capture__site")
            if chore := due.order_by("-pk").first():
                _attempt(chore, do)
                return True
    return False


def _work() -> None:
    try:
        while do_next():
            pass
    except Exception:  # such as a database that has gone away; the next sweep starts again
        log.exception("Thumbnails and visual checks were interrupted.")
    finally:
        connection.close()
        _working.release()


def _attempt(chore: Chore, do: Callable[[Any], None]) -> None:
    if chore.tries >= MOST_TRIES:
        _unchanged(chore).update(due_at=None, is_wanted=False)
        return
    lease = timezone.now() + LEASE
    if not _unchanged(chore).update(due_at=lease, tries=F("tries") + 1):
        return
    chore.due_at = lease
    try:
        do(chore)
    except Exception as error:  # one capture must not hold up the rest; it is tried again when its lease is up
        log.warning("%s could not be made: %r", chore, error)


def _unchanged(chore: Any) -> QuerySet:
    return type(chore).objects.filter(pk=chore.pk, due_at=chore.due_at)


def _is_busy() -> bool:
    captures = Capture.objects.all()
    being_indexed = captures.filter(state=Capture.State.INDEXING, index_attempt__lte=1)
    return being_indexed.exists() or captures.filter(state=Capture.State.RUNNING)[CROWD:].exists()
