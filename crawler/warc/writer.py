"""Writing exchanges as WARC 1.1 files."""

import hashlib
import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple
from uuid import uuid4

from warcio import StatusAndHeaders, WARCWriter
from warcio.recordloader import ArcWarcRecord
from zlib_ng import zlib_ng

from crawler import VERSION
from crawler.fetcher import Exchange, Headers, digest_label
from crawler.files import append
from crawler.index import Entry
from crawler.settings import Settings
from crawler.statuses import Cancelled
from crawler.warc.checksums import note_checksums

OPEN_SUFFIX = ".open"
_REVISIT_PROFILE = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
_FIELDS = "application/warc-fields"
_BLOCK = 1 << 20
_LEVEL = 5  # files 1% larger than at the usual 6, in three quarters of the time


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
        self._members = _Members(cancel)
        self._writer = WARCWriter(self._members, gzip=False, warc_version="1.1")

    def write(self, exchange: Exchange, hops: str, metadata: Headers, outlinks: Headers) -> Entry:
        """Write the response or revisit, the request and the metadata. They are in the file on return."""
        if not self.filename:
            self._open()
        date = _date(exchange.began)
        common = [("WARC-Date", date), ("WARC-Target-URI", exchange.url), ("WARC-Warcinfo-ID", self._info_id)]
        # Other replay tools find a revisit's original by its URL alone, which fails for a POST.
        may_be_revisit = exchange.size and not exchange.truncated and exchange.request_head.startswith(b"GET ")
        original = self._originals.get(exchange.digest) if may_be_revisit else None
        offset = self._members.size
        common.append(("WARC-Concurrent-To", self._response(exchange, common, original)))
        length = self._members.size - offset
        sent = [("WARC-Payload-Digest", _digest_of(exchange.request_body)), *common]
        self._record("request", sent, exchange.request_head, BytesIO(exchange.request_body))
        self._fields("metadata", common, metadata if original else metadata + outlinks)
        self._members.drain()
        self.size = self._members.size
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
        headers += [("WARC-Warcinfo-ID", self._info_id), ("WARC-Payload-Digest", _digest_of(content))]
        self._record("resource", headers, b"", BytesIO(content), content_type)
        self._members.drain()
        self.size = self._members.size

    def close(self, size: int) -> None:
        """Close the open file at `size`, the end of its last whole exchange."""
        if not self.filename:
            return
        path = Path(self._members.path)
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
        self._members.start(f"{self._folder / filename}{OPEN_SUFFIX}")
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

    def _response(self, exchange: Exchange, common: Headers, original: Original | None) -> str:
        headers = [("WARC-Payload-Digest", exchange.digest), *common, ("WARC-IP-Address", exchange.address)]
        if original:
            headers.append(("WARC-Profile", _REVISIT_PROFILE))
            headers += [("WARC-Refers-To-Target-URI", original.url), ("WARC-Refers-To-Date", original.date)]
            return self._record("revisit", headers, exchange.head, BytesIO())
        if exchange.truncated:
            headers.append(("WARC-Truncated", exchange.truncated))
        return self._record("response", headers, exchange.head, exchange.body)

    def _fields(self, kind: str, headers: Headers, fields: Headers) -> str:
        content = "".join(f"{name}: {value}\r\n" for name, value in fields).encode()
        if kind == "metadata":
            headers = [("WARC-Payload-Digest", _digest_of(content)), *headers]
        return self._record(kind, headers, b"", BytesIO(content))

    def _record(self, kind: str, headers: Headers, head: bytes, body: IO[bytes], own_type: str = _FIELDS) -> str:
        """Write a record and return its id. Given both digests and the length, warcio need not copy the body."""
        digest, level = hashlib.sha1(head), _LEVEL
        body.seek(0)
        while block := body.read(_BLOCK):
            digest.update(block)
            self._members.check_cancelled(block)
            if body.tell() == _BLOCK and len(zlib_ng.compress(block[-65536:], 2)) > 65000:
                level = 0  # video and the like are slow to compress, and get no smaller
        size = body.tell()
        body.seek(0)
        record_id = f"<urn:uuid:{uuid4()}>"
        message = "request" if kind == "request" else "response"
        content_type = f"application/http; msgtype={message}" if head else own_type
        fields = [("WARC-Type", kind), ("WARC-Record-ID", record_id), ("WARC-Block-Digest", digest_label(digest))]
        fields += [*headers, ("Content-Type", content_type), ("Content-Length", "")]
        http = _Verbatim(head) if head else None
        record = ArcWarcRecord("warc", kind, StatusAndHeaders("", fields, "WARC/1.1"), body, http, None, size)
        record.payload_length = size
        self._members.begin(level, len(head) + size)
        self._writer.write_record(record)
        return record_id


class _Verbatim:
    """An HTTP head that warcio writes byte for byte as it was sent."""

    def __init__(self, head: bytes) -> None:
        self.headers_buff = head

    def compute_headers_buffer(self, header_filter: Any = None) -> None:
        pass


class _Members:
    """The file as warcio sees it. Each record becomes a gzip member, by zlib-ng, which is several times faster."""

    def __init__(self, cancel: threading.Event) -> None:
        self.path, self.size = "", 0
        self._cancel = cancel
        self._packer: Any = None
        self._pending = bytearray()

    def start(self, path: str) -> None:
        self.path = path
        self.size = 0
        self._pending = bytearray()

    def begin(self, level: int, size: int) -> None:
        window, memory = (15, 8) if size > 4000 else (13, 4)  # small tables are quicker to set up
        self._packer = zlib_ng.compressobj(level, zlib_ng.DEFLATED, 16 + window, memory)

    def write(self, plain: bytes) -> None:
        self._keep(self._packer.compress(plain))

    def flush(self) -> None:
        """End the gzip member. warcio calls this at the end of a record."""
        self._keep(self._packer.flush())
        self._packer = None

    def drain(self) -> None:
        pending, self._pending = bytes(self._pending), bytearray()
        append(self.path, pending)

    def check_cancelled(self, block: bytes | bytearray) -> None:
        """Raise Cancelled if told to stop during a large record. A small one is finished just as quickly."""
        if len(block) >= _BLOCK and self._cancel.is_set():
            raise Cancelled

    def _keep(self, packed: bytes) -> None:
        self.size += len(packed)
        self._pending += packed
        if len(self._pending) >= _BLOCK:
            self.check_cancelled(self._pending)
            self.drain()


def _digest_of(content: bytes) -> str:
    return digest_label(hashlib.sha1(content))


def _date(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")[:-6] + "Z"
