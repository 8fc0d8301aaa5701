"""Every captured page that has a text, as columns in memory. They say nothing of who may see what.

They are stored packed, in blocks. A block with a noted change is read from the tables themselves until it has been
packed again. So each search sees the archive as it is, and a process reads only the blocks that it has not seen.
"""

import threading
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
from django.db import transaction
from django.db.models import Count, F, OuterRef, Q, Subquery, Sum, Value

from access.policy.rules import DaysBetween
from acquisition.models import Capture, Resource
from catalog.fulltext.index.postings import distinct, spread
from catalog.fulltext.index.triggers import BLOCK_BITS, SPANS
from catalog.models import Change, CopyBlock, Text, TextCopy, new_stamp
from core.db.id_lists import among, ids_of
from core.db.time_limits import shared_work

KINDS = ["", *Text.Kind.values]
HOSTS = 1 << 20  # numbers, which hosts may share
DAY = 86_400_000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ROW = np.dtype(
    [
        *((name, "<i8") for name in ("resource", "page", "at")),  # times are in milliseconds
        *((name, "<i4") for name in ("text", "capture", "site", "host")),
        *((name, "u1") for name in ("depth", "kind")),
    ]
)
_NAMES = tuple(ROW.names or ())

Version = tuple[int, int, int]  # a block's stamp, and the number and the sum of its changes' stamps
Columns = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Copies:
    """In order of page, and then of time."""

    versions: dict[int, Version]  # of the blocks
    columns: Columns

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self["page"])


_lock = threading.Lock()
_latest = Copies({}, {name: np.zeros(0, ROW[name]) for name in _NAMES})
_unmerged: dict[int, tuple[Version, np.ndarray]] = {}  # kept, so that a request that runs out of time helps the next


def milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def host_number(host: str) -> int:
    return zlib.crc32(host.encode()) % HOSTS


def current() -> tuple[Copies, Version | None]:
    """Return the copies, and a value that changes whenever a span does."""
    global _latest
    versions = _versions()
    of_spans = versions.pop(SPANS, None)
    with _lock, shared_work():
        if versions != _latest.versions:
            changed = [number for number, version in versions.items() if _latest.versions.get(number) != version]
            for number in changed:
                if number not in _unmerged or _unmerged[number][0] != versions[number]:
                    _unmerged[number] = versions[number], _rows_of(number, is_packed=not versions[number][1])
            gone = [*changed, *(_latest.versions.keys() - versions.keys())]
            _latest = Copies(versions, _merged(_latest, gone, [_unmerged[number][1] for number in changed]))
            _unmerged.clear()
        return _latest, of_spans


def pack(spared: int = 0) -> None:
    """Pack the blocks that have changed, but for the last few, which may be about to change again."""
    noted = sorted(Change.objects.values_list("block", flat=True).distinct())
    for number in noted[: max(len(noted) - spared, 0)]:
        changes = ids_of(Change.objects.filter(block=number))
        data = b"" if number == SPANS else _rows_of(number, is_packed=False).tobytes()
        with transaction.atomic():
            if changes and Change.objects.filter(pk__in=among(changes)).delete()[0] == len(changes):
                CopyBlock(number, new_stamp(), data).save()
            else:  # another process has packed it, perhaps from newer rows
                transaction.set_rollback(True)


def _versions() -> dict[int, Version]:
    # The changes are read first. If a block is packed in between, it is then only read the slower way.
    noted = Change.objects.values("block").annotate(count=Count("pk"), total=Sum("stamp"))
    changes = {number: (count, int(total)) for number, count, total in noted.values_list("block", "count", "total")}
    stamps = dict(CopyBlock.objects.values_list("number", "stamp"))
    return {number: (stamps.get(number, 0), *changes.get(number, (0, 0))) for number in sorted({*stamps, *changes})}


def _rows_of(number: int, *, is_packed: bool) -> np.ndarray:
    if is_packed:
        return np.frombuffer(CopyBlock.objects.values_list("data", flat=True).get(pk=number), ROW)
    # Joined, these would have PostgreSQL read whole tables for each block.
    within = Q(pk__gte=number << BLOCK_BITS, pk__lt=(number + 1) << BLOCK_BITS)
    kind_of = Subquery(Text.objects.filter(pk=OuterRef("text")).values("kind"))
    held = TextCopy.objects.filter(within, text__isnull=False).values_list("pk", "page", "text", "depth", kind_of)
    texts = {row[0]: row for row in held}
    age = DaysBetween(F("at"), Value(EPOCH))
    resources = list(Resource.objects.filter(within).values_list("pk", age, "capture", "key")) if texts else []
    sites = dict(Capture.objects.filter(pk__in=among({row[2] for row in resources})).values_list("pk", "site"))
    rows = []
    for pk, days, capture, key in resources:
        if pk in texts and capture in sites:
            _pk, page, text, depth, kind = texts[pk]
            host = host_number(key[: key.find(")") + 1])
            rows.append(
                (pk, page, round(days * DAY), text, capture, sites[capture], host, depth, KINDS.index(kind or ""))
            )
    return np.array(rows, ROW)


def _merged(old: Copies, gone: list[int], blocks: list[np.ndarray]) -> Columns:
    """Return the columns less some blocks and with others. Only the pages that gain a copy are sorted again."""
    new = {name: np.concatenate([old[name][:0], *(block[name] for block in blocks)]) for name in _NAMES}
    stays = ~np.isin(old["resource"] >> BLOCK_BITS, gone)
    pages = distinct(new["page"]) if len(old) else old["page"]
    starts = old["page"].searchsorted(pages)
    touched = spread(starts, old["page"].searchsorted(pages, "right") - starts)
    touched = touched[stays[touched]]
    stays[touched] = False
    new = {name: np.concatenate([old[name][touched], new[name]]) for name in _NAMES}
    order = np.lexsort((new["resource"], new["at"], new["page"]))
    places = old["page"][stays].searchsorted(new["page"][order]) + np.arange(len(order))
    is_old = np.ones(np.count_nonzero(stays) + len(order), bool)
    is_old[places] = False
    columns = {name: np.empty(len(is_old), ROW[name]) for name in _NAMES}
    for name, column in columns.items():
        column[is_old] = old[name][stays]
        column[places] = new[name][order]
    return columns
