"""HTTP connections that go through the guard, keep the heads of messages as sent, and can be given up on."""

import http.client
import io
import re
import socket
from functools import partial
from typing import Any

from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection

from crawler.guard import Guard
from crawler.http.sockets import Certificate, TimeLimits, connect, connect_tls
from crawler.urls import origin_of, target_of

KEPT_CONNECTIONS = 3
MAX_HEAD_BYTES = 256 * 1024
_STATUS_LINE = re.compile(rb"HTTP/\d\.(\d) +([1-9]\d\d)\b(.*)")
_HEADER = re.compile(r"\n([!-9;-~]++)[ \t]*+:(.*+(?:\n[ \t].*+)*+)")
_AUTHORITY = re.compile(r"(https?)://\[?(.+?)\]?(?::(\d+))?")


class GuardedAdapter(HTTPAdapter):
    """Sends one request at a time. After `send`, its attributes hold what was sent and received."""

    limits: TimeLimits
    target: str
    request_head: bytes
    response_head: list[bytes]
    response_headers: list[tuple[str, str]]
    chunked: bool
    address: str
    certificate: Certificate

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self.guard = guard
        self._pools: dict[str, HTTPConnectionPool] = {}

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing. The pools are made below, so that none can bypass the guard."""

    def get_connection_with_tls_context(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Any:
        origin = origin_of(request.url or "")
        pool = self._pools.pop(origin, None)
        if not pool:
            if not (parts := _AUTHORITY.fullmatch(origin)):
                raise ValueError(origin)
            secure = parts[1] == "https"
            pool = _Pool(parts[2], int(parts[3] or (443 if secure else 80)), adapter=self, secure=secure)
        self._pools[origin] = pool
        if len(self._pools) > KEPT_CONNECTIONS:
            self._pools.pop(next(iter(self._pools))).close()
        return pool

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing. `connect_tls` checks the certificate."""

    def request_url(self, request: PreparedRequest, proxies: Any) -> str:
        # urllib3 would encode the target anew, and some servers tell "|" from "%7C": the connection takes it from here.
        self.target = target_of(request.url or "")
        return "/"

    def build_response(self, req: PreparedRequest, resp: Any) -> Any:
        return resp

    def close(self) -> None:
        while self._pools:
            self._pools.popitem()[1].close()


class _Connection(HTTPConnection):
    def __init__(self, *args: Any, adapter: GuardedAdapter, secure: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._adapter, self._secure = adapter, secure
        self._address, self._certificate = "", Certificate()
        self.response_class = partial(_Response, adapter)  # type: ignore[assignment]

    def connect(self) -> None:
        where = (self._dns_host, self.port, self._adapter.guard, self._adapter.limits)
        if self._secure:
            self.sock, self._address, self._certificate = connect_tls(*where)
        else:
            self.sock, self._address = connect(*where)

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        if self.sock is None:
            self.connect()
        self._adapter.request_head = b""
        self._adapter.address, self._adapter.certificate = self._address, self._certificate
        super().putrequest(method, self._adapter.target, skip_host, skip_accept_encoding)

    def putheader(self, header: str, *values: str) -> None:  # type: ignore[override]
        # A password goes only where the certificate vouches for the host, if only with a lapsed date.
        if header.lower() != "authorization" or self._certificate.flaw in ("", "expired"):
            super().putheader(header, *values)

    def send(self, data: Any) -> None:
        self._adapter.request_head = self._adapter.request_head or data
        super().send(data)


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _Response(http.client.HTTPResponse):
    """Reads a head as browsers do. The library's own reader stops at a malformed line, a 103, or the 101st header."""

    def __init__(self, adapter: GuardedAdapter, sock: socket.socket, method: str = "GET") -> None:
        super().__init__(sock, method=method)
        self._adapter = adapter
        self._is_head = method == "HEAD"
        self._room = MAX_HEAD_BYTES
        self.fp = io.BufferedReader(_TimedStream(sock, self.fp, adapter.limits), 32768)

    def begin(self) -> None:
        self.status = 100
        while self.status < 200:
            first, lines = self._read_head()
            self.version = 10 if first[1] == b"0" else 11
            self.status = int(first[2])
        self.code, self.reason = self.status, first[3].decode("latin-1").strip()
        self._adapter.response_head = lines
        self.headers = self.msg = http.client.HTTPMessage()
        fields = _HEADER.findall(b"".join(lines).decode("latin-1").replace("\r", ""))
        self._adapter.response_headers = [(name, value.replace("\n", "").strip(" \t")) for name, value in fields]
        for name, value in self._adapter.response_headers:
            if name.lower() in ("content-length", "transfer-encoding", "connection"):  # all that urllib3 needs
                self.headers.set_raw(name, value)
        self.chunked = "chunked" in self.headers.get("transfer-encoding", "").lower()
        self.chunk_left = None
        declared = self.headers.get("content-length", "")
        self.length = int(declared) if declared.isdecimal() and len(declared) < 20 and not self.chunked else None
        if self.status in (204, 304) or self._is_head:
            self.length, self.chunked = 0, False
        self._adapter.chunked = self.chunked
        closing = self.version == 10 or "close" in self.headers.get("connection", "").lower()
        self.will_close = closing or (self.length is None and not self.chunked)

    def _read_head(self) -> tuple[re.Match[bytes], list[bytes]]:
        while (line := self._line()) in (b"\r\n", b"\n"):  # left over from a body that was longer than it said
            pass
        if not (first := _STATUS_LINE.match(line)):
            raise http.client.BadStatusLine(repr(line[:80]))
        lines = [line]
        while lines[-1] not in (b"\r\n", b"\n", b""):
            lines.append(self._line())
        return first, lines

    def _line(self) -> bytes:
        line = self.fp.readline(self._room)
        self._room -= len(line)
        if not self._room:
            raise http.client.LineTooLong("head")
        return line


class _TimedStream(io.RawIOBase):
    def __init__(self, sock: socket.socket, lease: Any, limits: TimeLimits) -> None:
        self._socket, self._lease, self._limits = sock, lease, limits  # the lease keeps the socket open

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            try:
                count = self._socket.recv_into(buffer)
            except TimeoutError:
                self._limits.check()
            else:
                self._limits.check(count)
                return count

    def close(self) -> None:
        super().close()
        self._lease.close()
