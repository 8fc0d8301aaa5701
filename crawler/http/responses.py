"""Reading an HTTP/1 response as browsers do. Stricter readers stop at a malformed line, a 103, or the 101st header."""

import io
import re
import socket
from collections.abc import Iterator
from typing import Any

from crawler.http.time_limits import TimeLimits

MAX_HEAD_BYTES = 256 * 1024
MAX_CHUNK_LINE_BYTES = 65536
_BLOCK = 256 * 1024
_STATUS_LINE = re.compile(rb"HTTP/\d\.(\d) +([1-9]\d\d)\b(.*)")
_HEADER = re.compile(r"\n([!-9;-~]++)[ \t]*+:(.*+(?:\n[ \t].*+)*+)")
_CHUNK_SIZE = re.compile(rb"\s*+(?:0[xX])?([0-9a-fA-F]++)\s*+(?:;|\Z)")
_CHUNKED_START = re.compile(rb"\s*+\Z|[ \t]*+(?:0[xX])?[0-9a-fA-F]++[ \t]*+(?:[;\r\n]|\Z)")  # or too little to tell
_EMPTY_LINES = (b"\r\n", b"\n")
_FRAMING = ("content-length", "transfer-encoding", "connection")


class BrokenResponseError(ConnectionError):
    """The server hung up too early, or sent something that is not HTTP."""


class RawResponse:
    """A response whose head has been read. Reading raises OSError, which is a TimeoutError once `limits` say so."""

    def __init__(self, sock: socket.socket, limits: TimeLimits, *, is_head: bool) -> None:
        self.is_reusable = False  # it has been read to its end, and the connection can take another request
        self._stream = io.BufferedReader(_TimedStream(sock, limits), 32768)
        self._room = MAX_HEAD_BYTES
        self.status = 100
        while self.status < 200:
            first, self.head = self._read_head()
            self.status = int(first[2])
        self.reason = first[3].decode("latin-1").strip()
        self.headers = headers_in(self.head)
        framing = dict.fromkeys(_FRAMING, "")
        for name, value in self.headers:
            if name.lower() in framing:
                framing[name.lower()] += f"{value.lower()},"
        self.chunked = False
        self.length: int | None = 0  # None if it is not declared
        if not is_head and self.status not in (204, 304):
            self.chunked = "chunked" in framing["transfer-encoding"]
            self.length = None if self.chunked else _declared_length(framing["content-length"])
        self._stated_lengths = framing["content-length"]
        self._keeps_alive = first[1] != b"0" and "close" not in framing["connection"]

    def blocks(self) -> Iterator[bytes]:
        """Yield the body as it arrives, less any chunking."""
        if self.chunked and _CHUNKED_START.match(self._stream.peek(1)):
            yield from self._chunks()
        elif self.chunked:  # it only says so, and the connection cannot be trusted afterwards
            yield from self._unchunked()
            return
        elif self.length is not None:
            yield from self._exactly(self.length)
        else:
            yield from iter(lambda: self._stream.read1(_BLOCK), b"")
            return
        self.is_reusable = self._keeps_alive

    def _read_head(self) -> tuple[re.Match[bytes], bytes]:
        line = self._head_line()
        while line in _EMPTY_LINES:  # left over from a body that was longer than it said
            line = self._head_line()
        first = _STATUS_LINE.match(line)
        if not first:
            raise BrokenResponseError("There is no status line.")
        lines = [line]
        while line not in _EMPTY_LINES:
            line = self._head_line()
            if not line:  # the server hung up before the empty line
                return first, b"".join(lines).rstrip(b"\r\n") + b"\r\n\r\n"
            lines.append(line)
        return first, b"".join(lines)

    def _head_line(self) -> bytes:
        line = self._stream.readline(self._room)
        self._room -= len(line)
        if not self._room:
            raise BrokenResponseError("The headers are too long.")
        return line

    def _exactly(self, count: int) -> Iterator[bytes]:
        while count:
            block = self._stream.read1(min(count, _BLOCK))
            if not block:
                raise BrokenResponseError("The body ends early.")
            count -= len(block)
            yield block

    def _unchunked(self) -> Iterator[bytes]:
        length = _declared_length(self._stated_lengths)
        return self._exactly(length) if length else iter(lambda: self._stream.read1(_BLOCK), b"")

    def _chunks(self) -> Iterator[bytes]:
        while size := self._chunk_size():
            yield from self._exactly(size)
            if self._stream.read(1) != b"\n":
                self._stream.read(1)
        self._room = MAX_HEAD_BYTES
        while self._head_line() not in (*_EMPTY_LINES, b""):  # trailers
            pass

    def _chunk_size(self) -> int:
        line = self._stream.readline(MAX_CHUNK_LINE_BYTES)
        size = _CHUNK_SIZE.match(line)
        if not size or len(line) == MAX_CHUNK_LINE_BYTES:
            raise BrokenResponseError("A chunk has no size.")
        return int(size[1], 16)


def headers_in(head: bytes) -> list[tuple[str, str]]:
    fields = _HEADER.findall(head.decode("latin-1").replace("\r", ""))
    return [(name, value.replace("\n", "").strip(" \t")) for name, value in fields]


def _declared_length(values: str) -> int | None:
    """Return the length that the Content-Length headers agree on, or None if there is no usable one."""
    stated = (value.strip() for value in values.split(","))
    lengths = {int(value) for value in stated if value.isdecimal() and len(value) < 20}
    if len(lengths) > 1:
        raise BrokenResponseError("The headers give different lengths.")
    return lengths.pop() if lengths else None


class _TimedStream(io.RawIOBase):
    def __init__(self, sock: socket.socket, limits: TimeLimits) -> None:
        self._socket = sock
        self._limits = limits

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return 0  # BufferedReader asks once, and the refusal that it would get is slow

    def readinto(self, buffer: Any) -> int:
        while True:
            try:
                count = self._socket.recv_into(buffer)
            except TimeoutError:
                self._limits.check()
            else:
                self._limits.check(count)
                return count
