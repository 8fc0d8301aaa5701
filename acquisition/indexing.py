"""Loading a capture's index file into the database, which ends the capture."""

import hashlib
import logging
import shutil
import threading
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import OperationalError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import Capture, Resource, WarcFile
from acquisition.originals import originals_among
from acquisition.running import fault_message
from acquisition.signals import capture_finished
from collection.batches import batches
from collection.text import printable
from collection.timeline import note
from crawler.index import Entry, read_index
from crawler.keys import url_key
from crawler.outcome import Outcome, read_outcome

LEASE = timedelta(minutes=2)

log = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()  # more threads would only wait for each other's writes


class _ClaimLostError(Exception):
    """This process stalled, and another is indexing the capture."""


def index_waiting() -> None:
    if not _one_at_a_time.acquire(blocking=False):
        return
    try:
        while captures := list(_unclaimed().order_by("pk")[:100]):
            for capture in captures:
                _claim_and_index(capture)
    finally:
        _one_at_a_time.release()


def _unclaimed() -> QuerySet[Capture]:
    return Capture.objects.filter(Q(lease_until=None) | Q(lease_until__lt=timezone.now()), state=Capture.State.INDEXING)


def _claim_and_index(capture: Capture) -> None:
    same = _unclaimed().filter(pk=capture.pk, index_attempt=capture.index_attempt)
    capture.index_attempt += 1
    if not same.update(index_attempt=capture.index_attempt, lease_until=timezone.now() + LEASE):
        return
    try:
        _index(capture)
    except _ClaimLostError:
        return
    except OperationalError:
        raise  # the database's trouble, not the capture's: it is tried again when the lease runs out
    except Exception as error:  # one damaged capture must not hold up the others for ever
        log.exception("%s could not be indexed", capture)
        _end(capture, Capture.State.FAILED, message=fault_message(error))


def _index(capture: Capture) -> None:
    if not (finished := read_outcome(capture.folder)):  # it broke off, and its message says why
        _end(capture, Capture.State.FAILED)
        return
    outcome = finished[0]
    entry_url = next((seed.final_url for seed in outcome.seeds if seed.captured), "")
    if capture.index_attempt > 1:
        with transaction.atomic():
            _keep_claim(capture)
            capture.resources.all().delete()
            capture.files.all().delete()
    files = {path.name: _register(capture, path) for path in sorted(capture.folder.glob("*.warc.gz"))}
    captured_at = None
    for entries in batches(read_index(capture.folder)):
        resources = _resources(capture, entries, files)
        captured_at = next((row.at for row in resources if row.url == entry_url), captured_at)
        with transaction.atomic():
            _keep_claim(capture)
            Resource.objects.bulk_create(resources)
    state = Capture.State.FINISHED if entry_url else Capture.State.FAILED
    _end(capture, state, entry_url=entry_url, captured_at=captured_at, message=_message(outcome))
    for folder in capture.folder.parent.iterdir():
        if folder != capture.folder:
            shutil.rmtree(folder, ignore_errors=True)  # of an attempt that was cut short


def _register(capture: Capture, path: Path) -> WarcFile:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    name = path.relative_to(settings.CAPTURES_DIR).as_posix()
    with transaction.atomic():
        _keep_claim(capture)
        return capture.files.create(name=name, size=path.stat().st_size, sha256=checksum)


def _resources(capture: Capture, entries: list[Entry], files: dict[str, WarcFile]) -> list[Resource]:
    repeated = {entry.digest for entry in entries if entry.revisit}
    originals = originals_among(capture.site_id, repeated) if repeated else {}
    return [
        Resource(
            capture=capture,
            url=entry.url,
            key=url_key(entry.url),
            at=datetime.fromisoformat(entry.date),
            status=entry.status,
            mime=printable(entry.mime)[:100],
            redirect=entry.redirect,
            digest=entry.digest,
            size=entry.size,
            file=files[entry.filename],
            offset=entry.offset,
            length=entry.length,
            original_id=originals[entry.digest] if entry.revisit else None,
        )
        for entry in entries
    ]


def _message(outcome: Outcome) -> str:
    several = len(outcome.seeds) > 1
    lines = [f"{seed.url}: " * several + text for seed in outcome.seeds if (text := seed.problem or seed.note)]
    return printable("\n".join([*lines, outcome.problem]).strip())


def _keep_claim(capture: Capture, **changes: Any) -> None:
    ours = Capture.objects.filter(pk=capture.pk, state=Capture.State.INDEXING, index_attempt=capture.index_attempt)
    if not ours.update(**({"lease_until": timezone.now() + LEASE} | changes)):
        raise _ClaimLostError


@transaction.atomic
def _end(capture: Capture, state: str, **results: Any) -> None:
    _keep_claim(capture, state=state, lease_until=None, **results)
    vars(capture).update(results, state=state)
    if state == Capture.State.FINISHED:
        text = ngettext("Captured: %s URL", "Captured: %s URLs", capture.url_count) % f"{capture.url_count:,}"
    else:
        text = _("Capture failed: %(why)s") % {"why": capture.message}
    note([capture.site_id], None, f"capture-{state}", text)
    capture_finished.send(Capture, capture=capture)
