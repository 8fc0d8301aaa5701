"""Packing a plain WARC or ARC file with one gzip member for each record, so that each can be read by its offset."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, islice
from typing import IO

import deflate
from zlib_ng import zlib_ng

from crawler.warc.limits import Allowance
from crawler.warc.walker import Walker

_LEVEL = 5
_BLOCK = 1024 * 1024  # a longer record is packed as a stream
_AT_ONCE = 32


def repack(plain: IO[bytes], target: IO[bytes], allowance: Allowance, cores: int, beat: Callable[[], None]) -> None:
    """Add a file's content to `target`. Damaged stretches get members of their own. Raises GrowthError."""

    def member(span: range) -> bytearray:
        return deflate.gzip_compress(os.pread(plain.fileno(), len(span), span.start), _LEVEL)

    plain.flush()
    with ThreadPoolExecutor(cores, "repacker") as pool:  # libdeflate lets Python run meanwhile
        for is_long, spans in groupby(_spans(plain, allowance), lambda span: len(span) > _BLOCK):
            while batch := list(islice(spans, 1 if is_long else _AT_ONCE)):
                for packed in _streamed(plain, batch[0]) if is_long else pool.map(member, batch):
                    target.write(packed)
                    beat()


def _spans(plain: IO[bytes], allowance: Allowance) -> Iterator[range]:
    walker = Walker(plain, allowance)
    start = 0
    while start < walker.size:
        end = walker.step(start).end
        yield range(start, end)
        start = end


def _streamed(plain: IO[bytes], span: range) -> Iterator[bytes]:
    packer = zlib_ng.compressobj(_LEVEL, zlib_ng.DEFLATED, 31)
    for start in span[::_BLOCK]:
        yield packer.compress(os.pread(plain.fileno(), min(_BLOCK, span.stop - start), start))
    yield packer.flush()
