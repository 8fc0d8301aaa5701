"""Which responses a capture takes from the shared cache, and which it leaves there for others."""

import hashlib
import math
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from crawler.fetcher import IN_MEMORY_BYTES, Exchange, digest_label
from crawler.guard import Guard
from crawler.http import shared_cache
from crawler.http.freshness import fresh_seconds, varies_on
from crawler.http.sockets import Certificate
from crawler.settings import Settings
from crawler.statuses import FetchError, Status
from crawler.urls import domain_of, host_of, without_www

FAILURE_SECONDS = 60  # for which a robots.txt that could not be read is not asked for again on behalf of a requisite
UNDER_WAY_SECONDS = 5  # of waiting for the answer to a request that another capture has sent

_REUSABLE = (200, 203, 204, 301, 302, 307, 308, 404, 410)
_UNREACHABLE = (Status.DNS_FAILED, Status.CONNECT_FAILED, Status.CONNECTION_LOST, Status.TIMEOUT)
# A request with any other header may be for somebody in particular.
_ANONYMOUS = re.compile(r"accept|accept-language|origin|referer|priority|sec-fetch-[a-z-]+")
_SAME_FOR_ALL = {"accept-encoding", "user-agent", "cookie", "authorization", "host"}  # who share one entry
_COOKIE = re.compile(rb"^cookie:", re.IGNORECASE | re.MULTILINE)
_WHO_ASKED = re.compile(rb"^(?:referer|origin):.*\n", re.IGNORECASE | re.MULTILINE)  # it may be a closed site
_PLAIN_FIELDS = ("url", "seconds", "address", "status", "reason", "size", "digest", "truncated")


class SharedExchange(Exchange):
    """An exchange that another capture made. Its times are those of that fetch."""


class Sharing:
    """One capture's use of the cache. With `has_password`, nothing from its seeds' hosts is shared."""

    def __init__(
        self, cache: shared_cache.SharedCache, settings: Settings, guard: Guard, spool: Path, *, has_password: bool
    ) -> None:
        self.cache = cache
        self.guard = guard
        self.spool = spool
        self.user_agent = settings.user_agent
        self.site = hashlib.sha256(" ".join(sorted(settings.seeds)).encode()).hexdigest()[:16]
        self.began = time.time()
        self._private_hosts = {without_www(host_of(seed)) for seed in settings.seeds if has_password}

    def file(self, url: str, headers: Mapping[str, str], max_bytes: int) -> "Share | None":
        """Return the share in a request for a requisite, or None if the request is not anonymous."""
        named = {name.lower(): value for name, value in headers.items()}
        if self._is_private(url) or not all(map(_ANONYMOUS.fullmatch, named)):
            return None
        return FileShare(self, url, named, max_bytes)

    def robots(self, url: str, *, for_requisite: bool) -> "Share | None":
        return None if self._is_private(url) else RobotsShare(self, url, for_requisite=for_requisite)

    def _is_private(self, url: str) -> bool:
        return bool(self._private_hosts) and without_www(host_of(url)) in self._private_hosts


class Share(ABC):
    """One request, whose answer may be in the cache or may go there."""

    def __init__(self, sharing: Sharing, key: str) -> None:
        self._sharing = sharing
        self._cache = sharing.cache
        self._key = f"{sharing.user_agent}\n{key}"

    @abstractmethod
    def find(self) -> SharedExchange | None:
        """Return another capture's answer. Raises FetchError if its failure stands for this capture too."""

    @abstractmethod
    def offer(self, exchange: Exchange) -> bool:
        """Leave an answer for the others if it may be shared. Return False if the next will not be shared either."""

    def offer_failure(self, failure: Exchange | FetchError) -> None:  # noqa: B027 - most failures cannot
        """Tell the others how the last try ended, if that can save them from trying."""

    def is_wanted_whole(self) -> bool:
        """Return whether to send no conditions, since other sites need this file too and cannot use a 304 or a HEAD."""
        return False

    def queueing(self, priority: int) -> AbstractContextManager[threading.Event | None]:
        """Let one capture wait for the host's turn on behalf of all. See `SharedCache.leading`."""
        return self._cache.leading((self._key, priority))

    @property
    def is_likely(self) -> bool:
        """Return whether another capture's request might answer this one."""
        return not self._cache.is_unshareable(self._key)

    def find_or_fetch(self, fetch: Callable[[], Exchange]) -> Exchange:
        """Return the shared answer, after a short wait if it is on its way. Or else fetch it, and offer it."""
        with self._cache.leading(self._key) as under_way:
            if under_way and self.is_likely:
                under_way.wait(UNDER_WAY_SECONDS)
            if found := self.find():
                return found
            exchange = fetch()
            self._cache.note_answer(self._key, is_shareable=self.offer(exchange))
            return exchange

    def _open(self, key: str) -> tuple[dict[str, Any], IO[bytes]] | None:
        """Open an entry, unless the site's own earlier capture left it: a site is captured again to see it anew."""
        entry = self._cache.open(key)
        if entry and entry[0]["site"] == self._sharing.site and entry[0]["at"] < self._sharing.began:
            entry[1].close()
            return None
        return entry

    def _read(self, key: str, max_bytes: float = math.inf) -> SharedExchange | None:
        entry = self._open(key)
        if not entry:
            return None
        fields, file = entry
        with file:
            if "error" in fields:
                status, message, rule = fields["error"]
                raise FetchError(Status(status), message, rule)
            guard = self._sharing.guard
            is_permitted = guard.permits(fields["address"]) if fields["address"] else bool(guard.proxy)
            if fields["size"] > max_bytes or not is_permitted:
                return None
            body = _checked_copy(file, fields["digest"], self._sharing.spool)
        if body is None:
            return None
        return SharedExchange(
            **{name: fields[name] for name in _PLAIN_FIELDS},
            began=datetime.fromisoformat(fields["began"]),
            certificate=Certificate(*fields["certificate"]),
            request_head=fields["request_head"].encode("latin-1"),
            request_body=b"",
            head=fields["head"].encode("latin-1"),
            headers=[(name, value) for name, value in fields["headers"]],
            body=body,
        )

    def _write(self, key: str, exchange: Exchange, seconds: float) -> bool:
        """Store an exchange for some seconds from its request. Return False if it is not fit for that."""
        began = exchange.began.timestamp()
        expires = began + min(seconds, shared_cache.MAX_SECONDS)
        is_whole = not exchange.truncated and exchange.size <= shared_cache.MAX_ENTRY_BYTES
        has_cookies = _COOKIE.search(exchange.request_head) or exchange.header_values("set-cookie")
        if expires <= time.time() or not is_whole or has_cookies:
            return False
        fields = {name: getattr(exchange, name) for name in _PLAIN_FIELDS} | {
            "site": self._sharing.site,
            "at": began,
            "began": exchange.began.isoformat(),
            "certificate": exchange.certificate,
            "request_head": _WHO_ASKED.sub(b"", exchange.request_head).decode("latin-1"),
            "head": exchange.head.decode("latin-1"),
            "headers": exchange.headers,
        }
        exchange.body.seek(0)
        self._cache.keep(key, fields, exchange.body, expires)
        exchange.body.seek(0)
        return True

    def _write_note(self, key: str, seconds: float, **fields: Any) -> None:
        now = time.time()
        self._cache.keep(key, fields | {"site": self._sharing.site, "at": now}, BytesIO(), now + seconds)


class FileShare(Share):
    """A requisite is shared for as long as its own headers say that it is fresh."""

    def __init__(self, sharing: Sharing, url: str, headers: dict[str, str], max_bytes: int) -> None:
        self._is_at_home = _is_at_home(url, headers.get("referer", ""))
        # Many hosts give other sites' pages a notice in place of a picture, with no Vary header to say so.
        super().__init__(sharing, f"home\n{url}" if self._is_at_home else url)
        self._max_bytes = max_bytes
        self._has_origin = "origin" in headers
        # An answer that depends on the request's headers serves only those who send the same.
        self._exact_key = f"{self._key}\n{sorted(pair for pair in headers.items() if pair[0] != 'referer')}"

    def find(self) -> SharedExchange | None:
        found = self._read(self._key, self._max_bytes)
        if found and self._has_origin and not _allows_any_origin(found):
            found.body.close()
            found = None
        return found or self._read(self._exact_key, self._max_bytes)

    def offer(self, exchange: Exchange) -> bool:
        varying = varies_on(exchange) - _SAME_FOR_ALL
        seconds = fresh_seconds(exchange, may_estimate=not self._is_at_home)
        is_bodiless = exchange.status == 304 or exchange.request_head.startswith(b"HEAD ")
        if is_bodiless and not (exchange.header("cache-control") or exchange.header("expires")):
            seconds = shared_cache.MAX_SECONDS  # many servers leave those out of a 304, so a whole answer must tell
        if not seconds or varying & {"*", "referer"}:
            return False
        if is_bodiless:
            self._write_note(f"{self._key}\nunchanged", seconds)
            return self.is_likely
        is_exact = varying or (self._has_origin and not _allows_any_origin(exchange))
        key = self._exact_key if is_exact else self._key
        return exchange.status in _REUSABLE and self._write(key, exchange, seconds)

    def is_wanted_whole(self) -> bool:
        entry = self._open(f"{self._key}\nunchanged")
        if entry:
            entry[1].close()
        return self.is_likely and bool(entry and entry[0]["site"] != self._sharing.site)


class RobotsShare(Share):
    """A robots.txt is shared whatever its cache headers say, as RFC 9309 allows.

    That it could not be read is shared only with those who want a requisite. A site's own capture tries for itself.
    """

    def __init__(self, sharing: Sharing, url: str, *, for_requisite: bool) -> None:
        super().__init__(sharing, f"robots\n{url}")
        self._for_requisite = for_requisite
        self._failure_key = f"{self._key}\nfailure"

    def find(self) -> SharedExchange | None:
        return self._read(self._key) or (self._read(self._failure_key) if self._for_requisite else None)

    def offer(self, exchange: Exchange) -> bool:
        is_passing = exchange.status >= 500 or exchange.status in (304, 408, 429)
        return is_passing or self._write(self._key, exchange, shared_cache.MAX_SECONDS)

    def offer_failure(self, failure: Exchange | FetchError) -> None:
        if isinstance(failure, FetchError):
            if failure.status in _UNREACHABLE:
                error = [failure.status, str(failure), failure.rule]
                self._write_note(self._failure_key, FAILURE_SECONDS, error=error)
        elif failure.status >= 500:
            self._write(self._failure_key, failure, FAILURE_SECONDS)


def _is_at_home(url: str, referer: str) -> bool:
    """Return whether a file is asked for by a page of its own domain."""
    if not referer.startswith(("http://", "https://")):
        return False
    return host_of(referer) == host_of(url) or domain_of(host_of(referer)) == domain_of(host_of(url))


def _allows_any_origin(exchange: Exchange) -> bool:
    return exchange.header("access-control-allow-origin").strip() == "*"


def _checked_copy(file: IO[bytes], digest: str, spool: Path) -> IO[bytes] | None:
    """Return a copy of the rest of a file, or None if that is damaged."""
    copy = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(spool))  # noqa: SIM115 - the caller closes it
    sha1 = hashlib.sha1()
    with suppress(OSError):
        while block := file.read(256 * 1024):
            sha1.update(block)
            copy.write(block)
        copy.seek(0)
        if digest_label(sha1) == digest:
            return copy
    with suppress(OSError):
        copy.close()
    return None
