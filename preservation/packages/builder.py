"""Building the packages that were asked for, one at a time, each under a lease."""

import errno
import logging
import shutil
import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import Error, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.worker.disk_space import free_bytes
from core.leases import Lease, LeaseLostError, RetryPolicy, same_attempt
from preservation.models.packages import Clearance, Package
from preservation.packages.formats import explained, note_package, write_package
from preservation.packages.selection import Selection
from preservation.packages.targets import Progress
from preservation.packages.warcs import bytes_in
from preservation.stores.copies import sha256_of

LEASE = Lease(timedelta(minutes=10), "held_until")
RETRY = RetryPolicy(max_tries=10, first_pause=timedelta(minutes=1))  # eight and a half hours in all
HEARTBEAT_SECONDS = 1

State = Package.State
log = logging.getLogger(__name__)


def next_package() -> Package | None:
    return _unclaimed().select_related("collection", "site", "capture__site").order_by("pk").first()


def build(package: Package) -> None:
    """Build a package, unless another process is building it. Read the result from the database."""
    if not LEASE.claim_attempt(_unclaimed(), package, state=State.RUNNING, failures=package.failures + 1, percent=0):
        return
    run = _Run(package)
    is_built = False
    try:
        run.run()
        is_built = True
    except LeaseLostError:
        pass
    except ValidationError as error:
        run.fail(" ".join(error.messages))
    except (OSError, Error) as error:
        log.warning("The package %s could not be built (%s).", package, error)
        run.put_off(explained(error) if isinstance(error, OSError) else _("The database was busy."))
    except Exception:
        log.exception("The package %s could not be built", package)
        run.fail(_("An unexpected error occurred. The server's log has the details."))
    finally:
        if not is_built:
            shutil.rmtree(package.folder, ignore_errors=True)


class _Run:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._held = same_attempt(package).filter(state=State.RUNNING)
        self._beaten = time.monotonic()

    def run(self) -> None:
        package = self._package
        if not RETRY.allows(package.failures):
            raise ValidationError(_("The worker stopped every time it tried to build this. Check the server's log."))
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
        LEASE.release(self._held, state=State.FAILED, message=message, ended_at=timezone.now())

    def put_off(self, message: str) -> None:
        tries = self._package.failures
        if RETRY.allows(tries + 1):
            LEASE.postpone(self._held, RETRY.pause_after(tries), state=State.WAITING, message=message, percent=0)
        else:
            self.fail(f"{message} {_('It was tried %d times.') % tries}")

    def _heartbeat(self, percent: int) -> None:
        if time.monotonic() - self._beaten >= HEARTBEAT_SECONDS:
            self._beaten = time.monotonic()
            _require_room(0)
            LEASE.renew(self._held, percent=percent)

    @transaction.atomic
    def _finish(self, selection: Selection, **results: Any) -> None:
        results |= {"capture_count": len(selection.capture_ids), "ended_at": timezone.now()}
        LEASE.finish(self._held, state=State.FINISHED, percent=100, message="", **results)
        if selection.for_partners:
            basis = {
                "captures": sorted(selection.capture_ids),
                "earlier_captures": sorted(selection.source_ids - selection.capture_ids),
                "left_out": sorted(selection.closed),
            }
            Clearance.objects.update_or_create(basis, package=self._package)
        note_package(selection, self._package.format, self._package.requested_by)


def _unclaimed() -> QuerySet[Package]:
    return LEASE.free(Package.objects.filter(state__in=Package.UNDER_WAY))


def _require_room(size: int) -> None:
    """Raise OSError if a package of this size would take the room that captures need."""
    if free_bytes() - size < settings.MIN_FREE_BYTES:
        raise OSError(errno.ENOSPC, "too little room")
