"""How a periodic job looks for work in a table that grows with every capture, without reading all of it.

Each run looks at what is new, and at the next stretch of the rest. So work is found at once, and whatever was missed is
found when the stretches come round to it. A small table is one stretch.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.db.models import Max, Model, Q, QuerySet
from django.utils import timezone

from acquisition.models import SweepMark
from core.db.id_lists import among, ids_of
from core.db.tracked import Tracked

STRETCH = 1000  # rows
# Transactions commit late, and not in the order of their ids.
LATE = timedelta(minutes=10)
LATE_IDS = 200


class Sweep:
    """One run's rows: those that are new or changed since the last run that finished, and the next stretch.

    They are the whole table on the first run, and whenever `key` differs from the last run's.
    """

    def __init__(self, name: str, model: type[Model], key: object = "", *, with_stretch: bool = True) -> None:
        rows = model._default_manager.all()
        last = _mark(name)
        self._next: SweepMark | None = None
        self._ids: set[int] | None = None
        if with_stretch and _end_of_stretch(rows, "pk", 0, STRETCH) is None:
            return
        self._next = SweepMark(name, began_at=timezone.now(), key=_digest(key))
        self._next.newest = rows.aggregate(newest=Max("pk", default=0))["newest"]
        if not last.began_at or last.key != self._next.key:
            return
        is_tracked = issubclass(model, Tracked)
        is_new = Q(changed_at__gte=last.began_at - LATE) if is_tracked else Q(pk__gt=last.newest - LATE_IDS)
        self._ids = set(ids_of(rows.filter(is_new)))
        if with_stretch:
            end = _end_of_stretch(rows, "pk", last.position, STRETCH)
            self._ids.update(ids_of(rows.filter(within("pk", last.position, end))))
            self._next.position = end or 0

    def narrow(self, rows: QuerySet, via: str = "pk") -> QuerySet:
        """Return those of these rows whose field `via` holds one of the sweep's ids."""
        return rows.filter(self.test(via))

    def test(self, via: str) -> Q:
        return Q() if self._ids is None else Q(**{f"{via}__in": among(self._ids)})

    def finish(self) -> None:
        """Note that its work is done. Until then, later runs look at the same rows again."""
        if self._next:
            self._next.save()


@contextmanager
def stretch(name: str, rows: QuerySet, size: int, column: str = "pk") -> Iterator[tuple[int, int | None]]:
    """Yield bounds for `within`, which take in about the next `size` rows in the order of an indexed column."""
    last = _mark(name)
    end = _end_of_stretch(rows, column, last.position, size)
    yield last.position, end
    if end or last.position:
        SweepMark(name, position=end or 0).save()


def within(column: str, after: int, end: int | None) -> Q:
    return Q(**{f"{column}__gt": after}) & (Q() if end is None else Q(**{f"{column}__lte": end}))


@contextmanager
def change_of(name: str, key: object) -> Iterator[bool]:
    """Yield whether `key` differs from what it was when this block last ran to its end."""
    digest = _digest(key)
    has_changed = _mark(name).key != digest
    yield has_changed
    if has_changed:
        SweepMark(name, key=digest).save()


def position_of(name: str) -> int:
    return _mark(name).position


def _mark(name: str) -> SweepMark:
    return SweepMark.objects.filter(pk=name).first() or SweepMark(name)


def _end_of_stretch(rows: QuerySet, column: str, after: int, size: int) -> Any:
    """Return None if the stretch reaches the table's end."""
    values = rows.filter(within(column, after, None)).order_by(column).values_list(column, flat=True)
    last_and_next = list(values[size - 1 : size + 1])
    return last_and_next[0] if len(last_and_next) == 2 else None


def _digest(key: object) -> str:
    return sha256(repr(key).encode()).hexdigest()
