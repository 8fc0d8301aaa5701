"""Reaching a site through the institution's proxy.

A tunnel (CONNECT) leaves the exchange untouched, so it is tried for http:// too. Where the proxy allows none, as
Squid does not by default, the proxy is asked to forward the request.
"""

import re
import time
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from ipaddress import ip_address

from crawler.guard import Guard, refusal
from crawler.http import proxy_replies
from crawler.http.addresses import experience, look_up
from crawler.http.outbound_proxy import DNS_VARIABLE, VARIABLE, OutboundProxy, authority
from crawler.http.responses import RawResponse
from crawler.http.sockets import Connection, connect_to, first_to_accept, secured
from crawler.http.time_limits import TimeLimits
from crawler.shortages import ProxyDownError, raise_if_shortage
from crawler.statuses import FetchError, Status

OUTSIDE_NAME = "a.root-servers.net"  # only ever looked up: any resolver that knows the internet knows it
REFUSAL_KEPT_SECONDS = 600
PROBE_SECONDS = 10
DYING_SECONDS = 0.25  # a proxy that is ending may drop its connections before it stops listening

_LOCAL_NAME = re.compile(r"[^.]*|.*\.(?:localhost|localdomain|local|internal|intranet|lan|corp|home|arpa)")
# By proxy and port: until when to ask for no tunnel, and the Server header of the proxy's own answers.
_refusals: dict[tuple[OutboundProxy, int], tuple[float, str]] = {}


def connect_through(
    proxy: OutboundProxy, host: str, port: int, guard: Guard, limits: TimeLimits, *, secure: bool
) -> Connection:
    """Connect through the proxy, unless the host is among its exceptions. Raises FetchError or ProxyDownError."""
    if proxy.exceptions.cover(host, port):
        return connect_to(host, look_up(host, limits), port, guard, limits, secure=secure)
    addresses = _addresses_of(host, proxy, limits)
    if nearby := [address for address in addresses if proxy.exceptions.cover(address, port)]:
        return connect_to(host, nearby, port, guard, limits, secure=secure)
    if not all(map(guard.permits, addresses)):  # the proxy may choose any of them
        raise FetchError(Status.BLOCKED, refusal(host), "private-address")
    reopen = partial(_open, proxy, host, port, limits, may_forward=not secure)
    try:
        return secured(host, reopen(), guard, limits, reopen) if secure else reopen()
    except OSError as error:
        raise_if_shortage(error)
        check_alive(proxy)
        raise proxy_replies.unreachable(proxy, host, "no answer") from None


def check_alive(proxy: OutboundProxy) -> None:
    """Raise ProxyDownError unless the proxy accepts connections. A broken exchange may have been its fault."""
    time.sleep(DYING_SECONDS)
    _dial(proxy, TimeLimits(PROBE_SECONDS, PROBE_SECONDS, None)).sock.close()


def _addresses_of(host: str, proxy: OutboundProxy, limits: TimeLimits) -> list[str]:
    """Return the addresses for the guard to check: none, if the name is left to a proxy that is trusted with it."""
    try:
        return look_up(host, limits)
    except (FetchError, TimeoutError):
        if not proxy.checks_names and _knows_outside_names(int(time.monotonic()) // 60):
            raise
    if _LOCAL_NAME.fullmatch(host.rstrip(".")):
        raise FetchError(Status.BLOCKED, refusal(host), "private-address")
    if not proxy.checks_names:
        message = (
            f"This server cannot look up outside names, so it cannot tell whether {host} is a private address. Give it "
            f"a name server that can, or have the proxy refuse private addresses and set {DNS_VARIABLE}=true."
        )
        raise FetchError(Status.PROXY, message, proxy_replies.NO_NAMES)
    limits.note_progress()
    return []


@lru_cache(maxsize=1)
def _knows_outside_names(_minute: int) -> bool:
    try:
        return bool(look_up(OUTSIDE_NAME, TimeLimits(PROBE_SECONDS, PROBE_SECONDS, None)))
    except (FetchError, TimeoutError):
        return False


def _open(proxy: OutboundProxy, host: str, port: int, limits: TimeLimits, *, may_forward: bool) -> Connection:
    """Return a tunnel to the host or, if there can be none and `may_forward`, a connection to the proxy itself."""
    # The proxy is given the name, since its own rules go by names. So only it knows which address answers.
    address = ""
    with suppress(ValueError):
        address = str(ip_address(host))
    until, server = _refusals.get((proxy, port), (0, ""))
    if not may_forward or until < time.monotonic():
        with ExitStack() as unless_open:
            sock = unless_open.enter_context(_dial(proxy, limits).sock)
            place = authority(host, port)
            sock.sendall(f"CONNECT {place} HTTP/1.1\r\nHost: {place}\r\n{proxy.login_header}\r\n".encode("ascii"))
            reply = RawResponse(sock, limits, is_head=True)
            if reply.status < 300:
                unless_open.pop_all()
                limits.note_progress()
                return Connection(sock, address, port, proxy=proxy)
        proxy_replies.check_login(proxy, reply.status)
        if not may_forward or reply.status in (500, 502, 503, 504):
            raise proxy_replies.failure(proxy, place, reply.status)
        server = proxy_replies.header_of(reply, "server")
        _refusals[proxy, port] = (time.monotonic() + REFUSAL_KEPT_SECONDS, server)
    return Connection(_dial(proxy, limits).sock, address, port, proxy=proxy, forwarder=server)


def _dial(proxy: OutboundProxy, limits: TimeLimits) -> Connection:
    """Connect to the proxy. An administrator gave its address, so the guard has no say."""
    try:
        connection = first_to_accept(experience.ordered(look_up(proxy.host, limits), proxy.port), proxy.port, limits)
    except (FetchError, OSError) as error:
        raise_if_shortage(error)
        cause = (error.strerror or "timed out") if isinstance(error, OSError) else "its name was not found"
        message = f"The proxy at {proxy} cannot be reached ({cause}). Check that it is running, and check {VARIABLE}."
        raise ProxyDownError(message) from None
    connection.sock.settimeout(limits.wake_seconds)
    return connection
