"""Copying a WARC or ARC file without some of its records. All that stays is copied byte for byte."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from typing import IO, Any, NamedTuple

from crawler.content.renderings import page_of
from crawler.warc.checksums import BLOCK
from crawler.warc.reader import Records

_DERIVED = re.compile(r"^urn:[\w-]+:")  # anything else that was made of the page that follows


class RecordPosition(NamedTuple):
    """Where a record lies that is, or was, in the index."""

    offset: int
    length: int
    url: str


class Swap(NamedTuple):
    """A record, and where the bytes lie that take its place."""

    offset: int
    length: int
    source: IO[bytes]
    start: int
    size: int


class Cuts:
    """The erased records; their requests, metadata and renderings; and any whose target begins with one of `also`.

    The renderings of the pages in `spared` are not cut for `also`.
    """

    def __init__(
        self,
        file: IO[bytes],
        erased: Sequence[RecordPosition],
        kept: Sequence[RecordPosition],
        also: tuple[str, ...] = (),
        spared: Container[str] = (),
        swaps: Sequence[Swap] = (),
    ) -> None:
        ends = {each.offset: each.offset + each.length for each in erased}
        staying = sorted(each.offset for each in kept)
        erased_urls = {each.url for each in erased}
        starts = set(ends)
        is_kept = set(staying)
        versions = defaultdict(list)
        for each in (*erased, *(each for each in kept if each.url in erased_urls)):
            versions[each.url].append(each)
        for start, end, headers in headers_in(file, sorted([*starts, *staying])):
            target = headers.get_header("WARC-Target-URI", "")
            page = page_of(target) or _DERIVED.sub("", target)
            may_show_it = target.startswith(also) and page not in spared
            is_companion = may_show_it or _goes_with(start, end, versions.get(page), starts)
            if start in starts or (is_companion and start not in is_kept):
                ends[start] = max(end, ends.get(start, 0))
        self.ranges: list[tuple[int, int]] = []
        for start, end in sorted(ends.items()):
            if (following := bisect_right(staying, start)) < len(staying):
                end = min(end, staying[following])  # a damaged record may claim to be longer than it is
            if self.ranges and start <= self.ranges[-1][1]:
                start, earlier_end = self.ranges.pop()
                end = max(end, earlier_end)
            self.ranges.append((start, end))
        swaps = [swap for swap in swaps if not self.removes(swap.offset)]
        self._swaps = {swap.offset: swap for swap in swaps}
        self.ranges = sorted([*self.ranges, *((swap.offset, swap.offset + swap.length) for swap in swaps)])
        added = {swap.offset: swap.size for swap in swaps}
        self._removed = [0, *accumulate(end - start - added.get(start, 0) for start, end in self.ranges)]

    def removes(self, offset: int) -> bool:
        """Return whether the byte at this offset is cut."""
        count = bisect_right(self.ranges, (offset + 1, 0))
        return bool(count) and offset < self.ranges[count - 1][1]

    def shift_at(self, offset: int) -> int:
        """Return how many of the bytes before this offset are removed, less those that are added."""
        count = bisect_right(self.ranges, (offset, 0))
        return self._removed[count] - (max(0, self.ranges[count - 1][1] - offset) if count else 0)

    def copy(self, source: IO[bytes], target: IO[bytes]) -> None:
        size, position = source.seek(0, 2), 0
        for start, end in (*self.ranges, (size, size)):
            copy_range(source, position, start, target)
            if swap := self._swaps.get(start):
                copy_range(swap.source, swap.start, swap.start + swap.size, target)
            position = end


def copy_range(source: IO[bytes], start: int, end: int, target: IO[bytes]) -> None:
    source.seek(start)
    while start < end and (block := source.read(min(BLOCK, end - start))):
        start += target.write(block)


def _goes_with(start: int, end: int, versions: list[RecordPosition] | None, erased: set[int]) -> bool:
    """Return whether the nearest capture of a record's URL is erased. A file may hold several, and only some be."""
    if not versions:
        return False
    gaps = {each.offset: max(each.offset - end, start - each.offset - each.length) for each in versions}
    return min(gaps, key=lambda offset: (gaps[offset], offset not in erased)) in erased


def headers_in(file: IO[bytes], known: list[int]) -> Iterator[tuple[int, int, Any]]:
    """Yield each record's start, end and WARC headers. After damage, reading goes on at the next known offset."""
    start = 0
    while True:
        file.seek(start)
        records = Records(file, no_record_parse=True)
        try:
            for record in records:
                start = records.offset
                records.read_to_end()
                yield start, records.offset, record.rec_headers
            return
        except OSError:
            raise
        except Exception:  # warcio and zlib fail on damage in many ways
            if (following := bisect_right(known, start)) == len(known):
                return
            start = known[following]
