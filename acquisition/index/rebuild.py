"""Rebuilding the resource index from the WARC files."""

import errno
from bisect import bisect_right
from contextlib import closing

from django.db import transaction

from acquisition.imports.copies import ArchivePart
from acquisition.imports.rows import FIELDS, resource_for
from acquisition.imports.scan import Scan, Spool
from acquisition.index.renderings import attach_renderings, note_renderings
from acquisition.index.revisits import link_revisits
from acquisition.models import Resource, WarcFile
from acquisition.warc_files import local_copy
from collection.models import Collection
from core.batches import batches


def rebuild_index(collection: Collection, file: WarcFile) -> tuple[int, list[str]]:
    """Add the rows that are missing and correct the others in place, so that replay goes on meanwhile.

    Returns how many records the file holds, and its faults. Raises OSError if it cannot be read.
    """
    spans: list[tuple[int, int | None]] = [(0, file.capture_id)]
    spans += file.spans.order_by("offset", "pk").values_list("offset", "capture")
    starts = [offset for offset, _capture in spans]
    sums = (file.size, file.md5, file.sha1, file.sha256)
    with local_copy(file.name) as path, closing(Spool(path.parent)) as spool:
        scan = Scan(ArchivePart(path, *sums), spool, lambda: None)
        for records in batches(scan):
            rows = []
            for record in records:
                _offset, capture_id = spans[bisect_right(starts, record.offset) - 1]
                if capture_id:
                    rows.append(resource_for(record, file.pk, capture_id))
            _store(file, rows)
        link_revisits(collection, file.pk, scan)
        if file.source and scan.rendering_count:
            with transaction.atomic():
                _lock(file)
                note_renderings(file, scan.asides())
                attach_renderings(file.source)
        return scan.count, scan.problems()


def _lock(file: WarcFile) -> None:
    if not WarcFile.objects.select_for_update().filter(pk=file.pk, name=file.name, awaits_erasure=False).exists():
        raise OSError(errno.EAGAIN, "an erasure is replacing it")


@transaction.atomic
def _store(file: WarcFile, rows: list[Resource]) -> None:
    _lock(file)
    fields = (*FIELDS, "record_id") if file.source_id else FIELDS  # our own revisits never name an id alone
    stored = {row.offset: row for row in file.resources.filter(offset__in=[row.offset for row in rows])}
    Resource.objects.bulk_create(row for row in rows if row.offset not in stored)
    for row in rows:
        old = stored.get(row.offset)
        if old and (row.is_orphan or any(getattr(old, name) != getattr(row, name) for name in fields)):
            row.pk = old.pk
            row.save(update_fields=[*fields, "is_orphan", "original"])
