"""Opening a socket: the guard's verdict on a host's addresses, a race between them, and TLS."""

import errno
import os
import select
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from functools import cache, partial
from typing import NamedTuple

import requests.certs

from crawler.guard import Guard, refusal
from crawler.http.addresses import experience
from crawler.http.outbound_proxy import OutboundProxy
from crawler.http.time_limits import TimeLimits
from crawler.shortages import raise_if_shortage
from crawler.statuses import FetchError, Status

CONNECT_SECONDS = 8  # for one address. A handshake cannot be cut short, and a stop must take under 10 s
HEAD_START = 0.25  # seconds that an address has before the next is tried beside it (RFC 8305)
_FLAWS = {10: "expired", 18: "self-signed", 19: "self-signed", 62: "wrong-name", 64: "wrong-name"}  # OpenSSL's codes
_making_context = threading.Lock()


class Certificate(NamedTuple):
    flaw: str = ""  # expired, self-signed, wrong-name, untrusted or outdated; empty if there is none
    expires: str = ""  # a date, known only where there is no flaw


class Connection(NamedTuple):
    sock: socket.socket
    address: str  # the site's; empty if only the proxy knows it
    port: int
    certificate: Certificate = Certificate()
    proxy: OutboundProxy | None = None
    forwarder: str | None = None  # if the proxy forwards each request: the Server header of its own answers


def connect_to(host: str, found: list[str], port: int, guard: Guard, limits: TimeLimits, *, secure: bool) -> Connection:
    """Connect to one of a host's addresses that the guard permits. A second look-up might differ, so there is none."""
    addresses = experience.ordered([address for address in found if guard.permits(address)], port)
    if not addresses:
        raise FetchError(Status.BLOCKED, refusal(host), "private-address")
    try:
        connection = (
            _connect_tls(host, addresses, port, guard, limits) if secure else first_to_accept(addresses, port, limits)
        )
    except OSError as error:
        raise_if_shortage(error)
        message = (
            f"{host} could not be reached on port {port} ({error.strerror or 'timed out'}). "
            "Open the address in a browser to see whether the site is up, then capture it again."
        )
        raise FetchError(Status.CONNECT_FAILED, message, passing=True) from None
    experience.note(connection.address, port, answered=True)
    limits.note_progress()
    return connection


def first_to_accept(addresses: list[str], port: int, limits: TimeLimits) -> Connection:
    with closing(_Race(addresses, port)) as race:
        return race.run(limits)


class _Attempt(NamedTuple):
    sock: socket.socket
    address: str
    ends: float


class _Race:
    """Tries addresses side by side, each a moment after the last, and keeps the first that accepts."""

    def __init__(self, addresses: list[str], port: int) -> None:
        self._untried = deque(addresses)
        self._port = port
        self._attempts: dict[int, _Attempt] = {}  # by file descriptor, the oldest first
        self._poll = select.poll()
        self._next_start = 0.0
        self._error: OSError = TimeoutError()

    def run(self, limits: TimeLimits) -> Connection:
        """Return the winner, or raise the last OSError."""
        while self._untried or self._attempts:
            limits.check()
            now = time.monotonic()
            if self._untried and now >= self._next_start:
                self._start(self._untried.popleft(), now)
                continue
            wake_at = [now + limits.wake_seconds, *(attempt.ends for attempt in self._attempts.values())]
            if self._untried:
                wake_at.append(self._next_start)
            if winner := self._wait(max(min(wake_at) - now, 0)):
                return winner
        raise self._error

    def close(self) -> None:
        for attempt in self._attempts.values():
            attempt.sock.close()
            experience.note(attempt.address, self._port, answered=False)

    def _start(self, address: str, now: float) -> None:
        try:
            sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        except OSError as error:  # such as on a machine without IPv6
            raise_if_shortage(error)
            self._error = error
            return
        self._attempts[sock.fileno()] = _Attempt(sock, address, now + CONNECT_SECONDS)
        self._poll.register(sock, select.POLLOUT)
        self._next_start = now + HEAD_START
        try:
            sock.setblocking(False)
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            sock.connect((address, self._port))
        except OSError as error:
            if error.errno != errno.EINPROGRESS:
                self._fail(sock.fileno(), error)

    def _wait(self, seconds: float) -> Connection | None:
        for descriptor, _events in self._poll.poll(seconds * 1000):
            code = self._attempts[descriptor].sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
            if not code:
                winner = self._attempts.pop(descriptor)
                return Connection(winner.sock, winner.address, self._port)
            self._fail(descriptor, OSError(code, os.strerror(code)))
        for descriptor, attempt in list(self._attempts.items()):
            if attempt.ends <= time.monotonic():
                self._fail(descriptor, TimeoutError())
        return None

    def _fail(self, descriptor: int, error: OSError) -> None:
        attempt = self._attempts.pop(descriptor)
        self._poll.unregister(descriptor)
        attempt.sock.close()
        experience.note(attempt.address, self._port, answered=False)
        self._error = error
        self._next_start = 0


def _connect_tls(host: str, addresses: list[str], port: int, guard: Guard, limits: TimeLimits) -> Connection:
    """Connect with TLS. An address that accepts the connection, but then fails the handshake, gives way to the next."""
    failure: OSError | FetchError | None = None
    while True:
        try:
            plain = first_to_accept(addresses, port, limits)
        except OSError as error:
            raise_if_shortage(error)
            raise failure or error from None
        limits.note_progress()
        try:
            return secured(host, plain, guard, limits, partial(first_to_accept, [plain.address], port, limits))
        except (OSError, FetchError) as error:
            experience.note(plain.address, port, answered=False)
            addresses = experience.ordered([address for address in addresses if address != plain.address], port)
            if not addresses:
                raise
            failure = error


def secured(
    host: str, plain: Connection, guard: Guard, limits: TimeLimits, reopen: Callable[[], Connection]
) -> Connection:
    """Shake hands. A bad certificate is noted but accepted: a neglected site is the likeliest to vanish."""
    flaw = ""
    while True:
        try:
            with plain.sock:
                limits.check()
                with _making_context:
                    context = _context(guard.ca_file, verify=not flaw)
                plain.sock.settimeout(CONNECT_SECONDS)
                sock = context.wrap_socket(plain.sock, server_hostname=host.rstrip("."))
        except (ssl.SSLError, ConnectionError) as error:  # an old server may reset a handshake that it cannot follow
            if flaw:
                message = f"No secure connection to {host} could be made. Try its address with http:// instead."
                raise FetchError(Status.CONNECT_FAILED, message, "tls-failed", passing=True) from None
            refused = isinstance(error, ssl.SSLCertVerificationError)
            flaw = _FLAWS.get(getattr(error, "verify_code", 0), "untrusted" if refused else "outdated")
            plain = reopen()
        else:
            until = (sock.getpeercert() or {}).get("notAfter")
            expires = f"{datetime.fromtimestamp(ssl.cert_time_to_seconds(str(until)), UTC):%Y-%m-%d}" if until else ""
            return plain._replace(sock=sock, certificate=Certificate(flaw, expires))


@cache
def _context(ca_file: str, *, verify: bool) -> ssl.SSLContext:
    """Return the process's one context, since loading the authorities costs more than a small capture does."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if verify:
        context.load_default_certs()
        context.load_verify_locations(requests.certs.where())  # type: ignore[attr-defined]
        if ca_file:
            context.load_verify_locations(ca_file)
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.options |= getattr(ssl, "OP_LEGACY_SERVER_CONNECT", 4)  # named from Python 3.12
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
    return context
