"""Finding records of which the index knows nothing, by reading the files that may hold some."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import IO, Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from acquisition.models import Capture, ImportedRendering, RecordSpan, WarcFile, WarcImport
from acquisition.warc_files import local_copy
from core.batches import batches
from crawler.content.renderings import page_of
from crawler.warc.reader import Aside, Found
from crawler.warc.scanner import read_records
from preservation.erasure.coverage import Cover, other_scheme
from preservation.erasure.index_removal import note_erased
from preservation.erasure.warc_rewrite import headers_in
from preservation.models import Erasure
from preservation.stores.registry import stores_locked


class Search:
    """Searches files for what an erasure covers. Raises OSError."""

    def __init__(self, erasure: Erasure) -> None:
        self._erasure = erasure
        self._cover = Cover(erasure)
        self._digests = self._cover.digests(()) if erasure.same_content else set()

    def run(self, files: QuerySet[WarcFile]) -> None:
        """Mark for cutting what the order covers in these files, and the index lacks."""
        deleted = Q(capture__state=Capture.State.DELETED)
        spans = RecordSpan.objects.filter(deleted | Q(capture=None))
        suspect = deleted | Q(pk__in=spans.values("file"))
        suspect |= Q(pk__in=ImportedRendering.objects.filter(page=None).values("file"))
        if self._cover.reaches_other_schemes:
            suspect |= Q(source__isnull=False)
        for pk in list(files.filter(suspect).values_list("pk", flat=True)):
            with stores_locked():
                if file := WarcFile.objects.filter(pk=pk).first():
                    self._in_listed(file)

    def _in_listed(self, file: WarcFile) -> None:
        known = set(file.resources.values_list("offset", flat=True).union(file.uncut_records.values_list("offset")))
        with local_copy(file.name) as path, path.open("rb") as content:
            found = self.covered(each for each in self.records_in(content) if each.offset not in known)
        if found:
            with transaction.atomic():
                WarcFile.objects.filter(pk=file.pk).update(awaits_erasure=True)
                note_erased(self._erasure, [(each, file.capture_id, file.pk) for each in found])

    def records_in(self, content: IO[bytes]) -> list[Found]:
        """Return the records of a file on a disk, of each scheme that the order may cover."""
        if not content.seek(0, 2):
            return []
        items = list(read_records(content))
        records = [each for each in items if isinstance(each, Found)]
        urls = {each.url for each in records}
        for each in (each for each in items if isinstance(each, Aside) and each.kind == "rendering"):
            if page_of(each.target) not in urls:  # or it goes with its page
                records.append(rendering_as_record(page_of(each.target), each.at, each.offset, each.length))
        if self._cover.reaches_other_schemes:
            for start, end, headers in headers_in(content, [each.offset for each in records]):
                url, kind = headers.get_header("WARC-Target-URI", ""), headers.get_header("WARC-Type", "")
                if other_scheme(url) and url.isprintable():
                    digest = headers.get_header("WARC-Payload-Digest", "")
                    records.append(Found(kind, url, _date_of(headers), 0, "", digest, end - start, start, end - start))
        return records

    def covered(self, records: Iterable[Found]) -> list[Found]:
        return [each for each in records if self._is_identical(each) or self._cover.names(each.url, each.at)]

    def _is_identical(self, record: Found) -> bool:
        return record.digest in self._digests and record.status in (0, 200)


def hide_late_renderings(erasure: Erasure, source: WarcImport) -> None:
    """Mark for cutting what an import has brought to show a capture from which something was erased before."""
    rows = ImportedRendering.objects.filter(Q(file__source=source) | Q(page__file__source=source))
    rows = rows.filter(page__capture__in=erasure.records.values("capture"))
    for some in batches(list(rows.select_related("page"))):
        WarcFile.objects.filter(pk__in={each.file_id for each in some}).update(awaits_erasure=True)
        records = [rendering_as_record(each.page.url, each.at, each.offset, each.length) for each in some if each.page]
        note_erased(erasure, [(record, None, each.file_id) for record, each in zip(records, some, strict=True)])
        ImportedRendering.objects.filter(pk__in=[each.pk for each in some]).delete()


def rendering_as_record(url: str, at: datetime | None, offset: int, length: int) -> Found:
    return Found("resource", url, at or timezone.now(), 0, "", "", length, offset, length)


def _date_of(headers: Any) -> datetime:
    """Return a record's date, or the present if it has none that can be read."""
    try:
        at = datetime.fromisoformat(headers.get_header("WARC-Date", ""))
    except ValueError:
        return timezone.now()
    return at if at.tzinfo else at.replace(tzinfo=UTC)
