"""What reading a WARC or ARC file may cost. A small packed file can hold gigabytes, or millions of lines."""

import re
from typing import IO, NamedTuple

from warcio.bufferedreaders import ChunkedDataException, ChunkedDataReader, DecompressingBufferedReader
from zlib_ng import zlib_ng

MAX_HEAD_BYTES = 1024 * 1024  # of one record's WARC and HTTP headers together
MAX_HEAD_LINES = 100_000
MAX_GROWTH = 200  # times the packed size; real archives grow less than 20 times
SMALL_BYTES = 200_000_000  # up to here, growth does not matter
MAX_LINES_PER_BYTE = 3  # real archives have less than one
FEW_LINES = 1_000_000  # up to here, their number does not matter
LINE_BYTES = 25  # a long line counts as many, since the addresses in it are kept in memory

_BLOCK = 65536
_LONG_CHUNK = re.compile(rb"([1-7]?[0-9a-f]{6,7}) *(?:;.*)?\r\n", re.IGNORECASE)
_LAST_CHUNK = re.compile(rb"0+ *(?:;.*)?\r?\n?")
_TRAILER = re.compile(rb"[\w-]+:|\r?\n")  # or the blank line that stands for none


class LongHeadError(Exception):
    """One record's headers, or the blank lines behind it, are past the limit."""


class GrowthError(Exception):
    """The file unpacks to too many bytes for its size."""


class TooManyLinesError(GrowthError):
    """The file unpacks to too many lines of headers, or too many chunks, for its size."""


class Cost(NamedTuple):
    size: int
    lines: int


class Allowance:
    """What a file of some size may still unpack to."""

    def __init__(self, packed: int) -> None:
        self.bytes_left = max(SMALL_BYTES, packed * MAX_GROWTH)
        self.lines_left = max(FEW_LINES, packed * MAX_LINES_PER_BYTE)

    def take_bytes(self, count: int) -> None:
        self.bytes_left -= count
        if self.bytes_left < 0:
            raise GrowthError

    def take_line(self, line: bytes) -> None:
        self.lines_left -= 1 + len(line) // LINE_BYTES
        if self.lines_left < 0:
            raise TooManyLinesError

    def take_lines(self, count: int, size: int = 0) -> None:
        """Count some lines, which have `size` bytes together."""
        self.lines_left -= count + size // LINE_BYTES
        if self.lines_left < 0:
            raise TooManyLinesError

    def cost_since(self, earlier: "Allowance") -> Cost:
        """Return what was taken since `earlier` was copied from this."""
        return Cost(earlier.bytes_left - self.bytes_left, earlier.lines_left - self.lines_left)

    def take_if_left(self, cost: Cost) -> bool:
        if cost.size > self.bytes_left or cost.lines > self.lines_left:
            return False
        self.bytes_left -= cost.size
        self.lines_left -= cost.lines
        return True

    def lower_to(self, other: "Allowance") -> None:
        """Count the costlier of two readings of the same content."""
        self.bytes_left = min(self.bytes_left, other.bytes_left)
        self.lines_left = min(self.lines_left, other.lines_left)


class BoundedReader(DecompressingBufferedReader):
    """Keeps to the limits. It fails at damaged gzip data, where warcio's own prints a line and reads on to the end."""

    DECOMPRESSORS = {"gzip": lambda: zlib_ng.decompressobj(31)}

    def __init__(self, file: IO[bytes], *, is_gzipped: bool, allowance: Allowance | None) -> None:
        super().__init__(file, block_size=16384, decomp_type="gzip" if is_gzipped else None)
        self._allowance = allowance
        self._is_in_head = False
        self._head_bytes = 0
        self._head_lines = 0

    def begin_head(self) -> None:
        self._is_in_head = True
        self._head_bytes = 0
        self._head_lines = 0

    def end_head(self) -> None:
        self._is_in_head = False

    def readline(self, length: int | None = None) -> bytes:
        line = super().readline(MAX_HEAD_BYTES + 1 if length is None else min(length, MAX_HEAD_BYTES + 1))
        if self._allowance:
            self._allowance.take_line(line)
        if self._is_in_head:
            self._head_bytes += len(line)
            self._head_lines += 1
            if self._head_bytes > MAX_HEAD_BYTES or self._head_lines > MAX_HEAD_LINES:
                raise LongHeadError
        return line

    def _decompress(self, data: bytes) -> bytes:
        plain = self.decompressor.decompress(data) if self.decompressor else data
        if self._allowance:
            self._allowance.take_bytes(len(plain))
        return plain


class Dechunker(ChunkedDataReader):
    """Reads a long chunk a block at a time, where warcio's own holds all of it, and leaves out trailers."""

    _left = 0  # of the long chunk that is being read
    _has_begun = False

    def _fillbuff(self, block_size: int | None = None) -> None:
        if self._left and self.empty():
            self._read_on()
        super()._fillbuff(block_size)

    def _try_decode(self, length_header: bytes) -> None:
        stated = _LONG_CHUNK.fullmatch(length_header)
        if stated and int(stated[1], 16) > _BLOCK:
            self._left = int(stated[1], 16)
            self._read_on()
        elif _LAST_CHUNK.fullmatch(length_header):
            self._read_trailers()
        else:
            super()._try_decode(length_header)
        self._has_begun = True

    def _read_trailers(self) -> None:
        line = self.stream.readline(_BLOCK)
        if not self._has_begun and not _TRAILER.match(line):
            raise ChunkedDataException(b"A plain body that begins with a zero", line)
        while self.stream.read(_BLOCK):  # the record's digest covers them
            pass
        self.all_chunks_read = True

    def _read_on(self) -> None:
        block = self.stream.read(min(self._left, _BLOCK))
        self._left = self._left - len(block) if block else 0
        if not self._left:
            self.stream.read(2)  # the chunk's line end
        self._process_read(block)
