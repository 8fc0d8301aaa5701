"""The transport for `requests`. It connects through the guard, keeps messages as they were sent, and can be stopped."""

import re
import select
import socket
from contextlib import suppress
from typing import Any, cast

import requests
from requests.adapters import BaseAdapter

from crawler.guard import Guard
from crawler.http import proxy_replies
from crawler.http.addresses import experience, look_up
from crawler.http.responses import RawResponse, headers_in
from crawler.http.sockets import Connection, connect_to
from crawler.http.time_limits import TimeLimits
from crawler.http.tunnels import check_alive, connect_through
from crawler.shortages import ProxyDownError, raise_if_shortage
from crawler.statuses import FetchError, Status
from crawler.urls import host_of, origin_of, target_of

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
            raw = self._exchange_by_proxy(line, request) if self.connection.proxy else self._exchange(line, request)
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

    def check_proxy_alive(self) -> None:
        """After an exchange has broken off, raise ProxyDownError if it went through a proxy that is now gone."""
        if self.connection.proxy:
            try:
                check_alive(self.connection.proxy)
            except ProxyDownError as error:
                error.may_have_sent = True
                raise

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
        host = parts[2]
        if self._guard.proxy:
            connection = connect_through(self._guard.proxy, host, port, self._guard, self.limits, secure=secure)
        else:
            connection = connect_to(host, look_up(host, self.limits), port, self._guard, self.limits, secure=secure)
        connection.sock.settimeout(self.limits.wake_seconds)
        return connection

    def _exchange_by_proxy(self, line: str, request: requests.PreparedRequest) -> RawResponse:
        """Do as `_exchange` does, and keep whatever is the proxy's out of the request's head and the response."""
        connection = self.connection
        proxy = connection.proxy
        assert proxy
        url = request.url or ""
        opening = ""
        if connection.forwarder is not None:
            request.headers["Cache-Control"] = request.headers["Pragma"] = "no-cache"  # or it may answer from its cache
            opening = f"{request.method} {origin_of(url)}{target_of(url)} HTTP/1.1\r\n{proxy.login_header}"
        try:
            raw = self._exchange(line, request, opening)
        except OSError as error:
            raise_if_shortage(error)
            self.check_proxy_alive()
            if opening:
                raise proxy_replies.no_answer(proxy, host_of(url)) from None
            raise
        try:
            proxy_replies.check_reply(proxy, host_of(url), raw, connection.forwarder)
        except (FetchError, ProxyDownError):
            connection.sock.close()
            raise
        if opening:
            raw.head = proxy_replies.without_additions(raw.head)
            raw.headers = headers_in(raw.head)
        return raw

    def _exchange(self, line: str, request: requests.PreparedRequest, opening: str = "") -> RawResponse:
        """Send a request, and read the response's head. An `opening` is sent in place of `line`, but is not kept."""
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
            head = f"{opening}{fields}\r\n".encode("latin-1") if opening else self.request_head
            body = request.body if isinstance(request.body, bytes) else b""
            with suppress(ConnectionError):  # a server may answer and hang up before it has read everything
                self._write(head + body)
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
