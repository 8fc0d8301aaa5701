"""Putting crawled captures into the index, which ends them."""

import logging
import secrets
import shutil
from contextlib import suppress
from datetime import timedelta
from itertools import takewhile
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.captures.timeline import note_endings
from acquisition.index.loader import Load
from acquisition.models import Capture, WarcFile
from acquisition.models.captures import attempt_folder
from acquisition.signals import captures_finished
from acquisition.worker.capture_thread import engine_for, fault_message, latest_folder
from acquisition.worker.claims import RETRY
from core.db.writers import insert, update_row
from core.jobs import drain
from core.leases import Lease, LeaseLostError, is_database_trouble
from crawler.outcome import read_outcome
from crawler.shortages import is_full_disk, is_shortage, raise_if_shortage

LEASE = Lease(timedelta(seconds=45))
# Small captures share their queries and a transaction.
BATCH_SIZE = 100
SMALL_URLS = 100
SMALL_BYTES = 20_000_000

log = logging.getLogger(__name__)


class _NoRoomError(Exception):
    """An unfinished capture's files could not be closed."""


def index_waiting() -> None:
    drain(claim, index)


def claim() -> list[Capture] | None:
    """Claim the most urgent capture, with the plain small ones that follow it. Return None if there is none."""
    waiting = Capture.objects.filter(state=Capture.State.INDEXING).exclude(crawl_settings={})  # an import ends its own
    plain = Q(url_count__lte=SMALL_URLS, byte_count__lte=SMALL_BYTES, index_attempt=0, deaths=0, halt="", message="")
    in_line = LEASE.free(waiting).annotate(is_plain=ExpressionWrapper(plain, BooleanField()))
    first = list(in_line.order_by("priority", "pk").values_list("pk", "is_plain")[:BATCH_SIZE])
    if not first:
        return None
    ids = [pk for pk, _plain in takewhile(lambda row: row[1], first)] or [first[0][0]]
    token = f"index:{secrets.token_hex(8)}"
    LEASE.claim(waiting.filter(pk__in=ids), worker=token, index_attempt=F("index_attempt") + 1, deaths=F("deaths") + 1)
    return list(Capture.objects.filter(pk__in=ids, worker=token).order_by("pk"))


def index(captures: list[Capture]) -> None:
    """Index the captures that `claim` returned."""
    if len(captures) > 1:
        try:
            _index_together(captures)
            return
        except Exception:  # one by one, it is found which capture is at fault
            captures = list(Capture.objects.filter(pk__in=[one.pk for one in captures], worker=captures[0].worker))
    for capture in captures:
        with suppress(LeaseLostError):
            _index_or_fail(capture)


def _index_together(captures: list[Capture]) -> None:
    loads = [Load(capture, *finished) for capture in captures if (finished := read_outcome(capture.folder))]
    files = [file for load in loads for file in load.files()]
    resources = [row for load in loads for rows in load.resources() for row in rows]
    results = {load.capture.pk: load.results() for load in loads}
    for load in loads:
        _remove_earlier_attempts(load.capture)
    with LEASE.atomic():
        insert(files)
        for resource in resources:
            resource.file_id = resource.file.pk
        insert(resources)
        _end({capture: results.get(capture.pk, {"state": Capture.State.FAILED}) for capture in captures})


def _index_or_fail(capture: Capture) -> None:
    try:
        _index(capture)
    except LeaseLostError:
        raise
    except Exception as error:  # one damaged capture must not hold up the others for ever
        if isinstance(error, _NoRoomError) or is_database_trouble(error) or is_full_disk(error) or is_shortage(error):
            log.warning("%s cannot be indexed now (%s), and will be tried again.", capture, error)
            LEASE.renew(_held(capture), deaths=F("deaths") - 1)
        else:
            log.exception("%s could not be indexed", capture)
            _end({capture: {"state": Capture.State.FAILED, "message": fault_message(error)}})


def _index(capture: Capture) -> None:
    """Index one capture in many transactions, so that others can write in between."""
    if not RETRY.allows(capture.deaths):
        capture.message = _(
            "The worker crashed every time it ran this capture, so it was given up. Something on the site may be too "
            "large for the server's memory. Look at the end of the crawl log, and exclude what comes next."
        )
        if not RETRY.allows(capture.index_attempt):  # it was indexing that killed them, not crawling
            _end({capture: {"state": Capture.State.FAILED, "message": capture.message}})
            return
    with LEASE.kept(_held(capture)):
        _close_files(capture)
    finished = read_outcome(capture.folder)
    if not finished:  # it never began
        state = Capture.State.STOPPED if capture.stopped_early else Capture.State.FAILED
        _end({capture: {"state": state, "message": capture.message}})
        return
    load = Load(capture, *finished)
    with LEASE.kept(_held(capture)):  # a file may have to be read for its checksums
        files = load.files()
    with LEASE.atomic():
        LEASE.renew(_held(capture))
        if capture.index_attempt > 1:
            capture.resources.all().delete()
            capture.files.all().delete()
        WarcFile.objects.bulk_create(files)
    for resources in load.resources():
        with LEASE.atomic():
            LEASE.renew(_held(capture))
            insert(resources)
    _remove_earlier_attempts(capture)
    _end({capture: load.results()})


def _close_files(capture: Capture) -> None:
    """End the files of a capture that was stopped or broke off, so that what it got can be indexed.

    That is an attempt of its own, as a stalled worker may have the last.
    """
    if read_outcome(capture.folder) or not latest_folder(capture.pk, capture.attempt):
        return
    capture.attempt += 1
    LEASE.renew(_held(capture), attempt=capture.attempt)
    outcome = engine_for(capture).finish()
    if outcome.limit == "disk":
        raise _NoRoomError(outcome.problem)


def _remove_earlier_attempts(capture: Capture) -> None:
    """Remove the folders whose content the last attempt has. Once the capture has ended, nothing would find them."""
    for attempt in range(1, capture.attempt):
        shutil.rmtree(attempt_folder(capture.pk, attempt), onerror=_raise_if_shortage)


def _raise_if_shortage(_function: object, _path: str, details: Any) -> None:
    """Pass over a folder that is gone, or that a stalled worker is writing to, and will remove itself."""
    raise_if_shortage(details[1])


def _held(capture: Capture) -> QuerySet[Capture]:
    return Capture.objects.filter(**_claim_of(capture))


def _claim_of(capture: Capture) -> dict[str, Any]:
    return {"id": capture.pk, "state": Capture.State.INDEXING, "index_attempt": capture.index_attempt}


@LEASE.atomic()
def _end(results: dict[Capture, dict[str, Any]]) -> None:
    for capture, changes in results.items():
        changes |= {"deaths": 0, "finished_at": capture.finished_at or timezone.now()}
        if not update_row(Capture, _claim_of(capture), worker="", lease_until=None, **changes):
            raise LeaseLostError
        vars(capture).update(changes)
    note_endings(list(results))
    captures_finished.send(Capture, captures=list(results))
