"""Reading a file once, and keeping what it holds on disk for the steps that follow."""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import closing
from copy import copy
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from acquisition.imports.copies import ArchivePart, discard, seekable_copy
from acquisition.worker.cpu_affinity import usable_cores
from core.batches import batches
from core.text import printable
from crawler.warc.limits import Allowance
from crawler.warc.reader import Aside, Damage, Found
from crawler.warc.scanner import read_on_cores

MAX_NAMED = 20

_CAUSES = {
    "unreadable": _("%(file)s breaks at byte %(offset)s: what follows is not a WARC or ARC record."),
    "long-head": _("%(file)s, byte %(offset)s: the record has over 1 MB or 100,000 lines of headers, and is left out."),
    "cut-short": _("%(file)s breaks at byte %(offset)s: the record there is cut short, and is left out."),
    "wrong-length": _(
        "%(file)s breaks at byte %(offset)s: the record there is not as long as it says, and is left out."
    ),
    "overstated": _("%(file)s, byte %(offset)s: the last record is shorter than it says, but its content is whole."),
    "unclosed": _("%(file)s is cut short at the very end of the record at byte %(offset)s, whose content is whole."),
    "packing": _("%(file)s ends at byte %(offset)s, since the file that was sent is cut short or damaged there."),
    "no-response": _("%(file)s, byte %(offset)s: the record holds no dated HTTP response, and is left out."),
    "wrong-digest": _("%(file)s, byte %(offset)s: the record does not match its digest, so it may have been altered."),
}


class Spool:
    """Lists in a temporary file. An import's scans share one, since a package can have thousands of files."""

    def __init__(self, folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115 - `close` does it

    def add(self, items: list[Any]) -> int:
        """Store a list, and return its place."""
        place = self._file.seek(0, os.SEEK_END)
        pickle.dump(items, self._file)
        return place

    def read(self, places: list[int]) -> Iterator[Any]:
        for place in places:
            self._file.seek(place)
            yield from pickle.load(self._file)

    def close(self) -> None:
        self._file.close()


class Scan:
    """A file's records. Iterate over it as often as needed, while its spool is open. Raises GrowthError."""

    def __init__(
        self, part: ArchivePart, spool: Spool, heartbeat: Callable[[], None], allowance: Allowance | None = None
    ) -> None:
        self.part = part
        self.count = self.damage_count = self.rendering_count = 0
        self.is_broken = False
        self._damage: list[Damage] = []
        self._spool = spool
        self._found: list[int] = []  # places in the spool
        self._asides: list[int] = []
        with closing(read_on_cores(part.path, len(usable_cores()), allowance, heartbeat)) as items:
            for batch in batches(items):
                self._keep(batch)
                heartbeat()

    def _keep(self, batch: list[Found | Aside | Damage]) -> None:
        found = [item for item in batch if isinstance(item, Found)]
        damage = [item for item in batch if isinstance(item, Damage)]
        self._found.append(self._spool.add(found))
        if asides := [item for item in batch if isinstance(item, Aside)]:
            self._asides.append(self._spool.add(asides))
            self.rendering_count += sum(each.kind == "rendering" for each in asides)
        self.count += len(found)
        self.damage_count += len(damage)
        self.is_broken |= any(each.cause in ("unreadable", "cut-short") for each in damage)
        self._damage += damage[: MAX_NAMED - len(self._damage)]

    def add_damage(self, damage: Damage) -> None:
        self.damage_count += 1
        self._damage.append(damage)

    def asides(self) -> Iterator[Aside]:
        return self._spool.read(self._asides)

    def __iter__(self) -> Iterator[Found]:
        return self._spool.read(self._found)

    def problems(self) -> list[str]:
        lines = [
            _CAUSES[each.cause] % {"file": self.part.path.name, "offset": f"{each.offset:,}"}
            + (f" ({printable(each.url)[:200]})" if each.url else "")
            for each in self._damage
        ]
        if more := self.damage_count - len(lines):
            lines.append(ngettext("There is %d more fault.", "There are %d more faults.", more) % more)
        return lines


def best_scan(
    part: ArchivePart, folder: Path, spool: Spool, heartbeat: Callable[[], None], allowance: Allowance
) -> Scan:
    """Scan the file itself or, if that reads better, a seekable copy made in `folder`. Raises GrowthError."""
    for_copy = copy(allowance)
    own = Scan(part, spool, heartbeat, allowance)
    seekable = seekable_copy(part, folder, for_copy, heartbeat) if own.is_broken else None
    if not seekable:
        return own
    other = Scan(seekable.part, spool, heartbeat, for_copy)
    allowance.lower_to(for_copy)
    if not seekable.is_whole:  # the copy may well end between two records
        other.add_damage(Damage(seekable.part.size, "packing"))
    if (other.count, -other.damage_count) > (own.count, -own.damage_count):
        return other
    discard(seekable.part)
    return own
