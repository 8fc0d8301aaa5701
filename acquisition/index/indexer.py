"""Putting crawled captures into the index, which ends them."""

import logging
import secrets
import shutil
from contextlib import suppress
from datetime import timedelta
from itertools import takewhile
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import BooleanField, ExpressionWrapper, F, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.captures.timeline import note_endings
from acquisition.index.loader import Load
from acquisition.models import Capture, Resource, WarcFile
from acquisition.signals import captures_finished
from acquisition.worker.capture_thread import engine_for, fault_message, is_full_disk, latest_folder
from acquisition.worker.claims import MAX_DEATHS
from core.jobs import Runs
from crawler.outcome import read_outcome

LEASE = timedelta(minutes=2)
# Small captures share their queries and a transaction.
TOGETHER, SMALL_URLS, SMALL_BYTES = 40, 100, 20_000_000

log = logging.getLogger(__name__)
_runs = Runs()


class _ClaimLostError(Exception):
    """This process stalled, and another is indexing the capture."""


class _NoRoomError(Exception):
    """An unfinished capture's files could not be closed."""


def index_waiting() -> None:
    _runs.run(_index_next)


def _index_next() -> bool:
    if (captures := claim()) is not None:
        index(captures)
    return captures is not None


def claim() -> list[Capture] | None:
    """The most urgent capture, with the plain small ones that follow it. None if there is nothing to do."""
    now, token = timezone.now(), f"index:{secrets.token_hex(8)}"
    free = Capture.objects.filter(Q(lease_until=None) | Q(lease_until__lt=now), state=Capture.State.INDEXING)
    plain = Q(url_count__lte=SMALL_URLS, byte_count__lte=SMALL_BYTES, index_attempt=0, deaths=0, halt="", message="")
    in_line = free.annotate(is_plain=ExpressionWrapper(plain, BooleanField())).order_by("priority", "pk")
    if not (first := list(in_line.values_list("pk", "is_plain")[:TOGETHER])):
        return None
    ids = [pk for pk, _plain in takewhile(lambda row: row[1], first)] or [first[0][0]]
    # Counted as a death beforehand, since a process that dies cannot count it afterwards.
    free.filter(pk__in=ids).update(
        worker=token, lease_until=now + LEASE, index_attempt=F("index_attempt") + 1, deaths=F("deaths") + 1
    )
    return list(Capture.objects.filter(pk__in=ids, worker=token).order_by("pk"))


def index(captures: list[Capture]) -> None:
    """Those that `claim` gave."""
    if len(captures) > 1:
        try:
            _index_together(captures)
            return
        except Exception:  # one by one, it is found which capture is at fault
            captures = list(Capture.objects.filter(pk__in=[one.pk for one in captures], worker=captures[0].worker))
    for capture in captures:
        with suppress(_ClaimLostError):
            _index_or_fail(capture)


def _index_together(captures: list[Capture]) -> None:
    loads = [Load(capture, *finished) for capture in captures if (finished := read_outcome(capture.folder))]
    files = [file for load in loads for file in load.files()]
    resources = [row for load in loads for rows in load.resources() for row in rows]
    results = {load.capture.pk: load.results() for load in loads}
    with transaction.atomic():
        WarcFile.objects.bulk_create(files)
        Resource.objects.bulk_create(resources)
        _end({capture: results.get(capture.pk, {"state": Capture.State.FAILED}) for capture in captures})
    for load in loads:
        _remove_earlier_attempts(load.capture)


def _index_or_fail(capture: Capture) -> None:
    try:
        _index(capture)
    except _ClaimLostError:
        raise
    except Exception as error:  # one damaged capture must not hold up the others for ever
        if isinstance(error, OperationalError | InterfaceError | _NoRoomError) or is_full_disk(error):
            log.warning("%s cannot be indexed now (%s), and will be tried again.", capture, error)
            _keep_claim(capture, deaths=F("deaths") - 1)
        else:
            log.exception("%s could not be indexed", capture)
            _end({capture: {"state": Capture.State.FAILED, "message": fault_message(error)}})


def _index(capture: Capture) -> None:
    """In many transactions, so that others can write in between."""
    if capture.deaths > MAX_DEATHS:
        capture.message = _(
            "The worker died every time that it took up this capture, so it was given up. Something on the site may "
            "be too much for the server's memory: look at the end of the crawl log, and exclude what comes next."
        )
        if capture.index_attempt > MAX_DEATHS:  # it was indexing that killed them, not crawling
            _end({capture: {"state": Capture.State.FAILED, "message": capture.message}})
            return
    _close_files(capture)
    if not (finished := read_outcome(capture.folder)):  # it never began
        state = Capture.State.STOPPED if capture.stopped_early else Capture.State.FAILED
        _end({capture: {"state": state, "message": capture.message}})
        return
    load = Load(capture, *finished)
    files = load.files(lambda: _keep_claim(capture))
    with transaction.atomic():
        _keep_claim(capture)
        if capture.index_attempt > 1:
            capture.resources.all().delete()
            capture.files.all().delete()
        WarcFile.objects.bulk_create(files)
    for resources in load.resources():
        with transaction.atomic():
            _keep_claim(capture)
            Resource.objects.bulk_create(resources)
    _end({capture: load.results()})
    _remove_earlier_attempts(capture)


def _close_files(capture: Capture) -> None:
    """End the files of a capture that was stopped or broke off, so that what it got can be indexed.

    That is an attempt of its own, as a stalled worker may have the last.
    """
    if read_outcome(capture.folder) or not latest_folder(capture.pk, capture.attempt):
        return
    capture.attempt += 1
    _keep_claim(capture, attempt=capture.attempt)
    if (outcome := engine_for(capture).finish()).limit == "disk":
        raise _NoRoomError(outcome.problem)


def _remove_earlier_attempts(capture: Capture) -> None:
    for folder in capture.folder.parent.iterdir() if capture.attempt > 1 else ():
        if folder != capture.folder:
            shutil.rmtree(folder, ignore_errors=True)


def _keep_claim(capture: Capture, **changes: Any) -> None:
    ours = Capture.objects.filter(pk=capture.pk, state=Capture.State.INDEXING, index_attempt=capture.index_attempt)
    if not ours.update(**({"lease_until": timezone.now() + LEASE} | changes)):
        raise _ClaimLostError


@transaction.atomic
def _end(results: dict[Capture, dict[str, Any]]) -> None:
    for capture, changes in results.items():
        changes |= {"lease_until": None, "deaths": 0, "finished_at": capture.finished_at or timezone.now()}
        _keep_claim(capture, worker="", **changes)
        vars(capture).update(changes)
    note_endings(list(results))
    captures_finished.send(Capture, captures=list(results))
