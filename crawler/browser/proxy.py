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
from crawler.content.bodies import Labels, first_bytes, unpack
from crawler.urls import resolve

MAX_BODY_BYTES = 2 * 1024 * 1024  # of a request
MAX_HEAD_BYTES = 256 * 1024
MAX_CONNECTIONS = 128
MAX_UNPACKED_BYTES = 32 * 1024 * 1024

_TLS = b"\x16"
_HOP_BY_HOP = re.compile(r"connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|content-length|host")
# These would send the browser elsewhere, or have it report to the site.
_HOST_POLICY = re.compile(r"upgrade|alt-svc|strict-transport-security|nel|report-to|reporting-endpoints|.*-report-only")


class Request(NamedTuple):
    method: str
    url: str
    headers: dict[str, str]  # named in lower case
    body: bytes

    @property
    def is_navigation(self) -> bool:
        """Return whether it loads the window or a frame. Over plain HTTP, Chromium does not send Sec-Fetch-Mode."""
        return "upgrade-insecure-requests" in self.headers


class Answer(NamedTuple):
    status: int
    headers: Sequence[tuple[str, str]] = ()
    body: bytes = b""

    def header(self, name: str) -> str:
        return next((value for each, value in self.headers if each.lower() == name), "")

    @property
    def mime(self) -> str:
        return self.header("content-type").partition(";")[0].strip().lower()


REFUSED = Answer(403, [("Cache-Control", "no-store")])


class Proxy:
    """Listens until it is closed, and refuses everything except while it is `answering`."""

    def __init__(self) -> None:
        self._answer: Callable[[Request], Answer] | None = None
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=MAX_CONNECTIONS)
        self._address = self._listener.getsockname()
        self.url = f"http://127.0.0.1:{self._address[1]}"
        self._is_open = True
        self._clients: set[socket.socket] = set()
        threading.Thread(target=self._accept, daemon=True).start()

    @contextmanager
    def answering(self, answer: Callable[[Request], Answer]) -> Iterator[None]:
        """Pass requests to `answer` during the block. It is called from a thread for each connection."""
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
        for client in self._clients.copy():
            with suppress(OSError):
                socket.socket.shutdown(client, socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._listener, suppress(OSError):
            while self._is_open:
                client = self._listener.accept()[0]
                if len(self._clients) < MAX_CONNECTIONS:
                    threading.Thread(target=self._serve, args=[client], daemon=True).start()
                else:
                    client.close()

    def _serve(self, client: socket.socket, origin: str = "") -> None:
        self._clients.add(client)
        try:
            with client, client.makefile("rb") as reader, suppress(OSError, ValueError):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while self._is_open:
                    method, target, headers, body = _read(reader)
                    if method == "CONNECT" and not origin:
                        self._tunnel(client, target)
                        return
                    _write(client, method, self._answer_to(method, origin + target, headers, body))
        finally:
            self._clients.discard(client)

    def _tunnel(self, client: socket.socket, authority: str) -> None:
        """Serve a tunnel here, without connecting onward. It carries TLS, or else a WebSocket's plain request."""
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        if client.recv(1, socket.MSG_PEEK) == _TLS:
            self._serve(_tls().wrap_socket(client.dup(), server_side=True), f"https://{authority}")
        else:
            self._serve(client.dup(), f"http://{authority}")

    def _answer_to(self, method: str, target: str, headers: dict[str, str], body: bytes) -> Answer:
        is_chromiums_own = OWN_AGENT in headers.get("user-agent", OWN_AGENT) and "referer" not in headers
        url = resolve(target, target)
        answer = self._answer  # another thread may clear it
        if is_chromiums_own or not url or not answer:
            return REFUSED
        passed = {name: value for name, value in headers.items() if not _HOP_BY_HOP.fullmatch(name)}
        return _rightly_coded(answer(Request(method, url, passed, body)), url)


def _rightly_coded(answer: Answer, url: str) -> Answer:
    """Unpack a body whose Content-Encoding is wrong, so that the page is rendered as it will be replayed."""
    labels = Labels.of(url, answer.headers)
    plain = unpack(iter([answer.body]), labels)
    if plain.codings == labels.codings or not answer.body:
        return answer
    headers = [pair for pair in answer.headers if pair[0].lower() != "content-encoding"]
    return Answer(answer.status, headers, first_bytes(plain.blocks, max(MAX_UNPACKED_BYTES, len(answer.body))))


def _read(reader: IO[bytes]) -> tuple[str, str, dict[str, str], bytes]:
    """Read one request. Raises ValueError at the end of the connection, or if it is too long."""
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


def _write(client: socket.socket, method: str, answer: Answer) -> None:
    fields = [
        f"{name}: {value}\r\n"
        for name, value in answer.headers
        if not (_HOP_BY_HOP.fullmatch(name.lower()) or _HOST_POLICY.fullmatch(name.lower()))
    ]
    body = b"" if method == "HEAD" or answer.status in (204, 304) else answer.body
    head = f"HTTP/1.1 {answer.status} \r\n{''.join(fields)}Content-Length: {len(body)}\r\n\r\n"
    client.sendall(head.encode("latin-1", "replace"))
    client.sendall(body)


@cache
def _tls() -> ssl.SSLContext:
    """Return a context with one self-signed certificate for every host, since the browser does not check it."""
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
