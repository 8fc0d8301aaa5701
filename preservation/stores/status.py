"""The state of the stores, for the dashboard and the API."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from acquisition.models import WarcFile
from preservation.models import Copy, Removal, Store, StoredFile
from preservation.stores.audit import MONTH
from preservation.stores.registry import StoreRegistry


class StoreStatus(NamedTuple):
    id: int
    name: str
    role: str
    is_configured: bool
    can_be_forgotten: bool
    problem: str
    failing_since: datetime | None
    whole: int = 0
    waiting: int = 0
    bad: int = 0
    overdue: int = 0  # not read for a month
    removals: int = 0
    oldest_check: datetime | None = None


class Status(NamedTuple):
    files: int
    size: int
    new_files: int  # that the next round will list
    lost_files: int  # with no good copy
    has_replicas: bool
    stores: list[StoreStatus]


def lost_files(registry: StoreRegistry) -> QuerySet[StoredFile]:
    copies = Copy.objects.filter(store__in=registry.readable)
    good = copies.filter(file=OuterRef("pk"), state=Copy.State.GOOD)
    return StoredFile.objects.filter(~Exists(good), pk__in=copies.filter(state__in=Copy.BAD).values("file"))


def status() -> Status:
    registry = StoreRegistry()
    tallies = Copy.objects.values("store").annotate(
        whole=Count("pk", Q(state=Copy.State.GOOD)),
        waiting=Count("pk", Q(state=Copy.State.WAITING)),
        bad=Count("pk", Q(state__in=Copy.BAD)),
        overdue=Count("pk", Q(checked_at__lt=timezone.now() - MONTH)),
        oldest_check=Min("checked_at"),
    )
    counts = {row["store"]: {name: value for name, value in row.items() if name != "store"} for row in tallies}
    removals = dict(Removal.objects.filter(done_at=None).values_list("store").annotate(Count("pk")))
    former = Store.objects.exclude(pk__in=[store.pk for store in registry.readable]).order_by("pk")
    stores = [
        StoreStatus(
            *(store.pk, str(store), registry.role(store), store in registry.readable),
            store not in registry.readable or (store in registry.all[1:] and bool(store.problem)),
            *(store.problem, store.failing_since),
            removals=removals.get(store.pk, 0),
            **counts.get(store.pk, {}),  # type: ignore[arg-type]
        )
        for store in (*registry.all, *registry.external, *former)
    ]
    totals = StoredFile.objects.aggregate(files=Count("pk"), warcs=Count("warc"), size=Sum("size", default=0))
    new = WarcFile.objects.count() - totals["warcs"]
    return Status(totals["files"], totals["size"], new, lost_files(registry).count(), len(registry.kept) > 1, stores)
