"""Building the packages that were asked for, one at a time, each under a lease."""

import errno
import logging
import shutil
import threading
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import Error, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.worker.disk_space import free_bytes
from preservation.models.packages import Clearance, Package
from preservation.packages.formats import explained, note_package, write_package
from preservation.packages.progress import Progress
from preservation.packages.selection import Selection
from preservation.packages.warcs import bytes_in
from preservation.stores.copies import sha256_of

LEASE = timedelta(minutes=10)
HEARTBEAT_SECONDS = 1
MAX_FAILURES = 10  # with pauses that double from a minute: eight and a half hours in all

State = Package.State
log = logging.getLogger(__name__)
_one_at_a_time = threading.Lock()  # the worker's other threads stay free for indexing


class _ClaimLostError(Exception):
    """It was deleted or withdrawn, or this process stalled and another has taken over."""


def unclaimed() -> QuerySet[Package]:
    return Package.objects.filter(Q(held_until=None) | Q(held_until__lte=timezone.now()), state__in=Package.UNDER_WAY)


def build_waiting() -> None:
    while unclaimed().exists() and _one_at_a_time.acquire(blocking=False):
        try:
            if package := unclaimed().select_related("collection", "site", "capture__site").order_by("pk").first():
                build(package)
        finally:
            _one_at_a_time.release()


def build(package: Package) -> None:
    """Does nothing if another process is at it. Read the result from the database."""
    mine = unclaimed().filter(pk=package.pk, attempt=package.attempt)
    package.attempt += 1
    package.failures += 1  # counted beforehand, since a process that dies cannot count it afterwards
    counts = {"attempt": package.attempt, "failures": package.failures, "percent": 0}
    if not mine.update(state=State.RUNNING, held_until=timezone.now() + LEASE, **counts):
        return
    run, is_built = _Run(package), False
    try:
        run.run()
        is_built = True
    except _ClaimLostError:
        pass
    except ValidationError as error:
        run.fail(" ".join(error.messages))
    except (OSError, Error) as error:
        log.warning("The package %s could not be built (%s).", package, error)
        run.put_off(explained(error) if isinstance(error, OSError) else _("The database was busy."))
    except Exception:
        log.exception("The package %s could not be built", package)
        run.fail(_("Something unforeseen went wrong. The server's log has the details."))
    finally:
        if not is_built:
            shutil.rmtree(package.folder, ignore_errors=True)


class _Run:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._ours = Package.objects.filter(pk=package.pk, attempt=package.attempt, state=State.RUNNING)
        self._beaten = time.monotonic()

    def run(self) -> None:
        package = self._package
        if package.failures > MAX_FAILURES:
            raise ValidationError(_("The worker stopped every time that it took this up. Check the server's log."))
        selection = Selection(package.collection, package.site, package.capture, package.for_partners)
        _require_room(0 if package.format == Package.Format.METS else bytes_in(selection))
        scratch = package.folder / "scratch"
        scratch.mkdir(parents=True)
        progress = Progress(self._heartbeat)
        write_package(selection, package.format, scratch / "package", progress, zipped=True)
        with (scratch / "package").open("rb") as file:
            checksum = sha256_of(file, lambda block: progress.advance())
        (scratch / "package").rename(package.path)
        shutil.rmtree(scratch)
        self._finish(selection, size=package.path.stat().st_size, sha256=checksum)

    def fail(self, message: str) -> None:
        self._ours.update(state=State.FAILED, message=message, held_until=None, ended_at=timezone.now())

    def put_off(self, message: str) -> None:
        if self._package.failures >= MAX_FAILURES:
            self.fail(f"{message} {_('It was tried %d times.') % MAX_FAILURES}")
        else:
            pause = timedelta(minutes=2 ** (self._package.failures - 1))
            self._ours.update(state=State.WAITING, message=message, percent=0, held_until=timezone.now() + pause)

    def _heartbeat(self, percent: int) -> None:
        if time.monotonic() - self._beaten >= HEARTBEAT_SECONDS:
            self._beaten = time.monotonic()
            _require_room(0)
            self._keep_claim(percent=percent, held_until=timezone.now() + LEASE)

    def _keep_claim(self, **changes: Any) -> None:
        if not self._ours.update(**changes):
            raise _ClaimLostError

    @transaction.atomic
    def _finish(self, selection: Selection, **results: Any) -> None:
        results |= {"capture_count": len(selection.capture_ids), "ended_at": timezone.now()}
        self._keep_claim(state=State.FINISHED, percent=100, message="", held_until=None, **results)
        if selection.for_partners:
            basis = {
                "captures": sorted(selection.capture_ids),
                "earlier_captures": sorted(selection.source_ids - selection.capture_ids),
                "left_out": sorted(selection.closed),
            }
            Clearance.objects.update_or_create(basis, package=self._package)
        note_package(selection, self._package.format, self._package.requested_by)


def _require_room(size: int) -> None:
    """A package must not take the room that captures need."""
    if free_bytes() - size < settings.MIN_FREE_BYTES:
        raise OSError(errno.ENOSPC, "too little room")
