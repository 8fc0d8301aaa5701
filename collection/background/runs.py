"""Carrying out a task in steps. Each step commits with the task's progress, so none is lost and none is repeated."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from io import BytesIO
from typing import Any, NamedTuple, TypeVar

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from collection.audit.origins import on_behalf_of
from collection.models import Site, Task, TaskData
from collection.permissions import Ability, collections_for
from core.batches import batches
from core.jobs import drain, stopping
from core.leases import Lease, LeaseLostError, RetryPolicy, is_database_trouble, same_attempt

LEASE = Lease(timedelta(seconds=60))
RETRY = RetryPolicy(max_tries=5, first_pause=timedelta(seconds=30))
STEP = 500  # items
# A writer that waits for SQLite's lock looks again every tenth of a second, and would miss a shorter gap.
TURN_SECONDS = 0.4
GAP_SECONDS = 0.11

T = TypeVar("T")
State = Task.State
log = logging.getLogger(__name__)


class Result(NamedTuple):
    """What a task's function returns. With no message and no page, the task ends without a word."""

    message: str = ""
    page: str = ""
    data: Any = None  # JSON, which is kept as `task.data.result`


class _WorkerStoppingError(Exception):
    pass


class Run:
    """One attempt at a task, as its function sees it. After a crash the function is called again from its top."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.actor = task.starter
        self.arguments: dict[str, Any] = task.data.arguments
        self.memo: dict[str, Any] = task.memo  # small JSON, which is stored with each step
        self._turn_began = time.monotonic()

    def files(self) -> list[tuple[str, bytes]]:
        content = BytesIO(self.task.data.content)
        return [(name, content.read(size)) for name, size in self.task.data.file_sizes]

    def remaining(self, items: Sequence[T], size: int = STEP) -> Iterator[list[T]]:
        """Return the items that no step has counted yet, in batches."""
        return batches(items[self.task.done :], size)

    def sites(self, site_ids: Sequence[int]) -> QuerySet[Site]:
        """Return those of the sites that have not been merged, or moved to another collection, since the task began."""
        return Site.objects.filter(pk__in=site_ids, collection=self.task.collection_id or 0, merged_into=None)

    @contextmanager
    def step(self, count: int = 0) -> Iterator[None]:
        """Open a transaction that also stores the memo, and counts this many items as done. Keep it under a second."""
        if stopping.is_set():
            raise _WorkerStoppingError
        self._give_way()
        done = min(self.task.done + count, self.task.total)
        with LEASE.atomic():
            LEASE.renew(self._held)  # first, so that on PostgreSQL a second worker waits for this step
            self._require_ability()
            yield
            self._held.update(done=done, total=self.task.total, memo=self.memo, tries=1)
        self.task.done = done
        self.task.tries = 1

    def keep(self, result: Any) -> None:
        """Store large JSON within a step. A later attempt finds it in `task.data.result`."""
        TaskData.objects.filter(task=self.task).update(result=result)

    def carry_out(self) -> None:
        task = self.task
        try:
            with LEASE.kept(self._held):
                self._check()
                self._finish(import_string(task.function)(self))
        except LeaseLostError:
            pass
        except _WorkerStoppingError:
            LEASE.release(self._held, state=State.WAITING, tries=0)
        except ValidationError as error:
            self._stop(State.REFUSED, " ".join(error.messages))
        except Exception as error:
            log.exception("The task %s failed.", task.pk)
            if is_database_trouble(error) and RETRY.allows(task.tries + 1):
                LEASE.postpone(self._held, RETRY.pause_after(task.tries), state=State.WAITING)
            else:
                self._stop(State.FAILED, _("An unexpected error occurred. The server's log has the details."))

    @property
    def _held(self) -> QuerySet[Task]:
        return same_attempt(self.task).filter(state=State.RUNNING)

    def _check(self) -> None:
        if not RETRY.allows(self.task.tries):
            self._stop(State.FAILED, _("The worker stopped each time that it tried this. Check the server's log."))
            raise LeaseLostError
        self._require_ability()

    def _require_ability(self) -> None:
        if not self.task.ability:
            return
        starter = User.objects.filter(pk=self.task.starter_id or 0, is_active=True).first() or AnonymousUser()
        if not collections_for(starter, Ability(self.task.ability)).filter(pk=self.task.collection_id or 0).exists():
            raise ValidationError(_("The person who started this is no longer allowed to do it."))

    def _give_way(self) -> None:
        is_shared = connection.vendor == "sqlite" and not connection.in_atomic_block
        if is_shared and time.monotonic() - self._turn_began > TURN_SECONDS:
            time.sleep(GAP_SECONDS)
            self._turn_began = time.monotonic()

    def _finish(self, result: Result) -> None:
        with LEASE.atomic():
            LEASE.finish(
                self._held,
                state=State.FINISHED,
                done=self.task.total,
                memo={},
                message=result.message,
                page=result.page,
                is_seen=not (result.message or result.page),
                ended_at=timezone.now(),
            )
            TaskData.objects.filter(task=self.task).update(arguments={}, content=b"", result=result.data)

    def _stop(self, state: State, message: str) -> None:
        is_ours = LEASE.release(self._held, state=state, message=message, ended_at=timezone.now())
        if is_ours and state == State.REFUSED:  # nothing will read its files again
            TaskData.objects.filter(task=self.task).update(content=b"")


def attempt(task: Task) -> None:
    """Carry out the task, unless another process is at it. Read the outcome from the database."""
    if LEASE.claim_attempt(_unclaimed(), task, state=State.RUNNING, tries=task.tries + 1):
        with suppress(ObjectDoesNotExist):  # it may be discarded at any time
            task.refresh_from_db(fields=["done", "total", "memo"])  # a stalled worker may have got further since
            with translation.override(task.language), on_behalf_of(task.origin):
                Run(task).carry_out()


def attempt_waiting() -> None:
    drain(lambda: _unclaimed().order_by("pk").first(), attempt)


def _unclaimed() -> QuerySet[Task]:
    return LEASE.free(Task.objects.filter(state__in=Task.UNDER_WAY))
