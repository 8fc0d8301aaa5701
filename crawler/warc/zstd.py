"""Unpacking a .warc.zst file, as the IIPC's "Zstandard Compression for WARC Files" describes it."""

import os
import sys
from collections.abc import Iterator
from typing import IO, NamedTuple

from crawler.warc.limits import Allowance
from crawler.warc.reader import BLOCK

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_DICTIONARY = 16 * 1024 * 1024  # twice what the specification asks for
FRAME_LINES = 10  # a frame costs as much as this many lines of headers, even if it is empty

_FRAME = b"\x28\xb5\x2f\xfd"
_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"
_MAX_OUTPUT = 1024 * 1024


class Break(NamedTuple):
    """A frame that could not be unpacked to its end."""

    offset: int
    cause: str


def is_zstd(start: bytes) -> bool:
    """Return whether these first bytes of a file begin a frame."""
    return start.startswith(_FRAME) or _is_skippable(start)


def unpack(file: IO[bytes], allowance: Allowance) -> Iterator[bytes | Break]:
    """Yield a file's plain bytes. After a Break they go on with the next frame. Raises GrowthError."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    dictionary = None
    while (start := file.tell()) < size:
        allowance.take_lines(FRAME_LINES)
        head = file.read(8)
        length = int.from_bytes(head[4:], "little")
        try:
            if not _is_skippable(head):
                file.seek(start)
                yield from _frame(file, dictionary, allowance)
            elif start + 8 + length > size:
                raise EOFError("it is cut short")
            elif head.startswith(_DICTIONARY_FRAME):  # also further on, where files were joined
                dictionary = _dictionary(file, length, allowance)
            else:
                file.seek(length, os.SEEK_CUR)
        except (zstd.ZstdError, EOFError, ValueError) as error:
            yield Break(start, str(error).rpartition(": ")[2])
            file.seek(_next_frame(file, start + 1, size))


def _is_skippable(head: bytes) -> bool:
    return head[1:4] == _DICTIONARY_FRAME[1:] and head[0] >> 4 == 5


def _frame(file: IO[bytes], dictionary: zstd.ZstdDict | None, allowance: Allowance) -> Iterator[bytes]:
    """Unpack the frame at the file's position, and leave that behind it."""
    decoder = zstd.ZstdDecompressor(dictionary)
    while not decoder.eof:
        packed = file.read(BLOCK // 4) if decoder.needs_input else b""
        if decoder.needs_input and not packed:
            raise EOFError("it is cut short")
        plain = decoder.decompress(packed, _MAX_OUTPUT)
        allowance.take_bytes(len(plain))
        yield plain
    file.seek(-len(decoder.unused_data), os.SEEK_CUR)


def _dictionary(file: IO[bytes], length: int, allowance: Allowance) -> zstd.ZstdDict:
    content = file.read(min(length, MAX_DICTIONARY + 1))
    if content.startswith(_FRAME):
        content = zstd.ZstdDecompressor().decompress(content, MAX_DICTIONARY + 1)
    allowance.take_bytes(len(content))
    if max(length, len(content)) > MAX_DICTIONARY:
        raise ValueError("its dictionary is larger than 16 MB")
    return zstd.ZstdDict(content, is_raw=True)  # which takes a trained one too


def _next_frame(file: IO[bytes], start: int, size: int) -> int:
    for base in range(start, size, BLOCK):
        file.seek(base)
        place = file.read(BLOCK + len(_FRAME)).find(_FRAME)
        if place >= 0:
            return base + place
    return size
