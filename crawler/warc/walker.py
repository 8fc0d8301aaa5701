"""Going through a WARC or ARC file a record at a time, however damaged it is.

What a step gives depends on its offset alone. So several processes can each walk a part of one file.
"""

import gzip
import hashlib
import os
import re
import zlib
from base64 import b32encode
from contextlib import suppress
from typing import IO, Any, NamedTuple

from warcio.digestverifyingreader import DigestVerifyingReader
from warcio.recordloader import ArcWarcRecordLoader

from crawler.warc.digests import decoded
from crawler.warc.items import Item, item_of
from crawler.warc.limits import Allowance, GrowthError, LongHeadError
from crawler.warc.reader import BLOCK, GZIP, Aside, Damage, Found, Records, is_gzipped
from crawler.warc.whole_records import WholeRecord, WholeRecords

_GLANCE = 1024
_STEP_LINES = 20  # starting warcio, or looking for the next record, costs as much as this many lines of headers
_WARC_START = re.compile(rb"WARC/1\.\d\r\n")
_PACKED_START = re.compile(_WARC_START.pattern + rb"|[a-z]+:\S+ \S+ \d{14} \S+ \d+\n")  # or that of an ARC record


class Step(NamedTuple):
    items: list[Item]
    end: int  # the next step's offset; after the last, the file's size


class Walker:
    def __init__(self, file: IO[bytes], allowance: Allowance) -> None:
        self.size = file.seek(0, os.SEEK_END)
        file.seek(0)
        self._file = file
        self._allowance = allowance
        self._is_zipped = is_gzipped(file)
        self._whole = WholeRecords(file, self.size, allowance, zipped=self._is_zipped)

    def step(self, start: int) -> Step:
        """Read the record at an offset, or report the damage there. Raises GrowthError and OSError."""
        try:
            whole = self._whole.at(start)
            return _whole_step(start, *whole) if whole else self._careful_step(start)
        except (OSError, GrowthError, MemoryError):
            raise
        except LongHeadError:
            return self._skip(Damage(start, "long-head"))
        except Exception:  # warcio and zlib fail on damage in many ways
            return self._skip(Damage(start, "unreadable"))

    def find_record(self, start: int, stop: int) -> int:
        """Return the first offset in a range at which a record seems to begin, or else `stop`."""
        mark = GZIP if self._is_zipped else b"WARC/1."
        for base in range(start, stop, BLOCK):
            self._file.seek(base)
            block = self._file.read(BLOCK + _GLANCE)
            place = -1
            while 0 <= (place := block.find(mark, place + 1)) < min(BLOCK, stop - base):
                if self._begins_record(block[place : place + _GLANCE]):
                    return base + place
        return stop

    def _begins_record(self, stored: bytes) -> bool:
        if not self._is_zipped:
            return bool(_WARC_START.match(stored))
        with suppress(zlib.error):
            plain = zlib.decompressobj(31).decompress(stored, 20)
            if not plain.startswith(b"WARC/"):
                plain = zlib.decompressobj(31).decompress(stored, _GLANCE)
            return bool(_PACKED_START.match(plain))
        return False

    def _skip(self, damage: Damage) -> Step:
        self._allowance.take_lines(_STEP_LINES)
        return Step([damage], self.find_record(damage.offset + 1, self.size))

    def _careful_step(self, start: int) -> Step:
        self._allowance.take_lines(_STEP_LINES)
        self._file.seek(start)
        records = Records(self._file, self._allowance, zipped=self._is_zipped, check_digests=True)
        records.loader = _Loader(verify_http=False)
        record = next(records, None)
        if not record:  # warcio takes a cut in a record's headers for the end of the file
            return Step([], self.size) if _is_blank_from(self._file, start) else self._skip(Damage(start, "cut-short"))
        item = item_of(record, start)
        length = records.get_record_length()
        url = record.rec_headers.get_header("WARC-Target-URI", "")
        faults: list[Item] = []
        if records.next_line and self._is_zipped and not records.err_count:
            return self._skip(Damage(start, "unreadable"))  # packed with the next record, so neither has an offset
        if record.raw_stream.limit and _has_whole_payload(record, item):
            faults.append(Damage(start, "overstated", url))
        elif record.raw_stream.limit or records.err_count:
            return self._skip(Damage(start, "cut-short" if record.raw_stream.limit else "wrong-length", url))
        elif _is_unclosed(self._file, records):
            if not record.length:  # the cut may lie in its headers
                return self._skip(Damage(start, "cut-short", url))
            faults.append(Damage(start, "unclosed", url))
        if record.digest_checker.passed is False and not _has_transfer_coding(record):
            faults.append(Damage(start, "wrong-digest", url))
        if isinstance(item, Found | Aside):
            item = item._replace(length=length)
        return Step([*faults, item] if item else faults, records.offset)


class _Loader(ArcWarcRecordLoader):
    """Checks digests in any spelling. warcio's own takes some for wrong, and fails at others."""

    def wrap_digest_verifying_stream(
        self, stream: Any, rec_type: str, rec_headers: Any, digest_checker: Any, length: int
    ) -> tuple[Any, bool]:
        block, payload = (_in_base32(digest) for digest in _digests_to_check(rec_type, rec_headers))
        if not block and not payload:
            return stream, False
        return DigestVerifyingReader(stream, length, digest_checker, rec_type, payload, block), True


def _in_base32(digest: str) -> str:
    algorithm, raw = decoded(digest)
    return f"{algorithm or 'unknown'}:{b32encode(raw).decode()}" if digest else ""


def _digests_to_check(kind: str, headers: Any) -> tuple[str, str]:
    """Return the block's and the payload's. A revisit has its original's, and a segment only part of a payload."""
    if kind == "revisit":
        return "", ""
    is_segment = headers.get_header("WARC-Segment-Number", "")
    payload = "" if is_segment else headers.get_header("WARC-Payload-Digest", "")
    return headers.get_header("WARC-Block-Digest", ""), payload


def _whole_step(start: int, record: WholeRecord, length: int, end: int) -> Step:
    item = item_of(record, start, length)
    items = [item] if item else []
    block, payload = _digests_to_check(record.rec_type, record.rec_headers)
    if (_differs(block, record.block) or _differs(payload, record.payload)) and not _has_transfer_coding(record):
        items.insert(0, Damage(start, "wrong-digest", record.rec_headers.get_header("WARC-Target-URI")))
    return Step(items, end)


def _differs(digest: str, content: memoryview) -> bool:
    if not digest:
        return False
    algorithm, raw = decoded(digest)
    return not algorithm or getattr(hashlib, algorithm)(content, usedforsecurity=False).digest() != raw


def _has_transfer_coding(record: Any) -> bool:
    """Tools disagree on whether a digest covers chunking, so a wrong one proves nothing of such a record."""
    return bool(record.http_headers and record.http_headers.get_header("transfer-encoding"))


def _has_whole_payload(record: Any, item: object) -> bool:
    """Compare with Content-Length. The file ends early, so what was read may include the record's closing line ends."""
    stated = record.http_headers.get_header("Content-Length", "") if record.http_headers else ""
    return isinstance(item, Found) and stated.isdecimal() and 0 <= item.size - int(stated) <= 4


def _is_unclosed(file: IO[bytes], records: Records) -> bool:
    """Return whether the file ends before the bytes that close the record that was just read."""
    if records.next_line:
        return False
    if decompressor := records.reader.decompressor:
        return not decompressor.eof
    position = file.tell()
    file.seek(records.get_record_offset())
    closing = 2 if file.read(5) == b"WARC/" else 1  # an ARC record ends with one
    file.seek(records.get_record_offset() + records.get_record_length())
    line_ends = file.read(4).count(b"\n")
    file.seek(position)
    return line_ends < closing


def _is_blank_from(file: IO[bytes], start: int) -> bool:
    """Return whether nothing but blank lines, packed or not, follows this offset."""
    file.seek(start)
    rest = file.read(1024)
    try:
        return not file.read(1) and not (gzip.decompress(rest) if rest.startswith(GZIP) else rest).strip()
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return False
