"""Running patches in the crawl worker, so that they keep the same pauses at a host as its captures do."""

import logging
import shutil
import threading
import time
from collections.abc import Callable

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from acquisition.captures.blockers import blocked
from acquisition.captures.sign_ins import credentials_to_add_to
from acquisition.models import Patch, Resource
from acquisition.models.captures import FIRST_PRIORITY
from acquisition.repairs.feed import Feed
from acquisition.worker import disk_space
from acquisition.worker.capture_thread import fault_message
from acquisition.worker.claims import DISK_RETRY, LEASE, RETRY
from core.jobs import enqueue_on_commit
from core.leases import LeaseLostError, same_attempt
from crawler.outcome import SIGN_IN_FAILED
from crawler.patching import PatchEngine, Wanted
from crawler.politeness import Gate
from crawler.repair import RepairEngine
from crawler.settings import Settings
from crawler.shortages import ProxyDownError, is_full_disk, is_shortage

AT_ONCE = 20  # and as many repairs, which must not wait behind the others
LOOK_SECONDS = 1.0
RENEW_SECONDS = 10

log = logging.getLogger(__name__)


class _Run(threading.Thread):
    """One patch's thread, which never touches the database. A reviewer is waiting, so it goes first at a host."""

    def __init__(self, patch: Patch, gate: Gate) -> None:
        super().__init__(name=f"patch-{patch.pk}", daemon=True)
        self.patch = patch
        self.problem = ""
        self.must_wait = False  # for what this machine lacks
        self.awaits_proxy = False
        held = Resource.objects.filter(capture=patch.capture_id, status__range=(200, 299))
        repair = getattr(patch, "repair", None)
        self.engine = (RepairEngine if repair else PatchEngine)(
            Settings.from_json(patch.crawl_settings),
            patch.folder,
            f"gleanery-{patch.capture_id}-{patch.folder.name}",
            [Wanted(*each) for each in patch.wanted],
            held.values_list("url", flat=True),
            guard=settings.NETWORK_GUARD,
            gate=gate,
            priority=FIRST_PRIORITY,
            credentials=credentials_to_add_to(patch.capture),
        )
        self.feed = Feed(repair, self.engine) if repair and isinstance(self.engine, RepairEngine) else None

    def run(self) -> None:
        try:
            outcome = self.engine.run()
            self.must_wait = outcome.limit == "disk"
            if outcome.limit == SIGN_IN_FAILED:
                self.problem = outcome.problem
        except ProxyDownError as error:
            self.problem = str(error)
            self.awaits_proxy = not isinstance(self.engine, RepairEngine)  # a repair's reviewer is told at once
            if self.awaits_proxy:
                shutil.rmtree(self.patch.folder, ignore_errors=True)  # the next try takes this one's number
        except Exception as error:  # whatever it was, the patch must not stay running
            self.must_wait = is_full_disk(error) or is_shortage(error)
            if not self.must_wait:
                log.exception("%s broke off", self.patch)
                self.problem = fault_message(error)


class PatchRuns:
    """The patches that a dispatcher runs. One that is interrupted begins again, in a new folder."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []
        self._looked = self._renewed = 0.0

    @property
    def is_repairing(self) -> bool:
        """Return whether a reviewer's page may be waiting for the next turn."""
        return any(run.feed for run in self._runs)

    def turn(self, gate: Gate, may_start: Callable[[], bool]) -> None:
        for run in [run for run in self._runs if not run.is_alive()]:
            if run.feed:
                run.feed.store_results()
            if run.awaits_proxy:  # for however long, so the try is not counted
                waits = {"state": Patch.State.WAITING, "attempt": F("attempt") - 1, "message": run.problem}
                LEASE.postpone(_held(run.patch), DISK_RETRY, **waits)
            elif run.must_wait:
                LEASE.postpone(_held(run.patch), DISK_RETRY, state=Patch.State.WAITING)
            else:
                _hand_on(run.patch, run.problem)
            self._runs.remove(run)
        if self._runs and time.monotonic() - self._renewed >= RENEW_SECONDS:
            self._renew()
        if time.monotonic() - self._looked >= LOOK_SECONDS:
            self._looked = time.monotonic()
            for patch in self._next():
                if may_start() and disk_space.has_room():
                    self._start(patch, gate)
        for run in self._runs:
            if run.feed:
                run.feed.turn()

    def _next(self) -> list[Patch]:
        free = _free().select_related("capture")
        if not free.exists():
            return []
        repairs = sum(bool(run.feed) for run in self._runs)
        others = min(len(self._runs) - repairs, AT_ONCE)
        return [*free.exclude(repair=None)[: AT_ONCE - repairs], *free.filter(repair=None)[: AT_ONCE - others]]

    def wind_down(self) -> None:
        for run in self._runs:
            run.engine.stop()
            LEASE.release(_held(run.patch), state=Patch.State.WAITING)

    def _renew(self) -> None:
        for run in self._runs:
            try:
                LEASE.renew(_held(run.patch))
            except LeaseLostError:
                run.feed = None
                run.engine.stop()
        self._renewed = time.monotonic()

    def _start(self, patch: Patch, gate: Gate) -> None:
        if not LEASE.claim_attempt(_free(), patch, state=Patch.State.RUNNING):
            return
        if not RETRY.allows(patch.attempt):
            _hand_on(patch, _("The worker was interrupted every time it ran this patch."))
        elif forbidden := blocked([patch.capture.site_id]):  # since the patch was asked for
            _hand_on(patch, forbidden[patch.capture.site_id])
        else:
            run = _Run(patch, gate)
            run.start()
            self._runs.append(run)


def _free() -> QuerySet[Patch]:
    return LEASE.free(Patch.objects.filter(state__in=[Patch.State.WAITING, Patch.State.RUNNING]))


def _held(patch: Patch) -> QuerySet[Patch]:
    return same_attempt(patch).filter(state=Patch.State.RUNNING)


def _hand_on(patch: Patch, problem: str) -> None:
    if LEASE.release(_held(patch), state=Patch.State.INDEXING, message=problem):
        enqueue_on_commit("acquisition.tasks.index_patches")
