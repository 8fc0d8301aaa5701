"""Range requests (RFC 9110), with which players seek in sound and video."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from core.web.streaming import PausableResponse

_ONE_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})", re.IGNORECASE)


def wanted_range(header: str, size: int) -> range | None:
    """Return the range to send, empty if it is past the end. None means all, as for several or malformed ranges."""
    found = _ONE_RANGE.fullmatch(header.strip())
    if not found or not any(found.groups()):
        return None
    first, last = found.groups()
    if not first:
        return range(max(size - int(last), 0), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def part_of(blocks: Iterable[bytes], part: range, position: int = 0) -> Iterator[bytes]:
    """Yield a part of blocks that begin at `position`. Each that lies before the part gives an empty one."""
    for block in blocks:
        yield block[max(part.start - position, 0) : part.stop - position]
        position += len(block)
        if position >= part.stop:
            return


BLOCK = 256 * 1024


class _Part:
    """A part of a file, which Django closes with the response even if it was never read."""

    def __init__(self, file: IO[bytes], part: range, close: Callable[[], None]) -> None:
        self._file = file
        self._left = len(part)
        self.close = close
        file.seek(part.start)
        self._first = [self._read()]  # now, while a failure can still change the status

    def __iter__(self) -> Iterator[bytes]:
        yield self._first.pop()
        yield from iter(self._read, b"")

    def _read(self) -> bytes:
        block = self._file.read(min(self._left, BLOCK)) if self._left else b""
        self._left -= len(block)
        return block


def resumable(
    request: HttpRequest, file: IO[bytes], name: str, size: int, sha256: str, close: Callable[[], None] | None = None
) -> HttpResponseBase:
    """Return a download that supports ranges. It takes over the open file, and ends by calling `close` if given."""
    close = close or file.close
    tag = f'"{sha256}"'
    headers = {"Accept-Ranges": "bytes", "ETag": tag, "Cache-Control": "private, no-store"}
    is_same = request.headers.get("If-Range", tag) == tag
    part = wanted_range(request.headers.get("Range", ""), size) if is_same else None
    if part is not None and not part:
        close()
        return HttpResponse(status=416, headers=headers | {"Content-Range": f"bytes */{size}"})
    if part:
        headers["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    sent = part or range(size)
    headers |= {"Content-Length": str(len(sent)), "Content-Disposition": content_disposition_header(True, name) or ""}
    content = _Part(file, range(0) if request.method == "HEAD" else sent, close)
    return PausableResponse(content, "application/octet-stream", 206 if part else 200, headers=headers)
