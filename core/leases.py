"""Leases on rows of work, and the policy for trying failed work again."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from django.db import DatabaseError, Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import Model, Q, QuerySet
from django.utils import timezone

M = TypeVar("M", bound=Model)


class LeaseLostError(Exception):
    """The work was changed or deleted, or this worker stalled and another has taken over."""


@dataclass(frozen=True)
class Lease:
    """A worker's hold on rows until the time in their `field`. Each write is one conditional UPDATE.

    `held` is a queryset that matches the rows only while the claim stands, as `same_attempt` does.
    `changes` are written in the same statement.
    """

    duration: timedelta
    field: str = "lease_until"

    def free(self, rows: QuerySet[M]) -> QuerySet[M]:
        """Return the rows that no worker holds."""
        return rows.filter(Q(**{self.field: None}) | Q(**{f"{self.field}__lte": timezone.now()}))

    def expired(self, rows: QuerySet[M]) -> QuerySet[M]:
        return rows.filter(**{f"{self.field}__lte": timezone.now()})

    def claim(self, rows: QuerySet, **changes: Any) -> int:
        """Claim those rows that are free, and return how many. Look first: any UPDATE takes SQLite's write lock."""
        return self.postpone(self.free(rows), self.duration, **changes)

    def claim_attempt(self, rows: QuerySet, row: Any, **changes: Any) -> bool:
        """Begin the next attempt at a row, if it is still among `rows` and no other worker has begun one."""
        changes["attempt"] = row.attempt + 1
        if not self.claim(rows.filter(pk=row.pk, attempt=row.attempt), **changes):
            return False
        vars(row).update(changes)
        return True

    def renew(self, held: QuerySet, **changes: Any) -> None:
        if not self.postpone(held, self.duration, **changes):
            raise LeaseLostError

    def finish(self, held: QuerySet, **results: Any) -> None:
        """Release the rows, or raise LeaseLostError so that the transaction with the other results is undone."""
        if not self.release(held, **results):
            raise LeaseLostError

    def release(self, held: QuerySet, **changes: Any) -> int:
        return held.update(**{self.field: None}, **changes)

    def postpone(self, held: QuerySet, pause: timedelta, **changes: Any) -> int:
        """Keep other workers from the rows until the pause is over."""
        return held.update(**{self.field: timezone.now() + pause} | changes)

    def heartbeat(self, held: QuerySet, seconds: float = 10) -> Callable[[], None]:
        """Return a function for tight loops, which renews the lease at most every `seconds`."""
        renewed = time.monotonic()

        def beat() -> None:
            nonlocal renewed
            if time.monotonic() - renewed >= seconds:
                self.renew(held)
                renewed = time.monotonic()

        return beat

    @contextmanager
    def kept(self, held: QuerySet) -> Iterator[None]:
        """Renew the lease from another thread while the block runs, so that long work can have a short lease."""
        done = threading.Event()

        def keep() -> None:
            while not done.wait(self.duration.total_seconds() / 3):
                with suppress(Error):  # the work's own writes find out whether the claim stands
                    self.postpone(held, self.duration)
                connection.close()

        keeper = threading.Thread(target=keep, name="lease", daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()

    @contextmanager
    def atomic(self) -> Iterator[None]:
        """Run a transaction that PostgreSQL ends if its worker stalls, since its locks would outlast the lease."""
        can_expire = connection.vendor == "postgresql" and not connection.in_atomic_block
        with transaction.atomic():
            if can_expire:
                milliseconds = int(self.duration.total_seconds() * 1000)
                with connection.cursor() as cursor:
                    cursor.execute("SET LOCAL idle_in_transaction_session_timeout = %s", [milliseconds])
            yield


def is_database_trouble(error: BaseException) -> bool:
    """Return whether the database was away, busy or full, which is no fault of the work."""
    is_unnamed = type(error) is DatabaseError  # as psycopg2 reports some lost connections
    is_expired = getattr(error.__cause__, "pgcode", None) == "25P03"  # see Lease.atomic
    return is_unnamed or is_expired or isinstance(error, OperationalError | InterfaceError)


@dataclass(frozen=True)
class RetryPolicy:
    """How often work is tried. Count a try when you claim it, since a worker that dies cannot count it afterwards."""

    max_tries: int
    first_pause: timedelta = timedelta(0)

    def allows(self, try_number: int) -> bool:
        return try_number <= self.max_tries

    def pause_after(self, try_number: int) -> timedelta:
        """Return a pause that doubles with each try, or none after the last."""
        return self.first_pause * 2 ** (try_number - 1) if try_number < self.max_tries else timedelta(0)


def same_attempt(row: Any) -> QuerySet:
    """Return the row, unless another worker has claimed it since."""
    return type(row)._default_manager.filter(pk=row.pk, attempt=row.attempt)
