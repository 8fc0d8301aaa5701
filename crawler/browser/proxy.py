"""The browser's only way out: a proxy on loopback that connects to nothing, and hands each request to a function."""

import re
import socket
import ssl
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import IO, NamedTuple

from crawler.browser.chromium import OWN_AGENT
from crawler.urls import resolve

MAX_BODY_BYTES = 2 * 1024 * 1024  # of a request
MAX_HEAD_BYTES = 256 * 1024
MAX_CONNECTIONS = 128

_TLS = b"\x16"
_ABOUT_THE_LINE = re.compile(r"connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|content-length|host")
# These would send the browser elsewhere, or have it report to the site.
_ABOUT_THE_HOST = re.compile(
    r"upgrade|alt-svc|strict-transport-security|nel|report-to|reporting-endpoints|.*-report-only"
)


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]  # named in small letters
    body: bytes

    @property
    def is_navigation(self) -> bool:
        """Of the window or of a frame. Over plain HTTP, Chromium does not send Sec-Fetch-Mode."""
        return "upgrade-insecure-requests" in self.headers


class Answer(NamedTuple):
    status: int
    headers: Sequence[tuple[str, str]] = ()
    body: bytes = b""


REFUSED = Answer(403, [("Cache-Control", "no-store")])


class Proxy:
    """Listens until it is closed, and refuses everything except while it is `answering`."""

    def __init__(self) -> None:
        self._answer: Callable[[Request], Answer] | None = None
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=MAX_CONNECTIONS)
        self._address = self._listener.getsockname()
        self.url = f"http://127.0.0.1:{self._address[1]}"
        self._is_open = True
        self._lines: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def answering(self, answer: Callable[[Request], Answer]) -> Iterator[None]:
        """`answer` is called from a thread for each connection."""
        self._answer = answer
        try:
            yield
        finally:
            self._answer = None
            self._hang_up()

    def close(self) -> None:
        self._is_open = False
        with suppress(OSError), socket.create_connection(self._address, 1):
            pass  # wakes the thread that accepts
        self._hang_up()

    def _hang_up(self) -> None:
        for line in self._lines.copy():
            with suppress(OSError):
                socket.socket.shutdown(line, socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._listener, suppress(OSError):
            while self._is_open:
                line = self._listener.accept()[0]
                if len(self._lines) < MAX_CONNECTIONS:
                    threading.Thread(target=self._talk, args=[line], daemon=True).start()
                else:
                    line.close()

    def _talk(self, line: socket.socket, origin: str = "") -> None:
        self._lines.add(line)
        try:
            with line, line.makefile("rb") as reader, suppress(OSError, ValueError):
                line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while self._is_open:
                    method, target, headers, body = _read(reader)
                    if method == "CONNECT" and not origin:
                        self._tunnel(line, target)
                        return
                    _write(line, method, self._answer_to(method, origin + target, headers, body))
        finally:
            self._lines.discard(line)

    def _tunnel(self, line: socket.socket, authority: str) -> None:
        """The tunnel ends here. It carries TLS, or else a WebSocket's plain request."""
        line.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        if line.recv(1, socket.MSG_PEEK) == _TLS:
            self._talk(_tls().wrap_socket(line.dup(), server_side=True), f"https://{authority}")
        else:
            self._talk(line.dup(), f"http://{authority}")

    def _answer_to(self, method: str, target: str, headers: dict[str, str], body: bytes) -> Answer:
        is_chromiums_own = OWN_AGENT in headers.get("user-agent", OWN_AGENT) and "referer" not in headers
        url = resolve(target, target)
        if is_chromiums_own or not url or not (answer := self._answer):
            return REFUSED
        passed = {name: value for name, value in headers.items() if not _ABOUT_THE_LINE.fullmatch(name)}
        return answer(Request(method, url, passed, body))


def _read(reader: IO[bytes]) -> tuple[str, str, dict[str, str], bytes]:
    """Raises ValueError at the end of the connection, or for what is too long."""
    lines, room = [], MAX_HEAD_BYTES
    while (line := reader.readline(room)) != b"\r\n":
        room -= len(line)
        if not line or not room:
            raise ValueError
        lines.append(line.decode("latin-1").rstrip("\r\n"))
    method, target, _version = "".join(lines[:1]).split(" ")
    headers = {name.lower(): value.strip() for name, _, value in (each.partition(":") for each in lines[1:])}
    length = int(headers.get("content-length", 0))
    if not 0 <= length <= MAX_BODY_BYTES or "transfer-encoding" in headers:
        raise ValueError
    return method, target, headers, reader.read(length)


def _write(line: socket.socket, method: str, answer: Answer) -> None:
    fields = [
        f"{name}: {value}\r\n"
        for name, value in answer.headers
        if not (_ABOUT_THE_LINE.fullmatch(name.lower()) or _ABOUT_THE_HOST.fullmatch(name.lower()))
    ]
    body = b"" if method == "HEAD" or answer.status in (204, 304) else answer.body
    head = f"HTTP/1.1 {answer.status} \r\n{''.join(fields)}Content-Length: {len(body)}\r\n\r\n"
    line.sendall(head.encode("latin-1", "replace"))
    line.sendall(body)


@cache
def _tls() -> ssl.SSLContext:
    """One self-signed certificate serves for every host, since the browser does not check it."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=Gleanery")
    dates = now - timedelta(days=1), now + timedelta(days=3650)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *dates)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
        file.write(certificate.sign(key, hashes.SHA256()).public_bytes(pem))
        file.flush()
        context.load_cert_chain(file.name)
    return context
