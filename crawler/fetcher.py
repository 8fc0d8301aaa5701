"""The one way out: every request to a URL that a user or a page supplied is made here."""

import hashlib
import time
from base64 import b32encode
from dataclasses import dataclass
from datetime import UTC, datetime
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import requests
import urllib3.exceptions

from crawler.connections import GuardedAdapter
from crawler.guard import Guard
from crawler.statuses import FetchError, Status
from crawler.urls import host_of

Headers = list[tuple[str, str]]

SILENCE_SECONDS = 30
IN_MEMORY_BYTES = 2 * 1024 * 1024


@dataclass
class Exchange:
    """A request and its response. The body is as sent, less any chunking; close it when done."""

    url: str
    began: datetime
    seconds: float
    address: str
    request_line: str
    request_headers: Headers
    protocol: str
    status: int
    reason: str
    headers: Headers
    body: IO[bytes]
    size: int
    digest: str

    def header(self, name: str) -> str:
        return next((value for key, value in self.headers if key.lower() == name), "")

    @property
    def mime(self) -> str:
        return self.header("content-type").partition(";")[0].strip().lower()


class Fetcher:
    """Makes single requests, and follows no redirects. For use by one thread at a time."""

    def __init__(self, guard: Guard, user_agent: str) -> None:
        self._adapter = GuardedAdapter(guard)
        self._headers = {"User-Agent": user_agent, "Accept": "*/*", "Accept-Encoding": "gzip"}

    def close(self) -> None:
        self._adapter.close()

    def fetch(self, url: str) -> Exchange:
        """Raises FetchError when there is no whole response."""
        host = host_of(url)
        try:
            return self._fetch(url)
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            message = f"{host} sent nothing for {SILENCE_SECONDS} seconds. Capture it again later."
            raise FetchError(Status.TIMEOUT, message) from None
        except requests.exceptions.SSLError:
            message = f"No secure connection to {host} could be made. Try its address with http:// instead."
            raise FetchError(Status.CONNECT_FAILED, message) from None
        except ValueError:
            raise FetchError(Status.UNUSABLE_URL, "The address is malformed. Correct it.") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            message = f"{host} broke off the connection. Capture it again later."
            raise FetchError(Status.CONNECTION_LOST, message) from None

    def _fetch(self, url: str) -> Exchange:
        headers = {"Host": host_of(url), **self._headers}
        request = requests.PreparedRequest()
        request.method, request.url = "GET", url
        request.prepare_headers(headers)
        began, clock = datetime.now(UTC), time.monotonic()
        with self._adapter.send(request, stream=True, timeout=SILENCE_SECONDS) as response:
            raw: Any = response.raw
            address = raw.connection.address
            body = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 - the caller closes it
            digest = hashlib.sha1()
            for block in raw.stream(65536, decode_content=False):
                digest.update(block)
                body.write(block)
        size = body.tell()
        body.seek(0)
        return Exchange(
            url=url,
            began=began,
            seconds=time.monotonic() - clock,
            address=address,
            request_line=f"GET {request.path_url} HTTP/1.1",
            request_headers=list(headers.items()),
            protocol="HTTP/1.0" if raw.version == 10 else "HTTP/1.1",
            status=raw.status,
            reason=raw.reason or "",
            headers=[_as_stored(name, value) for name, value in raw.headers.items()],
            body=body,
            size=size,
            digest="sha1:" + b32encode(digest.digest()).decode(),
        )


def _as_stored(name: str, value: str) -> tuple[str, str]:
    """urllib3 takes chunking off a body, so the stored headers must not promise it."""
    return (f"X-Archive-Orig-{name}", value) if name.lower() == "transfer-encoding" else (name, value)
