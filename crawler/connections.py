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
from crawler.patience import Patience
from crawler.sockets import Certificate, connect, connect_tls
from crawler.urls import origin_of, target_of

KEPT_CONNECTIONS = 3
MAX_HEAD_BYTES = 256 * 1024
_HEADER_LINE = re.compile(rb"[!-9;-~]+:|[ \t]|\r?\n|$")
_AUTHORITY = re.compile(r"(https?)://\[?(.+?)\]?(?::(\d+))?")


class GuardedAdapter(HTTPAdapter):
    """Sends one request at a time. After `send`, its attributes tell what passed on the line."""

    patience: Patience
    target: str
    request_head: bytes
    response_head: list[bytes]
    address: str
    certificate: Certificate

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self.guard = guard
        self._pools: dict[str, HTTPConnectionPool] = {}

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        """The pools are made below, so that none can bypass the guard."""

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
        """Left to `connect_tls`."""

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
        where = (self._dns_host, self.port, self._adapter.guard, self._adapter.patience)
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
    def __init__(self, adapter: GuardedAdapter, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self._adapter = adapter
        self._reader = self.fp = _HeadKeeper(_PatientStream(sock, self.fp, adapter.patience))

    def begin(self) -> None:
        super().begin()
        self._adapter.response_head, self._reader.head = self._reader.head or [], None

    def _read_status(self) -> tuple[str, int, str]:
        self._reader.head = []
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if status in (102, 103) else status, reason  # the library waits only after a 100


class _HeadKeeper(io.BufferedReader):
    head: list[bytes] | None = None
    _head_bytes = 0

    def readline(self, size: int | None = -1, /) -> bytes:
        line = super().readline(size)
        while self.head is not None:
            self.head.append(line)
            self._head_bytes += len(line)
            if self._head_bytes > MAX_HEAD_BYTES:
                raise http.client.LineTooLong("head")
            if len(self.head) == 1 or _HEADER_LINE.match(line):
                break
            line = super().readline(size)  # browsers skip a malformed header; the library would drop all that follow
        return line


class _PatientStream(io.RawIOBase):
    def __init__(self, sock: socket.socket, lease: Any, patience: Patience) -> None:
        self._socket, self._lease, self._patience = sock, lease, patience  # the lease keeps the socket open

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            try:
                count = self._socket.recv_into(buffer)
            except TimeoutError:
                self._patience.check()
            else:
                self._patience.check(count)
                return count

    def close(self) -> None:
        super().close()
        self._lease.close()
