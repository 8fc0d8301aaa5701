"""Sending a large file so that a broken download can be resumed (RFC 9110)."""

from collections.abc import Callable, Iterator
from typing import IO

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from access.replay.ranges import wanted_range

BLOCK = 1 << 20


class _Part:
    """Django closes it with the response, even if it was never read."""

    def __init__(self, file: IO[bytes], part: range, close: Callable[[], None]) -> None:
        self._file = file
        self._part = part
        self.close = close

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._part.start)
        left = len(self._part)
        while left and (block := self._file.read(min(left, BLOCK))):
            left -= len(block)
            yield block


def resumable(
    request: HttpRequest, file: IO[bytes], name: str, size: int, sha256: str, close: Callable[[], None] | None = None
) -> HttpResponseBase:
    """Takes over the open file, and ends by calling `close` if that is given."""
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
    return StreamingHttpResponse(content, "application/octet-stream", 206 if part else 200, headers=headers)
