"""Undoing a body's codings, for link extraction, search and replay alike.

The bytes decide, and the headers are a hint: many tools store a body unpacked under its old Content-Encoding, or the
other way round, and some servers pack twice.
"""

import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any, NamedTuple

import brotlicffi
from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError

from crawler.content.media_types import GZIP, by_signature, is_text, mime_of

BLOCK = 65536
MAX_CODINGS = 4

_TRIED_BYTES = 4096
_CODING = re.compile(r"gzip|deflate|\bbr\b|zstd")
_ZSTD = b"\x28\xb5\x2f\xfd"
_CHUNK = re.compile(rb"([0-9a-fA-F]{1,8})\r\n")
_AFTER_CHUNKS = re.compile(rb"[\w-]+:|\r\n|\Z")  # a trailer, or the end
_WHOLE_RANGE = re.compile(r"\s*bytes[ =]*0-([0-9]{1,18})/([0-9]{1,18})\s*", re.IGNORECASE)
# Packed, these are of no use to a browser. Anything else may be meant to arrive so, as a .tar.gz file is.
_SHOWN_TYPE = re.compile(r"(image|font)/.*|.*(html|css|script|json|xml|pdf)")
_PACKED_NAME = re.compile(r"\.(t?gz|gzip|zst|br|zz)(?![\w./-])", re.IGNORECASE)


class Labels(NamedTuple):
    """What is said of a body."""

    content_encoding: str = ""
    content_type: str = ""
    names: str = ""  # its URL, and any Content-Disposition

    @classmethod
    def of(cls, url: str, headers: Iterable[tuple[str, str]]) -> "Labels":
        values: dict[str, list[str]] = {"content-encoding": [], "content-type": [], "content-disposition": [url]}
        for name, value in headers:
            values.get(name.lower(), []).append(value)
        return cls(*(", ".join(each) for each in values.values()))

    @property
    def codings(self) -> list[str]:
        """Return the stated codings, in the order in which to undo them."""
        return _CODING.findall(self.content_encoding.lower())[::-1]


class Plain(NamedTuple):
    codings: list[str]  # that the body turned out to have
    blocks: Iterator[bytes]


def unpack(blocks: Iterator[bytes], labels: Labels) -> Plain:
    """Look at a body's start, and return its plain bytes. One that is damaged ends where the damage is."""
    stated = labels.codings
    found: list[str] = []
    while len(found) < MAX_CODINGS:
        start = _start_of(blocks)
        blocks = chain([start], blocks) if start else blocks
        coding = _coding_of(start, labels, is_stated=bool(stated))
        if not coding:
            break
        found.append(coding)
        stated = stated if coding == "chunked" else stated[1:]
        blocks = _undone(coding, BlockStream(blocks))
    return Plain(found, blocks)


def blocks_of(body: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: body.read(BLOCK), b"")


def decoded(body: IO[bytes], labels: Labels) -> Iterator[bytes]:
    """Yield the plain bytes, a block at a time."""
    yield from unpack(blocks_of(body), labels).blocks


def is_packed(start: bytes, labels: Labels) -> bool:
    """Return whether a body that begins so has a coding to undo."""
    return bool(_coding_of(start, labels, is_stated=bool(labels.codings)))


def first_bytes(blocks: Iterator[bytes], limit: int) -> bytes:
    """Return at most `limit` bytes, so that a small compressed body cannot fill the memory."""
    return _start_of(blocks, limit)[:limit]


def is_whole_file(content_range: str, size: int | None) -> bool:
    """Return whether a 206 holds all of its file, as when a player asked for "bytes=0-". A revisit has no `size`."""
    found = _WHOLE_RANGE.fullmatch(content_range)
    return bool(found and int(found[1]) + 1 == int(found[2]) and (size is None or size >= int(found[2])))


def _start_of(blocks: Iterator[bytes], least: int = _TRIED_BYTES) -> bytes:
    kept = []
    size = 0
    for block in blocks:
        kept.append(block)
        size += len(block)
        if size >= least:
            break
    return b"".join(kept)


def _coding_of(start: bytes, labels: Labels, *, is_stated: bool) -> str:
    """Return the outermost coding of a body, or nothing if it is plain."""
    if not is_stated and (not _SHOWN_TYPE.fullmatch(mime_of(labels.content_type)) or _PACKED_NAME.search(labels.names)):
        return ""
    if start.startswith(GZIP):
        return "gzip"
    if start.startswith(_ZSTD):
        return "zstd"
    if _is_chunked(start):
        return "chunked"
    seems_plain = is_text(start) or bool(by_signature(start))
    if not start or (seems_plain and not is_stated):
        return ""
    # These have no signature, so they must be tried.
    tried = start[:_TRIED_BYTES]
    for coding, (size, has_ended) in (("deflate", _try_deflate(tried)), ("br", _try_brotli(tried))):
        is_named = is_stated and coding in labels.codings
        if has_ended and (size or is_named):
            return coding
        if size and not seems_plain and (is_named or size > len(tried)):
            return coding
    return ""


def _try_deflate(start: bytes) -> tuple[int, bool]:
    """Return how many plain bytes come of it, and whether it is a whole stream."""
    for window_bits in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # servers send it with and without zlib's frame
        with suppress(zlib.error):
            inflater = zlib.decompressobj(window_bits)
            return len(inflater.decompress(start, BLOCK)), inflater.eof and not inflater.unused_data
    return 0, False


def _try_brotli(start: bytes) -> tuple[int, bool]:
    with suppress(brotlicffi.error):
        decompressor = brotlicffi.Decompressor()
        return len(decompressor.process(start, output_buffer_limit=BLOCK)), decompressor.is_finished()
    return 0, False


def _is_chunked(start: bytes) -> bool:
    """Return whether it is a run of chunks, as when a tool dropped the Transfer-Encoding header and left them."""
    position = 0
    while line := _CHUNK.match(start, position):
        if not int(line[1], 16):
            return line.start() > 0 and bool(_AFTER_CHUNKS.match(start, line.end()))
        position = line.end() + int(line[1], 16) + 2
        if position > len(start):
            return len(start) >= _TRIED_BYTES and (line.start() > 0 or start.startswith((b"<", GZIP), line.end()))
        if start[position - 2 : position] != b"\r\n":
            return False
    return position > 0 and len(start) >= _TRIED_BYTES and len(start) - position < 10  # it stops within a size


def _undone(coding: str, body: Any) -> Iterator[bytes]:
    if coding == "gzip":
        # Unlike urllib3, this gives what precedes a wrong checksum, which browsers do not check.
        with suppress(gzip.BadGzipFile, EOFError, zlib.error), gzip.GzipFile(fileobj=io.BufferedReader(body)) as file:
            yield from iter(lambda: file.read1(BLOCK), b"")
    elif coding == "chunked":
        from crawler.warc.limits import Dechunker  # warcio is slow to load, and a capture seldom needs it

        yield from blocks_of(Dechunker(io.BufferedReader(body)))
    else:
        reader = HTTPResponse(body, {"Content-Encoding": coding}, preload_content=False, auto_close=False)
        with suppress(DecodeError):
            yield from iter(lambda: reader.read(BLOCK), b"")


class BlockStream(io.RawIOBase):
    """Blocks of bytes as a file."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._block = io.BytesIO()
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = self._block.readinto(buffer)
        if not count:
            self._block = io.BytesIO(next(self._blocks, b""))
            count = self._block.readinto(buffer)
        self._position += count
        return count
