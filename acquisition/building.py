"""Building a package or a dataset under a lease, and taking its file back."""

import errno
import logging
import shutil
import time
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import Error, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models.builds import Build
from acquisition.worker.disk_space import free_bytes
from core.leases import Lease, LeaseLostError, RetryPolicy, same_attempt

LEASE = Lease(timedelta(minutes=10), "held_until")
RETRY = RetryPolicy(max_tries=10, first_pause=timedelta(minutes=1))  # eight and a half hours in all
HEARTBEAT_SECONDS = 1

B = TypeVar("B", bound=Build)
State = Build.State
log = logging.getLogger(__name__)


class Attempt:
    """One try at a build. A subclass supplies `write`."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._beaten = time.monotonic()

    def write(self) -> None:
        """Write the file in the build's folder, calling `heartbeat` often, and end with `finish`."""
        raise NotImplementedError

    def run(self) -> None:
        """Build it, unless another process is building it. Read the result from the database."""
        build = self._build
        claim = {"state": State.RUNNING, "failures": build.failures + 1, "percent": 0}
        if not LEASE.claim_attempt(unclaimed(type(build)), build, **claim):
            return
        is_built = False
        try:
            if not RETRY.allows(build.failures):
                raise ValidationError(_("The worker stopped each time it tried to build this. Check the server's log."))
            self.write()
            is_built = True
        except LeaseLostError:
            pass
        except ValidationError as error:
            self._fail(" ".join(error.messages))
        except (OSError, Error) as error:
            log.warning("%s could not be built (%s).", build, error)
            self._put_off(explained(error) if isinstance(error, OSError) else _("The database was busy."))
        except Exception:
            log.exception("%s could not be built", build)
            self._fail(_("An unexpected error occurred. The server's log has the details."))
        finally:
            if not is_built:
                shutil.rmtree(build.folder, ignore_errors=True)

    def heartbeat(self, percent: int) -> None:
        if time.monotonic() - self._beaten >= HEARTBEAT_SECONDS:
            self._beaten = time.monotonic()
            require_room(0)
            LEASE.renew(self.held, percent=percent)

    def finish(self, **results: Any) -> None:
        LEASE.finish(self.held, state=State.FINISHED, percent=100, message="", ended_at=timezone.now(), **results)

    @property
    def held(self) -> QuerySet:
        return same_attempt(self._build).filter(state=State.RUNNING)

    def _fail(self, message: str) -> None:
        LEASE.release(self.held, state=State.FAILED, message=message, ended_at=timezone.now())

    def _put_off(self, message: str) -> None:
        tries = self._build.failures
        if RETRY.allows(tries + 1):
            LEASE.postpone(self.held, RETRY.pause_after(tries), state=State.WAITING, message=message, percent=0)
        else:
            self._fail(f"{message} {_('It was tried %d times.') % tries}")


def unclaimed(model: type[B]) -> QuerySet[B]:
    return LEASE.free(model._default_manager.filter(state__in=Build.UNDER_WAY))


def require_room(size: int) -> None:
    """Raise OSError if a file of this size would take the room that captures need."""
    if free_bytes() - size < settings.MIN_FREE_BYTES:
        raise OSError(errno.ENOSPC, "too little room")


def explained(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _("The disk is full, or nearly.")
    if error.errno == errno.EAGAIN:
        return _("An erasure is replacing some of its files.")
    if isinstance(error, FileNotFoundError):
        return _("A WARC file is missing from its store. `gleanery verify` restores it from a replica.")
    return _("A store could not be read or written.")


def withdraw(builds: QuerySet, reason: str, **cleared: Any) -> None:
    """Delete the files of those that are ready, and restart those being built. `cleared` are further changes."""
    folders = [each.folder for each in builds.filter(state__in=[State.RUNNING, State.FINISHED])]
    builds.filter(state=State.RUNNING).update(state=State.WAITING, held_until=None, percent=0)
    builds.filter(state=State.FINISHED).update(state=State.WITHDRAWN, message=reason, size=None, sha256="", **cleared)
    for folder in folders:
        transaction.on_commit(partial(shutil.rmtree, folder, ignore_errors=True))


def remove_unowned(parent: Path, model: type[Build]) -> None:
    """Remove the folders that no build owns, as after a crash or a restore."""
    folders = list(parent.glob("*"))  # first: a folder is made only after its claim
    owned = {each.folder for each in model._default_manager.filter(state__in=[State.RUNNING, State.FINISHED])}
    for folder in set(folders) - owned:
        shutil.rmtree(folder, ignore_errors=True)
