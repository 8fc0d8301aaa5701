"""The one way out: every request to a URL that a user or a page supplied is made here."""

import hashlib
import logging
import re
import threading
import time
from base64 import b32encode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

import requests

from crawler.content.bodies import Labels, decoded, first_bytes, is_whole_file
from crawler.content.media_types import SNIFFED_BYTES, indexed_type, mime_of
from crawler.guard import Guard
from crawler.http.connections import GuardedAdapter
from crawler.http.cookies import Cookies
from crawler.http.proxy_replies import NO_ANSWER
from crawler.http.responses import RawResponse
from crawler.http.sockets import Certificate
from crawler.http.time_limits import TimeLimits
from crawler.shortages import ProxyDownError, raise_if_shortage
from crawler.statuses import Cancelled, FetchError, Status, fault
from crawler.urls import host_of, without_www

Headers = list[tuple[str, str]]

IN_MEMORY_BYTES = 512 * 1024
UNDECLARED_LENGTH_SECONDS = 300  # a body of no stated length that runs longer is a live stream
_AUTHORIZATION = re.compile(rb"\nauthorization:.*\n", re.IGNORECASE)
_CHUNKED = re.compile(rb"^(?=transfer-encoding:.*chunked)", re.IGNORECASE | re.MULTILINE)
_LENGTH = re.compile(rb"^(?=content-length:)", re.IGNORECASE | re.MULTILINE)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Credentials:
    """A user name and password for HTTP basic authentication."""

    username: str
    password: str = field(repr=False)


@dataclass
class Exchange:
    """A request and its response. The body is as sent, less any chunking; close it when done."""

    url: str
    began: datetime
    seconds: float
    address: str  # the site's; empty if only the institution's proxy knew it
    certificate: Certificate
    request_head: bytes  # as sent, less any password
    request_body: bytes
    head: bytes  # as received, but made to agree with the body
    status: int
    reason: str
    headers: Headers
    body: IO[bytes]
    size: int
    digest: str
    truncated: str  # why the body is not whole, in WARC's words: length, time or disconnect
    is_signed_in: bool = field(default=False, kw_only=True)  # it was made in a capture that had signed in
    mime: str = field(init=False)

    def __post_init__(self) -> None:
        self._firsts = {name.lower(): value for name, value in reversed(self.headers)}
        self.mime = mime_of(self.header("content-type"))
        if self.mime == "text/html" and not self.body.closed:
            position = self.body.tell()
            self.body.seek(0)
            self.mime = indexed_type(self.mime, self.body.read(2 * SNIFFED_BYTES))
            self.body.seek(position)
        if self.status == 206 and is_whole_file(self.header("content-range"), self.size):
            self.status = 200

    def header(self, name: str) -> str:
        return self._firsts.get(name, "")

    def header_values(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key.lower() == name]

    def detached(self) -> "Exchange":
        """Return a copy that takes the body over, so that closing this one's does no harm."""
        kept = replace(self)
        self.body = BytesIO()
        return kept

    @property
    def labels(self) -> Labels:
        return Labels.of(self.url, self.headers)

    def blocks(self) -> Iterator[bytes]:
        """Yield the plain body from its start."""
        self.body.seek(0)
        return decoded(self.body, self.labels)

    def content(self, limit: int) -> bytes:
        """Return the first `limit` bytes of the plain body."""
        return first_bytes(self.blocks(), limit)


def digest_label(sha1: Any) -> str:
    return "sha1:" + b32encode(sha1.digest()).decode()


class Fetcher:
    """Makes single requests, keeps cookies, and follows no redirects. For use by one thread at a time.

    Setting `cancel` makes a fetch raise Cancelled. Large bodies wait in the folder `spool`.
    With `needs_trust`, nothing is sent to a host whose certificate does not vouch for it.
    """

    def __init__(
        self,
        guard: Guard,
        user_agent: str,
        *,
        cancel: threading.Event | None = None,
        stall_seconds: float = 30,
        spool: Path | None = None,
        needs_trust: bool = False,
    ) -> None:
        self.cookies = Cookies()
        self._is_outage = guard.is_outage
        self._adapter = GuardedAdapter(guard)
        self._adapter.needs_trust = needs_trust
        self._headers = {"User-Agent": user_agent, "Accept": "*/*", "Accept-Encoding": "gzip"}
        self._cancel = cancel
        self._stall_seconds = stall_seconds
        self._spool = str(spool) if spool else None
        self._logins: dict[tuple[str, str], str] = {}

    def sign_in(self, credentials: Credentials, urls: Sequence[str]) -> None:
        """Send a password to the hosts of these URLs alone, and never less securely than they ask."""
        login = "Basic " + b64encode(f"{credentials.username}:{credentials.password}".encode()).decode()
        for url in urls:
            for scheme in ("https", url.partition(":")[0]):
                self._logins[scheme, without_www(host_of(url))] = login

    def close(self) -> None:
        self._adapter.close()

    def fetch(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes = b"",
        max_bytes: int = 2_000_000_000,
        max_seconds: float = 3600,
    ) -> Exchange:
        """Make a request. Raises FetchError if no response begins; one that is cut short is marked `truncated`.

        Raises ProxyDownError, which is a shortage, while the institution's proxy does not work.
        """
        try:
            return self._exchange(url, method, headers or {}, body, max_bytes, max_seconds)
        except FetchError as error:
            if error.status == Status.PROXY and self._is_outage and self._is_outage(url, error.rule):
                outage = ProxyDownError(str(error))
                outage.may_have_sent = error.rule == NO_ANSWER
                raise outage from None
            raise
        except (Cancelled, OSError):  # the network's errors are FetchErrors by now, so this is our own
            raise
        except Exception as error:  # a host can provoke anything in the libraries below
            raise_if_shortage(error)
            logger.exception("%s could not be fetched.", url)
            self._adapter.close()
            raise fault(error) from error

    def _exchange(
        self, url: str, method: str, headers: Mapping[str, str], body: bytes, max_bytes: int, max_seconds: float
    ) -> Exchange:
        adapter = self._adapter
        adapter.limits = TimeLimits(max_seconds, self._stall_seconds, self._cancel)
        began, clock = datetime.now(UTC), time.monotonic()
        response = self._send(url, method, headers, body)
        raw = cast(RawResponse, response.raw)
        if raw.length is None:
            adapter.limits.shorten_to(UNDECLARED_LENGTH_SECONDS)
        content = SpooledTemporaryFile(IN_MEMORY_BYTES, dir=self._spool)  # noqa: SIM115 - the caller closes it
        try:
            digest, truncated = _read(raw, content, max_bytes)
            if truncated == "disconnect":
                adapter.check_proxy_alive()
        except BaseException:
            content.close()
            raise
        finally:
            adapter.release(response)
        size = content.tell()
        content.seek(0)
        exchange = Exchange(
            url=url,
            began=began,
            seconds=time.monotonic() - clock,
            address=adapter.connection.address,
            certificate=adapter.connection.certificate,
            request_head=_AUTHORIZATION.sub(b"\n", adapter.request_head),
            request_body=body,
            head=_without_chunking(raw.head) if raw.chunked else raw.head,
            status=response.status_code,
            reason=raw.reason,
            headers=raw.headers,
            body=content,
            size=size,
            digest=digest,
            truncated=truncated,
        )
        return self._received(exchange)

    def _received(self, exchange: Exchange) -> Exchange:
        self.cookies.accept(exchange.url, exchange.header_values("set-cookie"))
        return exchange

    def _send(self, url: str, method: str, headers: Mapping[str, str], body: bytes) -> requests.Response:
        host = host_of(url)
        try:
            return self._adapter.send(self._request(url, method, headers, body))
        except requests.Timeout:
            message = f"{host} took too long to answer. Capture it again later."
            raise FetchError(Status.TIMEOUT, message, passing=True) from None
        except requests.ConnectionError:
            message = f"{host} broke off the connection, or did not answer as a web server. Capture it again later."
            raise FetchError(Status.CONNECTION_LOST, message, passing=True) from None
        except ValueError:
            raise FetchError(Status.UNUSABLE_URL, "The address is malformed. Correct it.") from None

    def _request(self, url: str, method: str, headers: Mapping[str, str], body: bytes) -> requests.PreparedRequest:
        host = host_of(url)
        own = {"Host": host, **self._headers}
        if cookie := self.cookies.header_for(url):
            own["Cookie"] = cookie
        if login := self._logins.get((url.partition(":")[0], without_www(host))):
            own["Authorization"] = login
        request = requests.PreparedRequest()
        request.url = url  # preparing it would encode it anew
        request.prepare_method(method)
        request.prepare_headers({**own, **headers})
        request.body = body or None
        request.prepare_content_length(request.body)
        return request


def _read(response: RawResponse, content: IO[bytes], max_bytes: int) -> tuple[str, str]:
    """Copy the body. Return its digest, and why it is not whole if it is not."""
    digest = hashlib.sha1()
    room = max_bytes
    blocks = response.blocks()
    truncated = ""
    while not truncated:
        try:
            block = next(blocks)
        except StopIteration:
            break
        except OSError as error:
            truncated = "time" if isinstance(error, TimeoutError) else "disconnect"
            break
        if len(block) > room:
            block = block[:room]
            truncated = "length"
        room -= len(block)
        digest.update(block)
        content.write(block)
    return digest_label(digest), truncated


def _without_chunking(head: bytes) -> bytes:
    """Return a head that does not promise the chunking that was taken off its body."""
    return _LENGTH.sub(b"X-Archive-Orig-", _CHUNKED.sub(b"X-Archive-Orig-", head))
