"""Range requests (RFC 9110), with which players seek in sound and video."""

import re
from collections.abc import Iterable, Iterator

_ONE_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})", re.IGNORECASE)


def wanted_range(header: str, size: int) -> range | None:
    """Empty if it lies beyond the end. None if the whole is to be sent, as for several ranges or a malformed one."""
    found = _ONE_RANGE.fullmatch(header.strip())
    if not found or not any(found.groups()):
        return None
    first, last = found.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def part_of(blocks: Iterable[bytes], part: range) -> Iterator[bytes]:
    position = 0
    for block in blocks:
        if position + len(block) > part.start:
            yield block[max(part.start - position, 0) : part.stop - position]
        position += len(block)
        if position >= part.stop:
            return
