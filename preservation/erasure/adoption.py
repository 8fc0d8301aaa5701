"""Taking up the files that an erasure wrote after the backup from which the archive was restored.

The restored database names the file from before the erasure, which the stores no longer hold. Unless the backup had
it, all that the erasure spared is in the replacement alone.
"""

import re
import shutil
from bisect import bisect_left
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.index.renderings import announce, attach_renderings, note_renderings
from acquisition.models import BorrowedPayload, Resource, WarcFile, WarcImport
from crawler.warc.checksums import checksums_of
from crawler.warc.reader import Aside, Found
from crawler.warc.scanner import read_records
from preservation.erasure import leftovers
from preservation.erasure.replacement import causes_of, quoting_pages
from preservation.models import Copy, Erasure, FileEvent, Removal, Store, StoredFile
from preservation.models.packages import PageMap
from preservation.stores.copies import good_copy, scratch_file
from preservation.stores.folders import written_whole
from preservation.stores.inventory import add_files
from preservation.stores.registry import StoreRegistry, stores_locked
from preservation.stores.removal import retire

_REPLACEMENT = re.compile(r"(.*)-r(\d{1,6})((?:\.w?arc)?(?:\.gz)?)", re.IGNORECASE)  # see `replacement_name`


def adopt_replacements(stores: StoreRegistry) -> None:
    """Give each file that is lost, or borrows from one, its latest replacement. Call it once the orders hide theirs."""
    for pk, candidates in _unknown_replacements(stores).items():
        with stores_locked():
            warc = WarcFile.objects.filter(pk=pk).exclude(stored=None).first()
            if warc and _needs_replacement(stores, warc):
                _adopt(stores, warc, candidates)


def _unknown_replacements(stores: StoreRegistry) -> dict[int, list[tuple[Store, str]]]:
    """Return, by file, the copies of its latest replacement in the stores that an erasure has yet to search."""
    asked = set(Removal.objects.filter(name=Removal.STRAYS, done_at=None).values_list("store", flat=True))
    has_new_order = Erasure.objects.filter(is_searched=False).exists()
    found = defaultdict(list)
    for store in stores.all:
        if (has_new_order or store.pk in asked) and stores.answers(store):
            for parts in filter(None, map(_REPLACEMENT.fullmatch, stores.storage(store).names())):
                if not WarcFile.objects.filter(name=parts[0]).exists():
                    earlier = [parts[1] + parts[3], *(f"{parts[1]}-r{n}{parts[3]}" for n in range(1, int(parts[2])))]
                    for pk in WarcFile.objects.filter(name__in=earlier[:500]).values_list("pk", flat=True):
                        found[pk].append((int(parts[2]), store, parts[0]))
    latest = {pk: max(number for number, _store, _name in copies) for pk, copies in found.items()}
    return {pk: [(store, name) for number, store, name in found[pk] if number == latest[pk]] for pk in sorted(found)}


def _needs_replacement(stores: StoreRegistry, warc: WarcFile) -> bool:
    if BorrowedPayload.objects.filter(resource__file=warc).exists() or warc.resources.filter(is_orphan=True).exists():
        return True
    with good_copy(stores, warc.stored) as content:
        return not content and not warc.stored.copies.filter(store__in=stores.all, state=Copy.State.GOOD).exists()


def _adopt(stores: StoreRegistry, warc: WarcFile, candidates: list[tuple[Store, str]]) -> None:
    """Adopt a replacement. Nothing knows its checksum, so take the copy in which the most records can be read."""
    best: list[Found] = []
    name = candidates[0][1]
    path = settings.CAPTURES_DIR / name
    for number, (store, _name) in enumerate(candidates):
        with stores.storage(store).open(name) as stored, scratch_file() as fetched:
            shutil.copyfileobj(stored, fetched)
            records = [each for each in read_records(fetched) if isinstance(each, Found)] if fetched.tell() else []
            if number == 0 or len(records) > len(best):
                best = records
                fetched.seek(0)
                with written_whole(path) as target:
                    shutil.copyfileobj(fetched, target)
    with path.open("rb") as written:
        sums = checksums_of(written)
    leftovers.scrub_capture(warc, set(warc.uncut_records.values_list("url", flat=True)), quoting_pages(warc))
    originals = leftovers.originals_holding(warc) if warc.uncut_records.exists() else []
    erasures = list(Erasure.objects.filter(pk__in=causes_of(warc).values("erasure")))
    detail = _("It replaced %(name)s (SHA-256 %(sha256)s) after the backup from which the archive was restored.")
    new = StoredFile(name=name, kind=StoredFile.Kind.WARC, size=sums.size, sha256=sums.sha256, warc_id=warc.pk)
    with transaction.atomic():
        WarcFile.objects.filter(pk=warc.pk).update(name=name, **sums._asdict())
        _point_rows_at(warc, best)
        _list_renderings(warc, path)
        WarcImport.objects.filter(pk=warc.source_id or 0, stored_as=warc.name).update(stored_as=name)
        WarcImport.objects.filter(pk__in=[each.source_id for each in originals]).update(stored_as="")
        for file in (warc.stored, *originals):
            retire(file, erasures or [None])
        add_files(stores, [(new, timezone.now())])
        detail %= {"name": warc, "sha256": warc.sha256}
        FileEvent.objects.create(warc=warc, name=name, kind=FileEvent.Kind.REDACTION, detail=detail)


def _list_renderings(warc: WarcFile, path: Path) -> None:
    if warc.source and warc.renderings.exists():
        announce(warc.renderings.values_list("page", flat=True))
        with path.open("rb") as content:
            items = read_records(content) if path.stat().st_size else ()
            note_renderings(warc, (each for each in items if isinstance(each, Aside)))
        attach_renderings(warc.source)


def _point_rows_at(warc: WarcFile, records: list[Found]) -> None:
    """Give each row the place of its record in the replacement, or note that the record is gone."""
    unclaimed = defaultdict(list)
    for record in reversed(records):
        unclaimed[record.url, record.at].append(record)
    moved: dict[int, Found] = {}  # by the old offset
    rows: list[Any] = [*warc.resources.all(), *warc.uncut_records.all()]
    for row in sorted(rows, key=lambda row: row.offset):
        if row.offset not in moved and unclaimed[row.url, row.at]:
            moved[row.offset] = unclaimed[row.url, row.at].pop()
    for row in [*warc.lent.all(), *rows]:
        found = moved.get(row.offset)
        stored = type(row).objects.filter(pk=row.pk)
        if found:
            stored.update(offset=found.offset, length=found.length)
            if isinstance(row, Resource) and found.kind != "revisit":  # it may have been given its own payload
                Resource.objects.filter(pk=row.pk).update(original=None, is_orphan=False)
                BorrowedPayload.objects.filter(resource=row).delete()
        elif isinstance(row, BorrowedPayload | Resource):
            Resource.objects.filter(pk=row.pk).update(is_orphan=True)
            BorrowedPayload.objects.filter(pk=row.pk).delete()
        else:
            stored.update(file=None)
    offsets = sorted(moved)
    ends = [0, *(moved[offset].offset + moved[offset].length for offset in offsets)]
    for span in warc.spans.all():
        span.offset = moved[span.offset].offset if span.offset in moved else ends[bisect_left(offsets, span.offset)]
        span.save(update_fields=["offset"])
    PageMap.objects.filter(capture__in=warc.resources.values("capture")).delete()
