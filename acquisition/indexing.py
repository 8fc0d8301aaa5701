"""Loading a capture's index file into the database, which ends the capture."""

import hashlib
import logging
import shutil
import threading
from contextlib import nullcontext
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.claims import MAX_DEATHS, counts_of
from acquisition.endings import note_ending
from acquisition.models import Capture, Resource, WarcFile
from acquisition.originals import originals_of
from acquisition.running import engine_for, fault_message, is_full_disk, latest_folder
from acquisition.signals import capture_finished
from collection.batches import BATCH, batches
from collection.text import printable
from crawler.index import Entry, read_index
from crawler.keys import url_key
from crawler.outcome import Outcome, read_outcome

LEASE = timedelta(minutes=2)

log = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()  # more threads would only wait for each other's writes
_asked = threading.Event()


class _ClaimLostError(Exception):
    """This process stalled, and another is indexing the capture."""


class _NoRoomError(Exception):
    """A stopped capture's files could not be closed."""


def index_waiting() -> None:
    _asked.set()
    while _asked.is_set() and _one_at_a_time.acquire(blocking=False):
        try:
            _asked.clear()
            while captures := list(_unclaimed().order_by("priority", "pk")[:50]):
                for capture in captures:
                    _claim_and_index(capture)
        finally:
            _one_at_a_time.release()


def _unclaimed() -> QuerySet[Capture]:
    return Capture.objects.filter(Q(lease_until=None) | Q(lease_until__lt=timezone.now()), state=Capture.State.INDEXING)


def _claim_and_index(capture: Capture) -> None:
    same = _unclaimed().filter(pk=capture.pk, index_attempt=capture.index_attempt)
    capture.index_attempt += 1
    # Counted as a death beforehand, since a process that dies cannot count it afterwards.
    if not same.update(index_attempt=capture.index_attempt, lease_until=timezone.now() + LEASE, deaths=F("deaths") + 1):
        return
    try:
        try:
            _index(capture)
        except _ClaimLostError:
            raise
        except Exception as error:  # one damaged capture must not hold up the others for ever
            if isinstance(error, OperationalError | InterfaceError | _NoRoomError) or is_full_disk(error):
                log.warning("%s cannot be indexed now (%s), and will be tried again.", capture, error)
                _keep_claim(capture, deaths=capture.deaths)
            else:
                log.exception("%s could not be indexed", capture)
                _end(capture, Capture.State.FAILED, message=fault_message(error))
    except _ClaimLostError:
        return


def _index(capture: Capture) -> None:
    if capture.deaths >= MAX_DEATHS:
        message = _(
            "The worker died every time that it took up this capture, so it was given up. Something on the site may "
            "be too much for the server's memory: look at the end of the crawl log, and exclude what comes next."
        )
        _end(capture, Capture.State.FAILED, message=message)
        return
    if capture.stopped_early:
        _close_files(capture)
    if not (finished := read_outcome(capture.folder)):  # it never began, or it broke off and its message says why
        _end(capture, Capture.State.STOPPED if capture.stopped_early else Capture.State.FAILED)
        return
    outcome, progress = finished
    files = [_described(capture, path) for path in sorted(capture.folder.glob("*.warc.gz"))]
    entry_url = next((seed.final_url for seed in outcome.seeds if seed.captured), "")
    without_seed = Capture.State.STOPPED if capture.stopped_early else Capture.State.FAILED
    # A large capture takes many transactions, so that others can write in between.
    with transaction.atomic() if progress.urls < BATCH else nullcontext():
        captured_at, orphans = _load(capture, files, entry_url)
        _end(
            capture,
            Capture.State.FINISHED if entry_url else without_seed,
            entry_url=entry_url,
            captured_at=captured_at,
            message=_message(capture, outcome, orphans),
            **counts_of(progress),
        )
    for folder in capture.folder.parent.iterdir() if capture.attempt > 1 else ():
        if folder != capture.folder:
            shutil.rmtree(folder, ignore_errors=True)  # of an attempt that was cut short


def _close_files(capture: Capture) -> None:
    """End a stopped capture's files for good. That is an attempt of its own, as a stalled worker may have the last."""
    if read_outcome(capture.folder) or not latest_folder(capture.pk, capture.attempt):
        return
    capture.attempt += 1
    _keep_claim(capture, attempt=capture.attempt)
    if (outcome := engine_for(capture).finish()).limit == "disk":
        raise _NoRoomError(outcome.problem)


def _described(capture: Capture, path: Path) -> WarcFile:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    if (size := path.stat().st_size) > 10_000_000:  # that took a while
        _keep_claim(capture)
    return WarcFile(
        capture=capture, name=path.relative_to(settings.CAPTURES_DIR).as_posix(), size=size, sha256=checksum
    )


def _load(capture: Capture, files: list[WarcFile], entry_url: str) -> tuple[datetime | None, int]:
    """Returns when the entry page was fetched, and how many revisits have lost their originals."""
    with transaction.atomic(savepoint=False):
        _keep_claim(capture)
        if capture.index_attempt > 1:
            capture.resources.all().delete()
            capture.files.all().delete()
        by_name = {str(file): file for file in WarcFile.objects.bulk_create(files)}
    captured_at, orphans = None, 0
    for entries in batches(read_index(capture.folder)):
        resources = _resources(capture, entries, by_name)
        orphans += len(entries) - len(resources)
        captured_at = next((row.at for row in resources if row.url == entry_url), captured_at)
        with transaction.atomic(savepoint=False):
            _keep_claim(capture)
            Resource.objects.bulk_create(resources)
    return captured_at, orphans


def _resources(capture: Capture, entries: list[Entry], files: dict[str, WarcFile]) -> list[Resource]:
    originals = originals_of(capture.site_id, [entry for entry in entries if entry.revisit])
    return [
        Resource(
            capture_id=capture.pk,
            url=entry.url,
            key=url_key(entry.url),
            at=datetime.fromisoformat(entry.date),
            status=entry.status,
            mime=printable(entry.mime)[:100],
            redirect=entry.redirect,
            digest=entry.digest,
            size=entry.size,
            file_id=files[entry.filename].pk,
            offset=entry.offset,
            length=entry.length,
            original_id=originals.get(entry),
        )
        for entry in entries
        if not entry.revisit or entry in originals
    ]


def _message(capture: Capture, outcome: Outcome, orphans: int) -> str:
    several = len(outcome.seeds) > 1
    reached = [seed for seed in outcome.seeds if seed.status or not capture.stopped_early]
    lines = [f"{seed.url}: " * several + text for seed in reached if (text := seed.problem or seed.note)]
    if capture.stopped_early:
        text = ngettext("Stopped early, with %s URL left.", "Stopped early, with %s URLs left.", outcome.left)
        lines += [text % f"{outcome.left:,}", capture.message]
    if orphans:
        text = ngettext(
            "%s unchanged URL is missing: the earlier capture that held it was deleted meanwhile.",
            "%s unchanged URLs are missing: the earlier capture that held them was deleted meanwhile.",
            orphans,
        )
        lines += [text % f"{orphans:,}", _("Capture the site again.")]
    if not capture.is_test:  # which is meant to reach its limits
        lines.append(outcome.problem)
    return printable("\n".join(filter(None, lines)))


def _keep_claim(capture: Capture, **changes: Any) -> None:
    ours = Capture.objects.filter(pk=capture.pk, state=Capture.State.INDEXING, index_attempt=capture.index_attempt)
    if not ours.update(**({"lease_until": timezone.now() + LEASE} | changes)):
        raise _ClaimLostError


def _end(capture: Capture, state: str, **results: Any) -> None:
    results |= {"state": state, "lease_until": None, "deaths": 0, "finished_at": capture.finished_at or timezone.now()}
    with transaction.atomic():
        _keep_claim(capture, **results)
        vars(capture).update(results)
        note_ending(capture)
        capture_finished.send(Capture, capture=capture)
