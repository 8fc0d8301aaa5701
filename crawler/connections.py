"""HTTP connections that ask the guard before their socket connects."""

import socket
from functools import partial
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util.connection import create_connection

from crawler.guard import Guard, refusal
from crawler.statuses import FetchError, Status


class _Guarded(HTTPConnection):
    def __init__(self, *args: Any, guard: Guard, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._guard = guard
        self.address = ""

    def _new_conn(self) -> socket.socket:
        # The name is resolved once, and the socket gets the checked address: a second answer cannot differ.
        try:
            found = [str(info[4][0]) for info in socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)]
        except (OSError, UnicodeError):
            message = f"The name {self.host} was not found. Check its spelling; the site may also be gone."
            raise FetchError(Status.DNS_FAILED, message) from None
        failure = FetchError(Status.BLOCKED, refusal(self.host))
        for address in filter(self._guard.permits, found):
            try:
                sock = create_connection((address, self.port), self.timeout, socket_options=self.socket_options)
            except OSError as error:
                failure = FetchError(
                    Status.CONNECT_FAILED,
                    f"{self.host} could not be reached on port {self.port} ({error.strerror or error}). "
                    "Open the address in a browser to see whether the site is up, then capture it again.",
                )
            else:
                self.address = address
                return sock
        raise failure


class _GuardedTls(_Guarded, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Guarded


class _TlsPool(HTTPSConnectionPool):
    ConnectionCls = _GuardedTls


class GuardedAdapter(HTTPAdapter):
    def __init__(self, guard: Guard) -> None:
        super().__init__(pool_maxsize=1)
        self.poolmanager.pool_classes_by_scheme = {
            "http": partial(_Pool, guard=guard),
            "https": partial(_TlsPool, guard=guard),
        }
