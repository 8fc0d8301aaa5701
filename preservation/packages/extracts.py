"""Writing a WARC file that holds only some of another's records."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from warcio import WARCWriter
from zlib_ng import zlib_ng

from acquisition.content import Location, RecordReader
from acquisition.models import Resource, WarcFile
from crawler.warc.reader import (
    GZIP,
    DamagedRecordError,
    Records,
    checked_gzip,
    reporting_damage,
    seek_record,
    write_as_response,
)
from preservation.mets.markup import SOFTWARE
from preservation.packages.selection import ExportRow, Selection

BLOCK = 1 << 20

_RENDERING = re.compile(r"^urn:[a-zA-Z]+:(?=https?:)")  # a browser's screenshot or text of a page


def damaged(file: WarcFile) -> ValidationError:
    text = _("%s is damaged, and no store in reach has a whole copy. Administrators can see it under Storage.")
    return ValidationError(text % file)


def ending_of(file: IO[bytes]) -> str:
    """Return the file name ending that the content calls for."""
    file.seek(0)
    start = file.read(1024)
    if is_zipped := start.startswith(GZIP):
        with suppress(DamagedRecordError), reporting_damage():
            start = zlib_ng.decompressobj(31).decompress(start, 20)
    return (".arc" if start.startswith(b"filedesc:") else ".warc") + (".gz" if is_zipped else "")


class Extract:
    """Records are copied byte for byte, with the request and metadata records beside them, and always end up gzipped.

    For a partner, what might name a closed URL is left out: metadata, and requests that a closed page made.
    """

    def __init__(
        self,
        selection: Selection,
        source: WarcFile,
        file: IO[bytes],
        reader: RecordReader,
        scratch: Path,
        to_fill: frozenset[int],
    ) -> None:
        """`to_fill` holds the ids of revisits to write as responses, besides those whose originals are closed."""
        self._to_fill = to_fill
        self._selection, self._source, self._file = selection, source, file
        self._reader, self._scratch = reader, scratch
        self._ending = ending_of(file)
        self._closed_urls: dict[int, set[str]] = {}
        self._is_for_staff = selection.is_for_staff(source)
        self._size = 0

    def blocks(
        self,
        name: str,
        rows: Iterator[ExportRow],
        placed: Callable[[ExportRow, int, int], None],
        renderings: list[tuple[int, int]],
    ) -> Iterator[bytes]:
        """Yield the extract. `rows` are all of the source's, in order. `placed` is told where each one taken lies.

        `renderings` are the offsets and lengths of imported texts and screenshots, which may lie far from their pages.
        """
        left = dict(renderings)
        fields = {"software": SOFTWARE, "format": "WARC File Format 1.1", "description": f"Records of {self._source}"}
        yield from self._counted(self._written(lambda writer: writer.create_warcinfo_record(name, fields)))
        for before, row in pairwise(chain([None], rows, [None])):
            neighbours = [each for each in (before, row) if each and self._selection.holds(each.pk, each.capture_id)]
            if neighbours and ".warc" in self._ending:
                start, stop = before.offset + before.length if before else 0, row.offset if row else self._source.size
                for offset, length in list(self._companions(start, stop, neighbours)):
                    left.pop(offset, None)
                    yield from self._counted(self._copied(offset, length))
            if row and row in neighbours:
                offset = self._size
                yield from self._counted(self._record(row))
                placed(row, offset, self._size - offset)
        for offset, length in left.items():
            yield from self._counted(self._copied(offset, length))

    def _counted(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        try:
            for block in blocks:
                self._size += len(block)
                yield block
        except DamagedRecordError:
            raise damaged(self._source) from None

    def _record(self, row: ExportRow) -> Iterator[bytes]:
        if row.original_location and (row.original_id in self._selection.closed or row.pk in self._to_fill):
            return self._as_response(row.location, row.original_location)
        return self._copied(row.offset, row.length) if ".warc" in self._ending else self._converted(row)

    def _companions(self, start: int, stop: int, neighbours: list[ExportRow]) -> Iterator[tuple[int, int]]:
        """Yield the offset and length of each record between two indexed ones that belongs to one of `neighbours`."""
        if start >= stop or seek_record(self._file, start) >= stop:
            return
        records = Records(self._file)
        with suppress(DamagedRecordError), reporting_damage():  # the damage that an imported file came with
            for record in records:
                belongs = self._belongs(record, neighbours)
                offset, length = records.get_record_offset(), records.get_record_length()
                if belongs and offset + length <= stop and not record.raw_stream.limit:
                    yield offset, length
                if records.offset >= stop:
                    return

    def _belongs(self, record: Any, neighbours: list[ExportRow]) -> bool:
        url, kind = record.rec_headers.get_header("WARC-Target-URI", ""), record.rec_type
        is_staff = self._is_for_staff
        if kind == "warcinfo":
            return is_staff
        if not (row := next((each for each in neighbours if each.url == _RENDERING.sub("", url)), None)):
            return False
        if kind == "request":
            referrer = record.http_headers.get_header("Referer", "") if record.http_headers else ""
            return is_staff or referrer not in self._closed_in(row.capture_id)
        is_rendering = kind == "resource" and url != row.url and not self._source.awaits_erasure
        return is_staff and (kind == "metadata" or is_rendering)

    def _closed_in(self, capture_id: int) -> set[str]:
        if capture_id not in self._closed_urls:
            urls = Resource.objects.filter(capture=capture_id).values_list("pk", "url")
            self._closed_urls[capture_id] = {url for pk, url in urls if pk in self._selection.closed}
        return self._closed_urls[capture_id]

    def _copied(self, offset: int, length: int) -> Iterator[bytes]:
        blocks = self._read(offset, length)
        if self._ending.endswith(".gz"):
            yield from checked_gzip(blocks)  # gzip's own checksum shows damage, where the file's cannot be used
        else:
            packer = zlib_ng.compressobj(5, zlib_ng.DEFLATED, 31)
            yield from map(packer.compress, chain(blocks, [b"\r\n\r\n"]))
            yield packer.flush()

    def _read(self, offset: int, length: int) -> Iterator[bytes]:
        self._file.seek(offset)
        while length:
            if not (block := self._file.read(min(length, BLOCK))):
                raise DamagedRecordError
            length -= len(block)
            yield block

    def _converted(self, row: ExportRow) -> Iterator[bytes]:
        """Yield an ARC record as WARC."""
        record = self._reader.open(row.location)
        with reporting_damage():
            yield from self._written(lambda writer: record)

    def _as_response(self, location: Location, original_location: Location) -> Iterator[bytes]:
        """Yield a revisit with its original's payload, and nothing else of that record."""
        revisit = self._reader.open(location)
        original = self._reader.open(original_location)
        with self._spool() as payload, self._spool() as response:
            with reporting_damage():
                write_as_response(revisit, original, response, payload)
            response.seek(0)
            yield from iter(lambda: response.read(BLOCK), b"")

    def _written(self, make: Callable[[Any], Any]) -> Iterator[bytes]:
        with self._spool() as spool:
            writer = WARCWriter(spool, warc_version="1.1")
            writer.write_record(make(writer))
            spool.seek(0)
            yield from iter(lambda: spool.read(BLOCK), b"")

    def _spool(self) -> IO[bytes]:
        return SpooledTemporaryFile(BLOCK, dir=str(self._scratch))
