"""Writing exchanges as WARC 1.1 files."""

import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from crawler import VERSION
from crawler.fetcher import Exchange, Headers
from crawler.index import Entry
from crawler.settings import Settings
from crawler.warc.checksums import note_checksums
from crawler.warc.fields import SIGNED_IN
from crawler.warc.records import BLOCK, Packing, Record, RecordFile, digest_of
from crawler.warc.unchanged import Unchanged

OPEN_SUFFIX = ".open"
_REVISIT_PROFILE = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_FIELDS = "application/warc-fields"
_REQUEST = "application/http; msgtype=request"
_RESPONSE = "application/http; msgtype=response"
_WORTH_A_THREAD = range(8 * 1024, 8 * 1024 * 1024)  # bytes
_CROWD = 50  # threads. So many captures leave no core idle, and handing work over would only add to it
_SLOW_TO_READ = ("html", "xml", "css", "script", "json")


class Original(NamedTuple):
    """The response record that holds a payload, for a later revisit record to point at."""

    url: str
    date: str


class WarcWriter:
    """Writes NAME-00000.warc.gz and on. A file has OPEN_SUFFIX until it is whole, and never changes after that."""

    def __init__(
        self, folder: Path, name: str, settings: Settings, originals: Mapping[str, Original], cancel: threading.Event
    ) -> None:
        self.filename = ""  # of the open file
        self.size = 0  # up to the end of its last whole exchange
        self._folder, self._name, self._settings, self._originals = folder, name, settings, originals
        self._serial, self._info_id = 0, ""
        self._file = RecordFile(cancel)
        self._ahead: tuple[Exchange, Headers, Packing] | None = None

    def expect(self, exchange: Exchange) -> None:
        """Start to compress a response that will soon be written, on another core, while its links are read."""
        if threading.active_count() > _CROWD:
            return
        is_worth_it = exchange.size in _WORTH_A_THREAD and exchange.mime.endswith(_SLOW_TO_READ)
        is_revisit = exchange.digest in self._originals or isinstance(exchange, Unchanged)
        if is_worth_it and self.filename and not is_revisit:
            headers = _response_headers(exchange, self._common(exchange))
            self._ahead = (exchange, headers, Packing(Record.of("response", headers, _RESPONSE, _whole(exchange))))

    def write(self, exchange: Exchange, hops: str, metadata: Headers, outlinks: Headers) -> Entry:
        """Write the response or revisit, the request and the metadata. They are in the file on return."""
        if not self.filename:
            self._open()
        date = _date(exchange.began)
        common = self._common(exchange)
        # Other replay tools find a revisit's original by its URL alone, which fails for a POST.
        may_be_revisit = exchange.size and not exchange.truncated and exchange.request_head.startswith(b"GET ")
        original = self._originals.get(exchange.digest) if may_be_revisit else None
        if original and original.date >= date:  # a shared answer, which must not refer to itself or to a later record
            original = None
        if isinstance(exchange, Unchanged):
            original = Original(exchange.held.url, exchange.held.date)
            metadata = metadata + exchange.answer_fields()
        offset = self._file.size
        common.append(("WARC-Concurrent-To", self._response(exchange, common, original)))
        length = self._file.size - offset
        sent = [("WARC-Payload-Digest", digest_of(exchange.request_body)), *common]
        self._record("request", sent, _REQUEST, exchange.request_head + exchange.request_body)
        self._fields("metadata", common, metadata if original else metadata + outlinks)
        self._file.drain()
        self.size = self._file.size
        return Entry(
            *(exchange.url, date, exchange.status, exchange.mime, exchange.digest, exchange.size),
            *(self.filename, offset, length, hops, original is not None),
            truncated=exchange.truncated,
            refers_to=original.url if original else "",
            refers_to_date=original.date if original else "",
        )

    def write_resource(self, target: str, content_type: str, content: bytes) -> None:
        """Write a resource record for something that was made from the last exchange, such as a screenshot."""
        headers = [("WARC-Date", _date(datetime.now(UTC))), ("WARC-Target-URI", target)]
        headers += [("WARC-Warcinfo-ID", self._info_id), ("WARC-Payload-Digest", digest_of(content))]
        self._record("resource", headers, content_type, content)
        self._file.drain()
        self.size = self._file.size

    def write_description(self, url: str, hops: str, mime: str, content: bytes, *, is_signed_in: bool) -> Entry:
        """Write a resource record that stands by itself, and so is indexed."""
        if not self.filename:
            self._open()
        date = _date(datetime.now(UTC))
        digest = digest_of(content)
        headers = [("WARC-Payload-Digest", digest), ("WARC-Date", date), ("WARC-Target-URI", url)]
        headers += [("WARC-Warcinfo-ID", self._info_id), *([(SIGNED_IN, "true")] if is_signed_in else [])]
        self._file.drain()
        offset = self._file.size
        self._record("resource", headers, mime, content)
        self._file.drain()
        self.size = self._file.size
        return Entry(url, date, 200, mime, digest, len(content), self.filename, offset, self.size - offset, hops, False)

    def close(self, size: int) -> None:
        """Close the open file at `size`, the end of its last whole exchange."""
        if not self.filename:
            return
        path = Path(self._file.path)
        closed = self._folder / self.filename
        self.filename = ""
        self.size = 0
        if not size:
            path.unlink(missing_ok=True)
            return
        with path.open("r+b", buffering=0) as file:
            file.truncate(size)
            os.fsync(file.fileno())
        path.rename(closed)
        with suppress(OSError):  # no room: the indexer reads the file instead
            note_checksums(closed)

    def _open(self) -> None:
        while (self._folder / (filename := f"{self._name}-{self._serial:05d}.warc.gz")).exists():
            self._serial += 1
        self.filename = filename
        self._file.start(f"{self._folder / filename}{OPEN_SUFFIX}")
        shown = self._settings.to_json()
        if shown["robots_reason"]:  # it is for staff, and partners get these files
            shown["robots_reason"] = "(not shown)"
        info = [
            ("software", f"Gleanery/{VERSION}"),
            ("format", "WARC File Format 1.1"),
            ("robots", self._settings.robots),
            ("http-header-user-agent", self._settings.user_agent),
            ("gleanery-settings", json.dumps(shown)),
        ]
        headers = [("WARC-Date", _date(datetime.now(UTC))), ("WARC-Filename", filename)]
        self._info_id = self._fields("warcinfo", headers, info)

    def _common(self, exchange: Exchange) -> Headers:
        date = _date(exchange.began)
        return [("WARC-Date", date), ("WARC-Target-URI", exchange.url), ("WARC-Warcinfo-ID", self._info_id)]

    def _response(self, exchange: Exchange, common: Headers, original: Original | None) -> str:
        ahead = self._ahead
        self._ahead = None
        headers = _response_headers(exchange, common)
        if isinstance(exchange, Unchanged):  # with no block, replay tools take the original's headers
            return self._record("revisit", headers + exchange.revisit_fields(), _RESPONSE, b"")
        if original:
            # The block is a response that was cut after its headers, and must say so (WARC 1.1, 6.7.2).
            headers += [("WARC-Profile", _REVISIT_PROFILE), ("WARC-Truncated", "length")]
            headers += [("WARC-Refers-To-Target-URI", original.url), ("WARC-Refers-To-Date", original.date)]
            return self._record("revisit", headers, _RESPONSE, exchange.head)
        if ahead and ahead[0] is exchange and ahead[1] == headers:
            return self._file.add(ahead[2])
        if exchange.size < BLOCK:
            return self._record("response", headers, _RESPONSE, _whole(exchange))
        return self._file.add_large("response", headers, _RESPONSE, exchange.head, exchange.body)

    def _fields(self, kind: str, headers: Headers, fields: Headers) -> str:
        content = "".join([f"{name}: {value}\r\n" for name, value in fields]).encode()
        if kind == "metadata":
            headers = [("WARC-Payload-Digest", digest_of(content)), *headers]
        return self._record(kind, headers, _FIELDS, content)

    def _record(self, kind: str, headers: Headers, content_type: str, block: bytes) -> str:
        """Write a record and return its id."""
        return self._file.add(Record.of(kind, headers, content_type, block))


def _response_headers(exchange: Exchange, common: Headers) -> Headers:
    headers = [("WARC-Payload-Digest", exchange.digest), *common]
    if exchange.address:
        headers.append(("WARC-IP-Address", exchange.address))
    if exchange.truncated:
        headers.append(("WARC-Truncated", exchange.truncated))
    if exchange.is_signed_in:
        headers.append((SIGNED_IN, "true"))
    return headers


def _whole(exchange: Exchange) -> bytes:
    exchange.body.seek(0)
    return exchange.head + exchange.body.read()


def _date(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")[:-6] + "Z"
