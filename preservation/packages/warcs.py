"""A package's WARC files and their index. A file goes in whole if all of it belongs there, and else as an extract."""

import errno
import re
import sqlite3
from collections.abc import Iterator, Sequence
from typing import IO

from django.db.models import Sum

from access.cdx.lines import as_cdxj
from access.replay.links import timestamp
from acquisition.content import RecordReader
from acquisition.models import BorrowedPayload, Resource, WarcFile
from acquisition.warc_files import open_best
from crawler.warc.checksums import Checksums
from preservation.mets.locations import Container, RecordLocations
from preservation.packages.extracts import BLOCK, Extract, damaged, ending_of
from preservation.packages.request_keys import request_fields
from preservation.packages.selection import ExportRow, Selection, rows_of
from preservation.packages.targets import Progress, Target
from preservation.wasapi.files import holds_only_the_indexed, public_name

_ENDING = re.compile(r"(\.w?arc)?(\.gz)?$", re.IGNORECASE)


def bytes_in(selection: Selection) -> int:
    """Estimate the size of its WARC files."""
    own = sum(each.aggregate(size=Sum("length", default=0))["size"] for each in selection.resources())
    return own + sum(each.length for each in selection.originals.values())


class Warcs(RecordLocations):
    """A package's WARC files. Its index waits on disk, since a collection's would not fit in memory. Close it."""

    def __init__(self, selection: Selection, target: Target, folder: str, *, for_replay: bool) -> None:
        """`folder` is where they go, beside any METS. `for_replay` converts what other replay tools cannot read."""
        self._selection, self._target, self._folder, self._for_replay = selection, target, folder, for_replay
        self._to_fill = selection.posted_revisits() if for_replay else frozenset()
        self._containers: dict[int, Container] = {}
        self._reader = RecordReader()
        self._index = sqlite3.connect(target.scratch / "index.sqlite3")
        self._index.executescript(
            "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;"
            "CREATE TABLE records (id INTEGER PRIMARY KEY, start INTEGER, length INTEGER, line TEXT)"
        )

    def close(self) -> None:
        self._reader.close()
        self._index.close()

    def write(self, progress: Progress) -> None:
        selection = self._selection
        ids = {pk for each in selection.resources() for pk in each.values_list("file", flat=True).distinct()}
        ids.update(selection.originals[pk].file for pk in selection.needed_originals)
        ids.update(pk for each in selection.renderings() for pk in each.values_list("file", flat=True).distinct())
        if not ids.isdisjoint(BorrowedPayload.objects.values_list("resource__file", flat=True)):
            raise OSError(errno.EAGAIN, "an erasure is replacing its files")  # their revisits would lead nowhere
        for pk in sorted(ids):
            self._add(pk, progress)

    def container(self, file_id: int) -> Container:
        return self._containers[file_id]

    def span(self, row: ExportRow) -> tuple[int, int]:
        return self._index.execute("SELECT start, length FROM records WHERE id = ?", [row.pk]).fetchone()

    def index_lines(self) -> Iterator[str]:
        """Yield CDXJ, sorted by byte."""
        return (line for (line,) in self._index.execute("SELECT line FROM records ORDER BY line"))

    def _add(self, pk: int, progress: Progress) -> None:
        selection, source = self._selection, WarcFile.objects.select_related("source").get(pk=pk)
        listed = list(Resource.objects.filter(file=pk).order_by("offset").values_list("pk", "capture", "original"))
        renderings = self._renderings_in(source)
        belongs_whole = self._belongs_whole(source, listed)
        has_rows = any(selection.holds(row, capture) for row, capture, _original in listed)
        if not has_rows and not renderings and not (belongs_whole and not listed):
            return
        rows, stem = rows_of(row[0] for row in listed), _ENDING.sub("", public_name(source), count=1)
        with open_best(source.name) as file:
            ending = ending_of(file)
            needs_converting = ".warc" not in ending or any(row[0] in self._to_fill for row in listed)
            is_whole = not (self._for_replay and needs_converting) and belongs_whole
            name = stem + ending if is_whole else f"{stem}-extract.warc.gz"

            def placed(row: ExportRow, offset: int, length: int) -> None:
                self._index_record(row, name, offset, length)
                progress.advance(0 if is_whole else row.length)

            path = f"{self._folder}/{name}"
            if is_whole:
                written = self._target.add(path, _whole(file, progress), size=source.size, compress=False)
                if written.sha256 != source.sha256:
                    raise damaged(source)
                sums = Checksums(source.size, source.md5, source.sha1, source.sha256)
                for row in rows:
                    placed(row, row.offset, row.length)
            else:
                extract = Extract(selection, source, file, self._reader, self._target.scratch, self._to_fill)
                written = self._target.add(path, extract.blocks(name, rows, placed, renderings), compress=False)
                sums = Checksums(written.size, "", "", written.sha256)
        href = f"../../{self._folder.rpartition('/')[2]}/{name}"
        self._containers[pk] = Container(source, name, href, sums, not is_whole)

    def _renderings_in(self, source: WarcFile) -> list[tuple[int, int]]:
        """Return the offset and length of each imported rendering that an extract takes. A partner's takes none."""
        if self._selection.for_partners or source.awaits_erasure:
            return []
        rows = source.renderings.order_by("offset").values_list("page__capture", "offset", "length")
        own = self._selection.capture_ids - self._selection.public_only
        return [(offset, length) for capture, offset, length in rows if capture in own]

    def _belongs_whole(self, source: WarcFile, listed: Sequence[tuple[int, int, int | None]]) -> bool:
        selection, captures = self._selection, {capture for _pk, capture, _original in listed}
        shown = set(source.renderings.exclude(page=None).values_list("page__capture", flat=True))
        return (
            (source.capture_id is None or source.capture_id in selection.capture_ids)
            and shown <= selection.capture_ids
            and all(selection.holds(pk, capture) and held not in selection.closed for pk, capture, held in listed)
            and captures.isdisjoint(selection.partly_closed)  # its requests and metadata would name what is closed
            and WarcFile.objects.filter(
                holds_only_the_indexed(not selection.is_for_staff(source)), pk=source.pk
            ).exists()
        )

    def _index_record(self, row: ExportRow, name: str, offset: int, length: int) -> None:
        is_revisit = self._selection.is_revisit(row) and row.pk not in self._to_fill
        # ReplayWeb.page takes the first response from a revisit's date on. In whole seconds, that is the wrong one.
        milliseconds = f"{row.at.microsecond // 1000:03d}" if self._for_replay else ""
        line = {
            "urlkey": row.key.replace(" ", "%20"),
            "timestamp": timestamp(row.at) + milliseconds,
            "url": row.url,
            "mime": "warc/revisit" if is_revisit else row.mime or "unk",
            "status": str(row.status or "-"),
            "digest": row.digest,
            "length": str(length),
            "offset": str(offset),
            "filename": name,
        }
        if row.method != "GET":
            line |= request_fields(row, self._reader)
        self._index.execute("INSERT INTO records VALUES (?, ?, ?, ?)", (row.pk, offset, length, as_cdxj(line)))


def _whole(file: IO[bytes], progress: Progress) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(BLOCK):
        progress.advance(len(block))
        yield block
