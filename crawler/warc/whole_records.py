"""Reading a small, faultless WARC record in one piece, several times as quickly as warcio does line by line.

Whatever is at all unusual is left to warcio, so that both give the same results.
"""

import io
import re
from functools import cached_property
from typing import IO

import deflate

from crawler.warc.limits import Allowance
from crawler.warc.reader import GZIP

MAX_STORED = 1024 * 1024
MAX_PLAIN = 4 * MAX_STORED

_MAX_HEAD = 100_000
_MAX_FALSE_ENDS = 8
_END = b"\r\n\r\n"
_REST = rb".*+(?<=\r)\n"  # of a line; several times as quick as a class of characters
_FIELD = rb"(?:[!-9;-~]++:" + _REST + rb")"
_WARC_HEAD = re.compile(rb"WARC/1\.[01]\r\n" + _FIELD + rb"++\r\n")
_HTTP_HEAD = re.compile(rb"[!-~]++ [!-~]" + _REST + _FIELD + rb"*+\r\n")
_WITH_HTTP = ("response", "request", "revisit")
_HAS_HEADER_CHECKSUM = 2  # a flag of gzip's, which libdeflate does not check


class Head:
    """The parts of warcio's StatusAndHeaders that an index needs. Raises UnicodeDecodeError."""

    def __init__(self, block: bytes | bytearray) -> None:
        lines = block.decode().split("\r\n")
        self.line_count = len(lines) - 1
        self.protocol, _, self._status = lines[0].partition(" ")
        self._fields: dict[str, str] = {}
        for line in lines[-3:0:-1]:  # backwards, since the first of a name counts
            name, _, value = line.partition(":")
            self._fields[name.lower()] = value.strip()

    def get_header(self, name: str, default: str = "") -> str:
        return self._fields.get(name.lower(), default)

    def get_statuscode(self) -> str:
        return self._status.strip().partition(" ")[0]

    def replace_header(self, name: str, value: str) -> None:
        self._fields[name.lower()] = value


class WholeRecord:
    """Stands for one of warcio's records."""

    def __init__(
        self, headers: Head, http: Head | None, block: memoryview, payload: memoryview, allowance: Allowance
    ) -> None:
        self.rec_type = headers.get_header("WARC-Type")
        self.rec_headers = headers
        self.http_headers = http
        self.block = block
        self.payload = payload
        self._allowance = allowance

    @cached_property
    def raw_stream(self) -> IO[bytes]:
        return _Payload(self.payload, self._allowance)


class _Payload(io.BytesIO):
    """Counts its lines, which are those of chunks."""

    def __init__(self, content: memoryview, allowance: Allowance) -> None:
        super().__init__(content)
        self._allowance = allowance

    def readline(self, size: int | None = -1, /) -> bytes:
        line = super().readline(size)
        self._allowance.take_line(line)
        return line


class WholeRecords:
    """Reads a file's records by offset. It is quick as long as the offsets rise."""

    def __init__(self, file: IO[bytes], size: int, allowance: Allowance, *, zipped: bool) -> None:
        self._file = file
        self._size = size
        self._allowance = allowance
        self._is_zipped = zipped
        self._window = b""
        self._base = 0  # the window's offset

    def at(self, offset: int) -> tuple[WholeRecord, int, int] | None:
        """Return a record, its length and the next one's offset, or None to leave it to warcio. Raises GrowthError."""
        reach = min(offset + MAX_STORED, self._size)
        if offset < self._base or reach > self._base + len(self._window):
            self._base = self._file.seek(offset)
            self._window = self._file.read(4 * MAX_STORED)
        read = self._zipped if self._is_zipped else self._plain
        return read(offset - self._base, reach - self._base)

    def _zipped(self, start: int, reach: int) -> tuple[WholeRecord, int, int] | None:
        end = self._member_end(start, reach)
        if not end or self._window[start + len(GZIP)] & _HAS_HEADER_CHECKSUM:
            return None
        stated = self._window[end - 4 : end]
        try:
            plain = deflate.gzip_decompress(memoryview(self._window)[start:end])
        except (deflate.DeflateError, ValueError):
            return None
        # libdeflate does not say where it stopped. A member ends with its size, so this proves that it was at `end`.
        if len(plain) != int.from_bytes(stated, "little") or self._window.find(stated, start + 10, end) != end - 4:
            return None
        headers, first, last = _frame(plain, 0, len(plain)) or (None, 0, 0)
        if not headers or last + len(_END) != len(plain):
            return None
        record = self._record(plain, headers, 0, first, last)
        return (record, end - start, self._base + end) if record else None

    def _member_end(self, start: int, reach: int) -> int:
        """Guess where a gzip member ends: at the next one, before which stands a likely size. Return 0 if nowhere."""
        end = start + 17  # no member is shorter
        for _try in range(_MAX_FALSE_ENDS):
            end = self._window.find(GZIP, end + 1, reach)
            is_last = end < 0
            if is_last and (self._base + reach < self._size or reach - start < 18):
                break
            end = reach if is_last else end
            if 0 < int.from_bytes(self._window[end - 4 : end], "little") <= MAX_PLAIN:
                return end
            if is_last:
                break
        return 0

    def _plain(self, start: int, reach: int) -> tuple[WholeRecord, int, int] | None:
        headers, first, last = _frame(self._window, start, reach) or (None, 0, 0)
        end = last + len(_END)
        if not headers or not (self._base + end == self._size or _WARC_HEAD.match(self._window, end, reach)):
            return None
        record = self._record(self._window, headers, start, first, last)
        return (record, last - start, self._base + end) if record else None

    def _record(self, plain: bytes | bytearray, headers: Head, start: int, first: int, last: int) -> WholeRecord | None:
        """Return the record that begins at `start`, and whose block lies from `first` to `last`."""
        url = headers.get_header("WARC-Target-URI")
        if url.startswith("<") and url.endswith(">"):  # as wget writes it
            url = url[1:-1]
            headers.replace_header("WARC-Target-URI", url)
        may_have_http = headers.get_header("WARC-Type") in _WITH_HTTP
        if " " in url or (may_have_http and not url):
            return None
        http = None
        body = first
        if may_have_http and first < last and url.startswith(("http:", "https:")):
            http, body = _head(_HTTP_HEAD, plain, first, last)
            if not http:
                return None
        self._allowance.take_bytes(last - start)
        self._allowance.take_lines(headers.line_count + (http.line_count if http else 0), body - start)
        view = memoryview(plain)
        return WholeRecord(headers, http, view[first:last], view[body:last], self._allowance)


def _frame(plain: bytes | bytearray, start: int, reach: int) -> tuple[Head, int, int] | None:
    """Return a record's WARC headers and the bounds of its block, if the right line ends follow that."""
    headers, first = _head(_WARC_HEAD, plain, start, reach)
    length = headers.get_header("Content-Length") if headers else ""
    if not headers or not length.isdecimal() or len(length) > 10:
        return None
    last = first + int(length)
    return (headers, first, last) if plain.startswith(_END, last, reach) else None


def _head(pattern: re.Pattern[bytes], plain: bytes | bytearray, start: int, reach: int) -> tuple[Head | None, int]:
    """Return the headers that begin at `start`, if they are regular, and where they end."""
    match = pattern.match(plain, start, min(reach, start + _MAX_HEAD))
    try:
        return (Head(match[0]), match.end()) if match else (None, start)
    except UnicodeDecodeError:
        return None, start
