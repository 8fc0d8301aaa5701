"""Running Django's synchronous views behind the event loop.

Django's own ASGI handler would start a thread and a database connection for each request, store every upload before
the view could refuse it, and read each streamed body into memory.
"""

import asyncio
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from io import BufferedReader, BytesIO, RawIOBase
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from django.core.handlers.wsgi import WSGIHandler
from django.db import connection, connections

from archive_site.web.bodies import Bodies, Body
from archive_site.web.precedence import Precedence, note_page
from core.web.streaming import CLIENT_LEFT

PAGE_THREADS = 8
SLOW_REQUESTS = 4  # that work at once, apart from pages. Any number may wait for their clients
MAX_AWAITED_BYTES = 256 * 1024  # a longer request is an upload, which its view reads as it comes
SLOW_PATHS = ("/wasapi/",)  # a download begins by checking the whole file

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

_WITHOUT_BODY = (204, 304)


class _Answer(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: Body
    start: list[bytes]  # the body's first block, in a list so that it can be let go once it is sent


class Gateway:
    """The ASGI application."""

    def __init__(self, django: WSGIHandler) -> None:
        self._django = django
        self._precedence = Precedence()
        self._bodies = Bodies(self._precedence)
        self._pages = ThreadPoolExecutor(PAGE_THREADS, "page")
        self._slow_places = threading.Semaphore(SLOW_REQUESTS)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        environ = _environ(scope)
        length = int(environ.get("CONTENT_LENGTH", 0))
        loop = asyncio.get_running_loop()
        if length > MAX_AWAITED_BYTES or scope["path"].startswith(SLOW_PATHS):
            environ["wsgi.input"] = BufferedReader(_Upload(receive, self._slow_places))
            own_thread = ThreadPoolExecutor(1, "slow")
            answering = loop.run_in_executor(own_thread, self._answer_slowly, environ)
            own_thread.shutdown(wait=False)
        else:
            environ["wsgi.input"] = BytesIO(await _whole_body(receive) if length else b"")
            answering = loop.run_in_executor(self._pages, self._answer_page, environ)
        answer = await answering
        if answer:
            await self._send(answer, send, environ[CLIENT_LEFT])

    def _answer_page(self, environ: Message) -> _Answer | None:
        with self._precedence.page():
            return self._answer(environ)

    def _answer_slowly(self, environ: Message) -> _Answer | None:
        with self._slow_places:
            try:
                return self._answer(environ)
            finally:
                connections.close_all()

    def _answer(self, environ: Message) -> _Answer | None:
        """Run the view, unless the client has left while its request was waiting."""
        if environ[CLIENT_LEFT].is_set():
            return None
        headers: list[tuple[bytes, bytes]] = []

        def start_response(status: str, pairs: list[tuple[str, str]]) -> None:
            headers.extend((name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in pairs)

        response: Any = self._django(environ, start_response)  # type: ignore[arg-type]
        status = response.status_code
        body = Body(response)
        if not response.streaming:
            note_page()
        if status in _WITHOUT_BODY:
            headers = [pair for pair in headers if pair[0].lower() != b"content-length"]
        elif not (response.streaming or response.has_header("Content-Length")):
            headers.append((b"Content-Length", b"%d" % len(response.content)))
        if status in _WITHOUT_BODY or environ["REQUEST_METHOD"] == "HEAD":
            body.close()
        # Most bodies fit their first block, and need no other thread. A download's can be slow to make.
        is_download = response.streaming and response.get("Content-Disposition", "").startswith("attachment")
        return _Answer(status, headers, body, [body.read() if body.is_pausable and not is_download else b""])

    async def _send(self, answer: _Answer, send: Send, left: threading.Event) -> None:
        body = answer.body
        await send({"type": "http.response.start", "status": answer.status, "headers": answer.headers})
        await send(_part(answer.start.pop(), is_last=body.has_ended))
        if body.has_ended:
            return
        rest: Any = self._bodies.as_taken(body, left) if body.is_pausable else self._bodies.spooled(body, left)
        async with aclosing(rest):
            async for block in rest:
                await send(_part(block))
                del block
                await send(_part(b""))  # returns once the client has taken the block
        if not left.is_set():
            await send(_part(b"", is_last=True))


class _Upload(RawIOBase):
    """A long request's body. While its thread waits for the client, it has no place and no database connection."""

    def __init__(self, receive: Receive, places: threading.Semaphore) -> None:
        self._receive = receive
        self._places = places
        self._loop = asyncio.get_running_loop()
        self._received = BytesIO()
        self._has_more = True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._received.readinto(buffer)) and self._has_more:
            message = self._next_message()
            if message["type"] == "http.disconnect":
                raise ConnectionResetError("The client left before it had sent the whole request.")
            self._received = BytesIO(message["body"])
            self._has_more = message["more_body"]
        return count

    def _next_message(self) -> Message:
        if not connection.in_atomic_block:
            connection.close()
        self._places.release()
        try:
            receiving: Any = self._receive()
            return asyncio.run_coroutine_threadsafe(receiving, self._loop).result()
        finally:
            self._places.acquire()


def _part(block: bytes, *, is_last: bool = False) -> Message:
    return {"type": "http.response.body", "body": block, "more_body": not is_last}


async def _whole_body(receive: Receive) -> bytes:
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            return bytes(body)


def _environ(scope: Message) -> Message:
    """Return the request as WSGI describes it, without its body."""
    host, port = scope["server"] or ("", 0)
    environ = {
        **scope["state"],
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # X_Forwarded_For would pass for the header that a proxy has set
            continue
        key = name.decode("latin-1").upper().replace("-", "_")
        key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
        text = value.decode("latin-1")
        environ[key] = f"{environ[key]}{'; ' if key == 'HTTP_COOKIE' else ','}{text}" if key in environ else text
    is_proxied = environ["REMOTE_ADDR"] in ("127.0.0.1", "::1") and environ.get("HTTP_X_FORWARDED_PROTO") == "https"
    environ["wsgi.url_scheme"] = "https" if is_proxied else "http"
    return environ
