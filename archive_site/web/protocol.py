"""uvicorn's HTTP, with limits on what a client may send and on how long it may keep us waiting."""

import asyncio
import socket
import threading
from contextlib import suppress
from typing import Any
from urllib.parse import quote_from_bytes

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol, RequestResponseCycle

from core.web.streaming import CLIENT_LEFT

MAX_CONNECTIONS = 1000  # in each process. For one more, the client that has kept us waiting longest is dropped
MAX_URL_BYTES = 32_000  # an archived URL has up to 8,000 characters, and quoting it for a query can treble that
MAX_HEAD_BYTES = 64 * 1024
MAX_HEADERS = 100
MAX_PIPELINED = 32
HEAD_SECONDS = 30  # to send all of a request's headers
STALL_SECONDS = 300  # in which no part of a body was sent or taken
STOP_SECONDS = 2
UNSENT_BYTES = 128 * 1024  # that the system holds for a client; by itself it would take several megabytes

_ASCII = bytes(range(128))


class LimitedProtocol(HttpToolsProtocol):
    """One client's connection."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._left = threading.Event()
        self._head_bytes = 0
        self._unsent = 0
        self._note_progress()
        transport.set_write_buffer_limits(0)
        with suppress(OSError, AttributeError):  # the client has gone already, or the system lacks the option
            own = transport.get_extra_info("socket")
            own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, UNSENT_BYTES)
        if len(self.connections) > MAX_CONNECTIONS:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._left.set()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not (self._head_bytes or (self.cycle and self.cycle.more_body) or data.isascii()):
            # A request begins. curl sends a query's accents as they were typed, which the parser would refuse.
            line, end, rest = data.partition(b"\n")
            data = quote_from_bytes(line, _ASCII).encode() + end + rest
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response("The request's headers are too long.")

    def on_header(self, name: bytes, value: bytes) -> None:
        if len(self.headers) >= MAX_HEADERS:
            raise ValueError("too many headers")  # uvicorn answers 400
        super().on_header(name, value)

    def on_headers_complete(self) -> None:
        size = sum(len(name) + len(value) for name, value in self.headers)
        if len(self.url) > MAX_URL_BYTES or size > MAX_HEAD_BYTES or len(self.pipeline) >= MAX_PIPELINED:
            raise ValueError("the request is too long")
        self._head_bytes = 0
        self._note_progress()
        self.scope["state"].update({CLIENT_LEFT: self._left, "RAW_URI": self.url.decode()})
        super().on_headers_complete()
        if self.scope["http_version"] == "1.0":
            _send_without_chunks(self.cycle)

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        if not self.cycle.response_complete:  # the rest of a refused upload earns no more time
            self._note_progress()
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._note_progress()
        super().on_response_complete()

    def resume_writing(self) -> None:
        self._note_progress()
        super().resume_writing()

    def shutdown(self) -> None:
        super().shutdown()
        self.loop.call_later(STOP_SECONDS, self._drop)

    def drop_if_overdue(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        patience = self._patience()
        if not patience or unsent != self._unsent:
            self._unsent = unsent
            self._note_progress()
        elif self.loop.time() - self._progress_at > patience:
            self._drop()

    def _note_progress(self) -> None:
        self._progress_at = self.loop.time()

    def _patience(self) -> float:
        """Return how long the client may keep us waiting, or 0 if it is waiting for us."""
        if self.transport.get_write_buffer_size():
            return STALL_SECONDS
        if not self.cycle or self.cycle.response_complete:
            return HEAD_SECONDS
        is_sending = self.cycle.more_body and not (self.flow.read_paused or self.cycle.waiting_for_100_continue)
        return STALL_SECONDS if is_sending else 0

    def _make_room(self) -> None:
        waited_for = [each for each in self.connections if isinstance(each, LimitedProtocol) and each._patience()]
        min(waited_for, key=lambda each: each._progress_at)._drop()

    def _drop(self) -> None:
        self.connections.discard(self)
        if not self._left.is_set():
            self.transport.abort()


def _send_without_chunks(cycle: RequestResponseCycle) -> None:
    """Let a body end where the connection does. uvicorn would send chunks, which HTTP/1.0 lacks."""
    send = cycle.send

    async def send_plainly(message: Any) -> None:
        cycle.expected_content_length = len(message.get("body", b""))
        await send(message)

    cycle.chunked_encoding = False
    cycle.send = send_plainly  # type: ignore[method-assign]
