"""The transport for `requests`. It connects through the guard, keeps messages as they were sent, and can be stopped."""

import re
import select
import socket
from contextlib import suppress
from typing import Any, cast

import requests
from requests.adapters import BaseAdapter

from crawler.guard import Guard
from crawler.http.addresses import experience
from crawler.http.responses import RawResponse
from crawler.http.sockets import Connection, connect
from crawler.http.time_limits import TimeLimits
from crawler.shortages import raise_if_shortage
from crawler.statuses import FetchError, Status
from crawler.urls import origin_of, target_of

KEPT_CONNECTIONS = 3
_AUTHORITY = re.compile(r"(https?)://\[?(.+?)\]?(?::(\d+))?")
_REQUEST_LINE = re.compile(r"[!-~]+ [!-~]+ HTTP/1\.1")


class GuardedAdapter(BaseAdapter):
    """Sends one request at a time. Set `limits` before `send`, and call `release` once the body has been read."""

    limits: TimeLimits
    connection: Connection  # that the latest request went through
    request_head: bytes
    needs_trust = False  # the next request carries a session's secrets

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard
        self._idle: dict[str, Connection] = {}  # by origin, the longest idle first

    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        """Send a request, and read the response's head. Its body is left in `raw`, which is a RawResponse."""
        url = request.url or ""
        # The target goes as it is spelled, since some servers tell "|" from "%7C".
        line = f"{request.method} {target_of(url)} HTTP/1.1"
        if not _REQUEST_LINE.fullmatch(line):
            raise requests.exceptions.InvalidURL(url)
        try:
            self.connection = self._connection_to(origin_of(url))
            raw = self._exchange(line, request)
        except TimeoutError as error:
            raise requests.Timeout(request=request) from error
        except OSError as error:
            raise_if_shortage(error)
            raise requests.ConnectionError(request=request) from error
        response = requests.Response()
        response.request = request
        response.url = url
        response.status_code = raw.status
        response.reason = raw.reason
        response.raw = raw
        return response

    def release(self, response: requests.Response) -> None:
        """Keep the response's connection for another request, or else close it."""
        was_last = response.request.headers.get("Connection") == "close"  # the server need not say so too
        if was_last or not cast(RawResponse, response.raw).is_reusable:
            self.connection.sock.close()
            return
        self._idle[origin_of(response.url)] = self.connection
        if len(self._idle) > KEPT_CONNECTIONS:
            self._idle.pop(next(iter(self._idle))).sock.close()

    def close(self) -> None:
        while self._idle:
            self._idle.popitem()[1].sock.close()

    def _connection_to(self, origin: str) -> Connection:
        kept = self._idle.pop(origin, None)
        if kept and not _is_readable(kept.sock):
            return kept
        if kept:  # the server has hung up, or has sent more than it was asked for
            kept.sock.close()
        parts = _AUTHORITY.fullmatch(origin)
        if not parts:
            raise ValueError(origin)
        secure = parts[1] == "https"
        port = int(parts[3] or (443 if secure else 80))
        connection = connect(parts[2], port, self._guard, self.limits, secure=secure)
        connection.sock.settimeout(self.limits.wake_seconds)
        return connection

    def _exchange(self, line: str, request: requests.PreparedRequest) -> RawResponse:
        connection = self.connection
        # A password goes only where the certificate vouches for the host, if only with a lapsed date.
        if connection.certificate.flaw not in ("", "expired"):
            request.headers.pop("Authorization", None)
            if self.needs_trust:
                connection.sock.close()
                message = "The host's security certificate does not vouch for it, so no secret is sent there."
                raise FetchError(Status.BLOCKED, message, "untrusted-host")
        try:
            fields = "".join([f"{name}: {value!s}\r\n" for name, value in request.headers.items()])
            self.request_head = f"{line}\r\n{fields}\r\n".encode("latin-1")
            body = request.body if isinstance(request.body, bytes) else b""
            with suppress(ConnectionError):  # a server may answer and hang up before it has read everything
                self._write(self.request_head + body)
            return RawResponse(connection.sock, self.limits, is_head=request.method == "HEAD")
        except BaseException as error:
            connection.sock.close()
            if isinstance(error, OSError):  # the next try goes to the host's other addresses first
                experience.note(connection.address, connection.port, answered=False)
            raise

    def _write(self, message: bytes) -> None:
        unsent = memoryview(message)
        while unsent:
            try:
                count = self.connection.sock.send(unsent)
            except TimeoutError:
                count = 0
            unsent = unsent[count:]
            if unsent:
                self.limits.check(count)


def _is_readable(sock: socket.socket) -> bool:
    poll = select.poll()
    poll.register(sock, select.POLLIN)
    return bool(poll.poll(0))
