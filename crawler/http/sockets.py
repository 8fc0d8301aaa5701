"""Opening a socket: the name's addresses, the guard's verdict on them, TLS, and a fetch's time limits."""

import socket
import ssl
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from ipaddress import ip_address
from typing import NamedTuple

import requests.certs

from crawler.guard import Guard, refusal
from crawler.statuses import Cancelled, FetchError, Status

CONNECT_SECONDS = 8  # neither connecting nor a handshake can be cut short, and a stop must take under 10 s
MIN_BYTES = 1024  # in each stretch of `stall_seconds`
_FLAWS = {10: "expired", 18: "self-signed", 19: "self-signed", 62: "wrong-name", 64: "wrong-name"}  # OpenSSL's codes
_making_context = threading.Lock()


class Certificate(NamedTuple):
    flaw: str = ""  # expired, self-signed, wrong-name, untrusted or outdated; empty if there is none
    expires: str = ""  # a date, known only where there is no flaw


class TimeLimits:
    """One fetch's time limits, checked at every read from the network and every few seconds while nothing comes."""

    def __init__(self, seconds: float, stall_seconds: float, cancel: threading.Event | None) -> None:
        self._began = time.monotonic()
        self._deadline, self._stall_ends = self._began + seconds, self._began + stall_seconds
        self._stall_seconds, self._cancel, self._received = stall_seconds, cancel, 0

    def shorten_to(self, seconds: float) -> None:
        self._deadline = min(self._deadline, self._began + seconds)

    def check(self, received: int = 0) -> None:
        """Raise Cancelled or TimeoutError when it is time to give up."""
        if self._cancel and self._cancel.is_set():
            raise Cancelled
        now = time.monotonic()
        self._received += received
        if self._received >= MIN_BYTES:
            self._received, self._stall_ends = 0, now + self._stall_seconds
        if now > self._deadline or now > self._stall_ends:
            raise TimeoutError


def connect(host: str, port: int, guard: Guard, limits: TimeLimits) -> tuple[socket.socket, str]:
    """Connect to an address that the guard permits. The name is resolved once, so a second answer cannot differ."""
    failure = FetchError(Status.BLOCKED, refusal(host), "private-address")
    for address in filter(guard.permits, _addresses(host, limits)):
        limits.check()
        sock = None
        try:
            sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
            sock.settimeout(CONNECT_SECONDS)
            sock.connect((address, port))
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return sock, address
        except OSError as error:
            if sock:
                sock.close()
            message = (
                f"{host} could not be reached on port {port} ({error.strerror or error}). "
                "Open the address in a browser to see whether the site is up, then capture it again."
            )
            failure = FetchError(Status.CONNECT_FAILED, message, passing=True)
    raise failure


def connect_tls(host: str, port: int, guard: Guard, limits: TimeLimits) -> tuple[socket.socket, str, Certificate]:
    """Connect with TLS. A bad certificate is noted but accepted: a neglected site is the likeliest to vanish."""
    flaw = ""
    while True:
        plain, address = connect(host, port, guard, limits)
        try:
            with plain:
                limits.check()
                with _making_context:
                    context = _context(verify=not flaw)
                sock = context.wrap_socket(plain, server_hostname=host.rstrip("."))
        except (ssl.SSLError, ConnectionError) as error:  # an old server may reset a handshake that it cannot follow
            if flaw:
                message = f"No secure connection to {host} could be made. Try its address with http:// instead."
                raise FetchError(Status.CONNECT_FAILED, message, "tls-failed", passing=True) from None
            refused = isinstance(error, ssl.SSLCertVerificationError)
            flaw = _FLAWS.get(getattr(error, "verify_code", 0), "untrusted" if refused else "outdated")
        else:
            until = (sock.getpeercert() or {}).get("notAfter")
            expires = f"{datetime.fromtimestamp(ssl.cert_time_to_seconds(str(until)), UTC):%Y-%m-%d}" if until else ""
            return sock, address, Certificate(flaw, expires)


@cache
def _context(*, verify: bool) -> ssl.SSLContext:
    """Return the process's one context, since loading the authorities costs more than a small capture does."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if verify:
        context.load_default_certs()
        context.load_verify_locations(requests.certs.where())  # type: ignore[attr-defined]
    else:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.options |= getattr(ssl, "OP_LEGACY_SERVER_CONNECT", 4)  # named from Python 3.12
        context.set_ciphers("DEFAULT:@SECLEVEL=0")
    return context


def _addresses(host: str, limits: TimeLimits) -> list[str]:
    with suppress(ValueError):
        return [str(ip_address(host))]
    found: list[str] = []
    failures: list[Exception] = []

    def look_up() -> None:
        try:
            found.extend(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
        except (OSError, UnicodeError) as error:
            failures.append(error)

    # The system's resolver cannot be interrupted, so it is left behind if we must stop.
    resolver = threading.Thread(target=look_up, daemon=True)
    resolver.start()
    while resolver.is_alive():
        limits.check()
        resolver.join(1)
    if not found:
        message = f"The name {host} was not found. Check its spelling; the site may also be gone."
        passing = any(getattr(error, "errno", 0) == socket.EAI_AGAIN for error in failures)
        raise FetchError(Status.DNS_FAILED, message, passing=passing)
    return found
