"""Reading a resource back out of its WARC file, from a copy in which its record is whole."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, closing
from io import BytesIO
from typing import IO, Any

from django.core.files.storage import default_storage

from acquisition.models import BorrowedPayload, Capture, Resource
from acquisition.warc_files import has_bad_copy, open_checked
from crawler.content.bodies import decoded
from crawler.content.renderings import Rendering, read_rendering
from crawler.warc.reader import BLOCK, GZIP, NOT_MODIFIED, Records, payload_of

CHECKED_AHEAD = 8 * 1024 * 1024  # a longer record is checked as it is read

# What fails its checks in a copy whose checksum is right came so, and is no reason to read all of the file again.
_faulty_records: set[tuple[str, int]] = set()
_files_with_wrong_digests: set[str] = set()


class Archived:
    """The response that a resource stands for; a revisit has its own headers and its original's body. Close it.

    Raises OSError where no store has it whole.
    """

    def __init__(self, resource: Resource) -> None:
        with ExitStack() as files:
            record = self._open(resource, files)
            self._holder = self._open(resource.original, files) if resource.original else record
            if self._holder.rec_type == "revisit":
                borrowed = BorrowedPayload.objects.filter(resource=resource.original or resource).first()
                self._holder = self._open(borrowed, files) if borrowed else self._holder
            is_bare = not record.http_headers or record.http_headers.get_statuscode() == str(NOT_MODIFIED)
            self._headers = _headers(self._holder if is_bare else record)
            self._files = files.pop_all()

    def close(self) -> None:
        self._files.close()

    def header(self, name: str) -> str:
        return self._headers.get_header(name, "")

    @property
    def encoding(self) -> str:
        return _headers(self._holder).get_header("content-encoding", "")

    def __iter__(self) -> Iterator[bytes]:
        """The plain body, a block at a time."""
        try:
            yield from decoded(payload_of(self._holder), self.encoding)
            is_sound = not self._is_unchecked or _ends_well(self._records, self._holder)
        except Exception as error:  # warcio and zlib fail on damage in many ways
            self._meets_bad_copy()
            raise OSError(errno.EBADMSG, "the record is damaged", self._place.file.name) from error
        if not is_sound and self._meets_bad_copy():
            raise OSError(errno.EBADMSG, "the record is damaged", self._place.file.name)

    def _meets_bad_copy(self) -> bool:
        """Have the file's copies checked, after a fault in the body. Return whether one is to blame."""
        name = self._place.file.name
        if (name, self._place.offset) in _faulty_records:
            return False
        with open_checked(name):
            is_bad = has_bad_copy(name)
        if not is_bad:
            _note_faulty(self._place)
        return is_bad

    def _open(self, place: Resource | BorrowedPayload, files: ExitStack) -> Any:
        """Return the record at a place. The last one opened is that from which the body is read."""
        self._place = place
        self._is_unchecked = place.length > CHECKED_AHEAD
        file = _sound_copy(place, files)
        self._records = Records(file, check_digests=self._is_unchecked and not _is_gzipped(file))
        files.callback(self._records.close)
        return next(self._records)


def _headers(record: Any) -> Any:
    """A resource record has no HTTP headers, but states its Content-Type in its own."""
    return record.http_headers or record.rec_headers


def _sound_copy(place: Resource | BorrowedPayload, files: ExitStack) -> IO[bytes]:
    """Return a file at the record's start: from the nearest copy if it is whole there, or else from a checked one."""
    name = place.file.name
    is_long = place.length > CHECKED_AHEAD
    if not (is_long and has_bad_copy(name)):
        nearest = files.enter_context(default_storage.open(name))
        if (name, place.offset) in _faulty_records:
            nearest.seek(place.offset)
            return nearest
        if record := _whole_record(nearest, place):
            return record
    checked = files.enter_context(open_checked(name))
    if record := _whole_record(checked, place):
        return record
    _note_faulty(place)
    checked.seek(place.offset)
    return checked


def _note_faulty(place: Resource | BorrowedPayload) -> None:
    _faulty_records.add((place.file.name, place.offset))
    _files_with_wrong_digests.add(place.file.name)


def _whole_record(file: IO[bytes], place: Resource | BorrowedPayload) -> IO[bytes] | None:
    """Return a file at the record's start, if gzip's checksum or the record's digests are right.

    Of a long record, only the headers are read.
    """
    is_long = place.length > CHECKED_AHEAD
    try:
        file.seek(place.offset)
        record_file = file if is_long else BytesIO(file.read(place.length))  # so that a bucket is read once
        start = record_file.tell()
        by_digests = not _is_gzipped(record_file) and place.file.name not in _files_with_wrong_digests
        with closing(Records(record_file, check_digests=by_digests)) as records:
            record = next(records)
            is_whole = is_long or _ends_well(records, record)
    except Exception:  # warcio and zlib fail on damage in many ways
        return None
    record_file.seek(start)
    return record_file if is_whole else None


def _is_gzipped(file: IO[bytes]) -> bool:
    start = file.tell()
    magic = file.read(len(GZIP))
    file.seek(start)
    return magic == GZIP


def _ends_well(records: Records, record: Any) -> bool:
    """Read what is left of a record, and return whether it was as long as it says, with no wrong digest."""
    while record.raw_stream.read(BLOCK):
        pass
    if records.reader.decompressor:
        records.reader.read(BLOCK)  # to the end of the member, where gzip's checksum is
    return not record.raw_stream.limit and record.digest_checker.passed is not False


def may_be_rendered(capture: Capture) -> bool:
    return capture.crawl_settings.get("engine", "plain") != "plain"


def rendering_of(page: Resource) -> Rendering | None:
    """None if the page was not rendered. A revisit has a rendering of its own."""
    if page.file.awaits_erasure:  # it may show what was erased
        return None
    try:
        with default_storage.open(page.file.name) as file:
            return _behind(page, file)
    except Exception:  # warcio and zlib fail on damage in many ways
        with open_checked(page.file.name) as file:
            return _behind(page, file)


def _behind(page: Resource, file: IO[bytes]) -> Rendering | None:
    file.seek(page.offset + page.length)
    with closing(Records(file)) as records:
        return read_rendering(records, page.url)
