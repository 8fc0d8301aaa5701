"""A host's addresses: looking them up, and the order in which they are tried (RFC 8305)."""

import socket
import threading
import time
from contextlib import suppress
from ipaddress import ip_address
from itertools import chain, zip_longest

from crawler.http.time_limits import TimeLimits
from crawler.shortages import raise_if_shortage
from crawler.statuses import FetchError, Status

REMEMBERED_SECONDS = 600
MAX_REMEMBERED = 20_000


class Experience:
    """Which addresses have lately answered, and which have not. It decides their order, and never permits one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: dict[tuple[str, int], tuple[float, bool]] = {}  # the oldest first

    def note(self, address: str, port: int, *, answered: bool) -> None:
        with self._lock:
            self._latest.pop((address, port), None)
            self._latest[address, port] = (time.monotonic(), answered)
            if len(self._latest) > MAX_REMEMBERED:
                del self._latest[next(iter(self._latest))]

    def ordered(self, addresses: list[str], port: int) -> list[str]:
        """Return first those that answered, then the untried, then those that failed, with the latest failure last."""
        return sorted(_interleaved(addresses), key=lambda address: self._rank(address, port))

    def _rank(self, address: str, port: int) -> tuple[int, float]:
        latest = self._latest.get((address, port))
        if not latest or latest[0] < time.monotonic() - REMEMBERED_SECONDS:
            return 1, 0
        moment, answered = latest
        return (0, -moment) if answered else (2, moment)


experience = Experience()  # shared by the captures of a process


def look_up(host: str, limits: TimeLimits) -> list[str]:
    """Return a host's addresses, in the resolver's order."""
    with suppress(ValueError):
        return [str(ip_address(host))]
    found: list[str] = []
    failures: list[Exception] = []

    def resolve() -> None:
        try:
            found.extend(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
        except (OSError, UnicodeError) as error:
            failures.append(error)

    # The system's resolver cannot be interrupted, so it is left behind if we must stop.
    resolver = threading.Thread(target=resolve, daemon=True)
    resolver.start()
    while resolver.is_alive():
        limits.check()
        resolver.join(1)
    if not found:
        for failure in failures:
            raise_if_shortage(failure)
        socket.socket().close()  # raises if no descriptor is left, which the resolver may report as an unknown name
        message = f"The name {host} was not found. Check its spelling; the site may also be gone."
        passing = any(getattr(error, "errno", 0) == socket.EAI_AGAIN for error in failures)
        raise FetchError(Status.DNS_FAILED, message, passing=passing)
    return list(dict.fromkeys(found))


def _interleaved(addresses: list[str]) -> list[str]:
    """Return IPv6 and IPv4 addresses by turns, since a whole family may be out of reach."""
    families: dict[bool, list[str]] = {}
    for address in addresses:
        families.setdefault(":" in address, []).append(address)
    return [address for address in chain.from_iterable(zip_longest(*families.values())) if address]
