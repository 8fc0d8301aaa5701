"""Reading a long payload from its middle. One pass over the record finds the points at which that can start."""

import io
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import IO, NamedTuple

from warcio.recordloader import ArcWarcRecordLoader
from zlib_ng import zlib_ng

from crawler.content.bodies import BlockStream, is_packed
from crawler.warc.inflater import Inflater
from crawler.warc.reader import BLOCK, GZIP, DamagedRecordError, labels_of, reporting_damage

SPAN = 256 * 1024  # the stored bytes that one checksum covers, and the least distance between points
CHECKSUM_BYTES = 4
BYTES_PER_WINDOW_BYTE = 200  # points with large windows lie further apart, and so take at most 0.5% of the payload

_MAX_CHUNK_LINE = 1024


class Point(NamedTuple):
    position: int  # in the payload
    bit: int  # in the stored record, where reading starts
    window: bytes | None  # packed; None if the record is not gzipped
    skip: int  # the plain bytes from there to the position
    run: int  # the payload's bytes from the position to the end of its chunk, or to its own end


def checksum_of(span: bytes) -> bytes:
    return zlib_ng.crc32(span).to_bytes(CHECKSUM_BYTES, "big")


def map_record(file: IO[bytes], length: int, size: int) -> tuple[bytes, list[Point]]:
    """Return the checksums and points of the record at the file's position, whose payload has `size` bytes.

    A payload that is itself packed has no points. Raises DamagedRecordError if the record is not whole.
    """
    checksums = bytearray()

    def spans() -> Iterator[bytes]:
        for start in range(0, length, SPAN):
            span = file.read(min(SPAN, length - start))
            checksums.extend(checksum_of(span))
            yield span

    starts: deque[_Start] = deque()
    points = []
    stored = spans()
    with reporting_damage(), _stream_of(_plain_noting_starts(stored, starts)) as stream:
        record = ArcWarcRecordLoader(verify_http=False, arc2warc=True).parse_record_stream(stream)
        is_chunked = record.raw_stream.limit != size
        position = 0
        for block, run in _payload(stream, _chunk_size(stream) if is_chunked else size, size):
            if not position and (is_packed(block, labels_of(record)) or (is_chunked and labels_of(record).codings)):
                return b"", []  # a first chunk may be too short to tell by
            end = stream.tell()
            while starts and starts[0].offset < end:
                start = starts.popleft()
                inside = max(start.offset - (end - len(block)), 0)
                skip = end - len(block) + inside - start.offset
                points.append(Point(position + inside, start.bit, start.window, skip, run - inside))
            position += len(block)
        while stream.read(BLOCK):  # to gzip's checksum
            pass
    deque(stored, 0)
    return bytes(checksums), list({point.position: point for point in points}.values())


def first_span(point: Point) -> int:
    """Return the number of the span in which reading from a point starts."""
    return point.bit // 8 // SPAN


def payload_from(point: Point, spans: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Yield a payload from a point on, given the record's spans from the point's first."""
    stored = chain(iter([next(spans)[point.bit // 8 % SPAN :]]), spans)
    plain = stored if point.window is None else _unpacked(stored, zlib.decompress(point.window), point.bit % 8)
    with _stream_of(plain) as stream:
        stream.read(point.skip)
        for block, _run in _payload(stream, point.run, size - point.position):
            yield block


class _Start(NamedTuple):
    """A place in a stored record at which reading can start."""

    offset: int  # in the plain record
    bit: int
    window: bytes | None


def _plain_noting_starts(spans: Iterator[bytes], starts: deque[_Start]) -> Iterator[bytes]:
    first = next(spans)
    if not first.startswith(GZIP):
        for number, span in enumerate(chain([first], spans)):
            starts.append(_Start(number * SPAN, number * SPAN * 8, None))
            yield span
        return
    offset = 0
    due = 0
    with closing(Inflater(chain([first], spans))) as inflater:
        while not inflater.has_ended:
            block = inflater.read(to_block_end=offset + BLOCK >= due)
            offset += len(block)
            if offset >= due and inflater.is_between_blocks:
                window = zlib_ng.compress(inflater.needed_window())
                starts.append(_Start(offset, inflater.bits_read, window))
                due = offset + max(SPAN, len(window) * BYTES_PER_WINDOW_BYTE)
            yield block


def _unpacked(stored: Iterable[bytes], window: bytes, bit: int) -> Iterator[bytes]:
    with closing(Inflater(stored, window, bit)) as inflater:
        while not inflater.has_ended:
            yield inflater.read()


def _payload(stream: IO[bytes], run: int, size: int) -> Iterator[tuple[bytes, int]]:
    """Yield the blocks of `size` bytes of payload, each with the bytes from its start to the end of its chunk."""
    while size:
        if not run:
            if stream.read(2) != b"\r\n":
                raise DamagedRecordError
            run = _chunk_size(stream)
        block = stream.read(min(run, size, BLOCK))
        if not block:
            raise DamagedRecordError
        yield block, run
        run -= len(block)
        size -= len(block)


def _chunk_size(stream: IO[bytes]) -> int:
    with reporting_damage():
        size = int(stream.readline(_MAX_CHUNK_LINE).partition(b";")[0], 16)
    if size <= 0:
        raise DamagedRecordError
    return size


def _stream_of(blocks: Iterable[bytes]) -> IO[bytes]:
    return io.BufferedReader(BlockStream(blocks))
