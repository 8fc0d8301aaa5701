"""The one reader of archived content. It reads each record from a copy of its WARC file in which the record is whole.

Whatever is wrong with a record is a DamagedRecordError. Any other OSError means that its file is out of reach.
"""

import errno
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from io import BytesIO
from itertools import chain
from typing import IO, Any, NamedTuple, TypeVar

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from acquisition.models import BorrowedPayload, Capture, Resource, SeekMap, SeekPoint, WarcFile
from acquisition.models.resources import LONG_PAYLOAD
from acquisition.warc_files import has_bad_copy, open_checked
from core.jobs import enqueue_on_commit
from core.web.ranges import part_of
from crawler.content.bodies import blocks_of, first_bytes, unpack
from crawler.content.renderings import Rendering, read_rendering
from crawler.warc.reader import (
    BLOCK,
    NOT_MODIFIED,
    DamagedRecordError,
    Records,
    checked_gzip,
    is_gzipped,
    labels_of,
    payload_of,
    reporting_damage,
    seek_record,
)
from crawler.warc.seeking import CHECKSUM_BYTES, SPAN, Point, checksum_of, first_span, map_record, payload_from

T = TypeVar("T")

CHECKED_AHEAD = 8 * 1024 * 1024  # a longer record is checked as it is read
HELD_IN_MEMORY = 256 * 1024  # a longer record on a disk is read twice, since a slow client would keep it for long
MAX_OPEN_FILES = 16
MAX_SENT_BYTES = 65536  # that are read of a request's body

# What fails its checks in a copy whose checksum is right came so, and is no reason to read all of the file again.
_faulty_records: set[tuple[str, int]] = set()
_files_with_wrong_digests: set[str] = set()


class Location(NamedTuple):
    file_id: int
    offset: int
    length: int

    @property
    def is_long(self) -> bool:
        return self.length > CHECKED_AHEAD


class Reply(NamedTuple):
    """What a record says of its fetching, and the start of its plain body."""

    address: str = ""
    server: str = ""
    content_type: str = ""
    last_modified: str = ""
    truncated: str = ""
    body: bytes = b""
    is_damaged: bool = False


class RecordReader:
    """Reads one record at a time, and keeps its files open for the next. Close it."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self._files: dict[tuple[str, bool], IO[bytes]] = {}
        self._without_whole_copy: set[str] = set()
        self._closers = ExitStack()
        self._records: Records | None = None
        self.is_unpacking = False  # whether the body that is being read is stored packed

    def close(self) -> None:
        if self._records:
            self._records.close()
        self._files.clear()
        self._closers.close()

    def locate(self, row: Resource | BorrowedPayload) -> Location:
        self._names[row.file_id] = row.file.name
        return Location(row.file_id, row.offset, row.length)

    def open(self, location: Location) -> Any:
        """Return warcio's record. Its headers last, but its body can be read only until the next is opened."""
        if self._records:
            self._records.close()
        file = self._whole_copy(location)
        with reporting_damage(self._name(location.file_id)):
            self._records = Records(file, check_digests=location.is_long and not is_gzipped(file))
            return next(self._records)

    def body(self, record: Any, location: Location) -> Iterator[bytes]:
        """Yield the plain body of the record that was opened last, a block at a time."""
        assert self._records
        name = self._name(location.file_id)
        try:
            with reporting_damage(name):
                plain = unpack(blocks_of(payload_of(record)), labels_of(record))
                self.is_unpacking = bool(plain.codings)
                yield from plain.blocks
                is_whole = not location.is_long or _ends_well(self._records, record)
        except OSError:
            self._finds_bad_copy(name, location)
            raise
        if not is_whole and self._finds_bad_copy(name, location):
            raise DamagedRecordError(name)

    def map(self, location: Location, size: int) -> tuple[bytes, list[Point]]:
        """Return the checksums and points of a whole copy of a record, or none if the record itself is faulty."""
        name = self._name(location.file_id)
        with suppress(OSError):
            nearest = self._file(name, checked=False)
            nearest.seek(location.offset)
            if is_gzipped(nearest):  # gzip's checksum then vouches for it
                return map_record(nearest, location.length, size)
        checked = self._file(name, checked=True)
        checked.seek(location.offset)
        try:
            return map_record(checked, location.length, size)
        except DamagedRecordError:
            return b"", []

    def spans(self, location: Location, seek_map: SeekMap, first: int) -> Iterator[bytes]:
        """Yield a mapped record as it is stored, from one of its spans on. Each is checked before it is given."""
        name = self._name(location.file_id)
        for number in range(first, len(seek_map.checksums) // CHECKSUM_BYTES):
            yield self._whole_span(name, location, seek_map, number)

    def reply(self, location: Location, original: Location | None, max_bytes: int) -> Reply:
        """Describe a record. A revisit has its original's body, and its headers too unless it has its own."""
        try:
            record = self.open(location)
            holder = self.open(original) if original and (max_bytes or _is_bare(record)) else record
            body = first_bytes(self.body(holder, original or location), max_bytes) if max_bytes else b""
        except DamagedRecordError:
            return Reply(is_damaged=True)
        headers = _headers(holder if _is_bare(record) else record)
        return Reply(
            address=record.rec_headers.get_header("WARC-IP-Address", ""),
            server=headers.get_header("Server", ""),
            content_type=_content_type(record) or _content_type(holder),
            last_modified=headers.get_header("Last-Modified", ""),
            truncated="" if record.rec_type == "revisit" else record.rec_headers.get_header("WARC-Truncated", ""),
            body=body,
        )

    def sent(self, location: Location, url: str) -> tuple[str, bytes] | None:
        """Return the content type and body of the request for a response, if its record is the next one."""

        def read(records: Records) -> tuple[str, bytes] | None:
            record = next(records, None)
            if not (record and record.rec_type == "request" and record.rec_headers["WARC-Target-URI"] == url):
                return None
            return _headers(record).get_header("Content-Type", ""), payload_of(record).read(MAX_SENT_BYTES)

        with suppress(DamagedRecordError):
            return self.read_unindexed(location.file_id, location.offset + location.length, read)
        return None

    def read_unindexed(self, file_id: int, offset: int, read: Callable[[Records], T]) -> T:
        """Return what `read` makes of the records from an offset on. At damage, it starts again on a checked copy."""
        name = self._name(file_id)

        def read_copy(*, checked: bool) -> T:
            file = self._file(name, checked=checked)
            seek_record(file, offset)
            with reporting_damage(name), closing(Records(file)) as records:
                return read(records)

        try:
            return read_copy(checked=False)
        except OSError:
            return read_copy(checked=True)

    def _name(self, file_id: int) -> str:
        if file_id not in self._names:
            self._names[file_id] = WarcFile.objects.get(pk=file_id).name
        return self._names[file_id]

    def _file(self, name: str, *, checked: bool) -> IO[bytes]:
        """Return the nearest copy, or one whose checksum is right. Each bad one is recorded and repaired."""
        if checked and name in self._without_whole_copy:
            raise DamagedRecordError(name)
        if (name, checked) not in self._files:
            if len(self._files) >= MAX_OPEN_FILES:
                self.close()
            try:
                copy = open_checked(name) if checked else default_storage.open(name)
                self._files[name, checked] = self._closers.enter_context(copy)
            except OSError as error:
                if error.errno != errno.EBADMSG:
                    raise
                self._without_whole_copy.add(name)
                raise DamagedRecordError(name) from error
        return self._files[name, checked]

    def _whole_copy(self, location: Location) -> IO[bytes]:
        """Return a file at the record's start: the nearest copy if the record is whole there, or else a checked one."""
        name = self._name(location.file_id)
        if not (location.is_long and has_bad_copy(name)):
            nearest = self._file(name, checked=False)
            if (name, location.offset) in _faulty_records:
                nearest.seek(location.offset)
                return nearest
            if record := _whole_record(nearest, name, location):
                return record
        checked = self._file(name, checked=True)
        if record := _whole_record(checked, name, location):
            return record
        _note_faulty(name, location)
        checked.seek(location.offset)
        return checked

    def _whole_span(self, name: str, location: Location, seek_map: SeekMap, number: int) -> bytes:
        checksum = bytes(seek_map.checksums[number * CHECKSUM_BYTES : (number + 1) * CHECKSUM_BYTES])

        def read_copy(*, checked: bool) -> bytes:
            file = self._file(name, checked=checked)
            file.seek(location.offset + number * SPAN)
            span = file.read(max(min(SPAN, location.length - number * SPAN), 0))
            return span if checksum_of(span) == checksum else b""

        with suppress(OSError):
            if span := read_copy(checked=(name, True) in self._files):
                return span
        self.close()  # so that the copies are checked afresh
        if span := read_copy(checked=True):
            return span
        SeekMap.objects.filter(pk=seek_map.pk).delete()  # the file is whole, so it is the map that is wrong
        raise DamagedRecordError(name)

    def _finds_bad_copy(self, name: str, location: Location) -> bool:
        """Have the file's copies checked, after a fault in a body. Return whether one is to blame."""
        if (name, location.offset) in _faulty_records:
            return False
        self._file(name, checked=True)
        is_bad = has_bad_copy(name)
        if not is_bad:
            _note_faulty(name, location)
        return is_bad


class Archived:
    """The response that a resource stands for; a revisit has its own headers and its original's body. Close it."""

    def __init__(self, resource: Resource) -> None:
        self._reader = RecordReader()
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            record = self._open(resource)
            self._holder = self._open(resource.original) if resource.original else record
            if self._holder.rec_type == "revisit":
                borrowed = BorrowedPayload.objects.filter(resource=resource.original or resource).first()
                self._holder = self._open(borrowed) if borrowed else self._holder
            on_failure.pop_all()
        is_bare = not record.http_headers or record.http_headers.get_statuscode() == str(NOT_MODIFIED)
        self._headers = _headers(self._holder if is_bare else record)

    def close(self) -> None:
        self._reader.close()

    def header(self, name: str) -> str:
        return self._headers.get_header(name, "")

    @property
    def headers(self) -> list[tuple[str, str]]:
        return self._headers.headers

    def is_packed(self) -> bool:
        """Return whether the plain body differs from the payload. It takes the first bytes to tell."""
        return not self._map and bool(self._body) and self._reader.is_unpacking

    @cached_property
    def _body(self) -> Iterator[bytes]:
        blocks = self._reader.body(self._holder, self._location)
        return chain([next(blocks, b"")], blocks)

    def __iter__(self) -> Iterator[bytes]:
        """Yield the plain body, a block at a time."""
        return self.part(range(self._size)) if self._map else self._body

    def part(self, part: range) -> Iterator[bytes]:
        """Yield a part of the plain body, with an empty block for each that must be read to reach it."""
        before = SeekPoint.objects.filter(map=self._map.pk, position__lte=part.start) if self._map else None
        found = None if before is None else before.order_by("-position").values_list(*Point._fields).first()
        if self._map and found:
            point = Point(*found)
            spans = self._reader.spans(self._location, self._map, first_span(point))
            return part_of(payload_from(point, spans, self._size), part, point.position)
        if self._map:  # erased since it was opened
            raise DamagedRecordError
        if self._unmapped:
            enqueue_on_commit("acquisition.index.tasks.map_wanted_record", self._unmapped)
        return part_of(self, part)

    def _open(self, row: Resource | BorrowedPayload) -> Any:
        self._location = self._reader.locate(row)
        self._map: SeekMap | None = None
        self._unmapped: int | None = None
        if isinstance(row, Resource) and row.size > LONG_PAYLOAD and not row.original_id:
            self._size = row.size
            seek_map = SeekMap.objects.filter(pk=row.pk).first()
            if not seek_map:
                self._unmapped = row.pk
            elif seek_map.checksums:
                self._map = seek_map
                return _head_of(next(self._reader.spans(self._location, seek_map, 0)))
        return self._reader.open(self._location)


def read_body(resource: Resource, max_bytes: int) -> tuple[str, bytes]:
    """Return a resource's content type and the start of its plain body."""
    with closing(Archived(resource)) as archived:
        return archived.header("content-type"), first_bytes(iter(archived), max_bytes)


def may_be_rendered(capture: Capture) -> bool:
    """Return whether a browser rendered any of a capture's pages or, if that is not known, whether one could have."""
    if capture.has_renderings is None:
        return capture.crawl_settings.get("engine", "plain") != "plain"
    return capture.has_renderings


def rendered_among(captures: QuerySet[Capture]) -> set[int]:
    """Return the ids of those of these captures for which `may_be_rendered` is true."""
    possible = captures.exclude(has_renderings=False).only("has_renderings", "crawl_settings")
    return {capture.pk for capture in possible if may_be_rendered(capture)}


def rendering_of(page: Resource) -> Rendering | None:
    """Return what a browser showed of a page, if it was rendered. A revisit has a rendering of its own."""
    if page.file.source_id:  # see acquisition.index.renderings
        return None
    if page.file.awaits_erasure:  # it may show what was erased
        return None
    with closing(RecordReader()) as reader:
        file_id, offset, length = reader.locate(page)
        return reader.read_unindexed(file_id, offset + length, lambda records: read_rendering(records, page.url))


def _head_of(start: bytes) -> Any:
    """Return warcio's record for the start of a stored one, with nothing but its headers."""
    with reporting_damage(), BytesIO(start) as file, closing(Records(file)) as records:
        return next(records)


def _headers(record: Any) -> Any:
    """Return its HTTP headers. A resource record has none, but states its Content-Type in its own."""
    return record.http_headers or record.rec_headers


def _is_bare(record: Any) -> bool:
    """Return whether it is a revisit with no HTTP headers."""
    return record.rec_type == "revisit" and not record.http_headers


def _content_type(record: Any) -> str:
    return "" if _is_bare(record) else _headers(record).get_header("Content-Type", "")


def _note_faulty(name: str, location: Location) -> None:
    _faulty_records.add((name, location.offset))
    _files_with_wrong_digests.add(name)


def _whole_record(file: IO[bytes], name: str, location: Location) -> IO[bytes] | None:
    """Return a file at the record's start, if gzip's checksum or the record's digests are right.

    Of a long record, only the headers are read.
    """
    with suppress(OSError), reporting_damage(name):
        file.seek(location.offset)
        if not location.is_long and (location.length <= HELD_IN_MEMORY or not _is_on_disk(file)):
            file = BytesIO(file.read(location.length))  # so that a bucket is read once
            if is_gzipped(file):
                return BytesIO(b"".join(checked_gzip([file.read()])))
        start = file.tell()
        if not location.is_long and is_gzipped(file):
            sizes = (min(BLOCK, location.length - done) for done in range(0, location.length, BLOCK))
            deque(checked_gzip(map(file.read, sizes)), 0)
            file.seek(start)
            return file
        by_digests = not is_gzipped(file) and name not in _files_with_wrong_digests
        with closing(Records(file, check_digests=by_digests)) as records:
            record = next(records)
            if location.is_long or _ends_well(records, record):
                file.seek(start)
                return file
    return None


def _is_on_disk(file: IO[bytes]) -> bool:
    try:
        return file.fileno() >= 0
    except OSError:
        return False


def _ends_well(records: Records, record: Any) -> bool:
    """Read what is left of a record, and return whether it was as long as it says, with no wrong digest."""
    while record.raw_stream.read(BLOCK):
        pass
    if records.reader.decompressor:
        records.reader.read(BLOCK)  # to the end of the member, where gzip's checksum is
    return not record.raw_stream.limit and record.digest_checker.passed is not False
