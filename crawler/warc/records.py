"""WARC records as bytes: each is one gzip member, added to the end of a file."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import IO, NamedTuple
from uuid import uuid4

import deflate
from zlib_ng import zlib_ng

from crawler.fetcher import Headers, digest_label
from crawler.files import append
from crawler.statuses import Cancelled

BLOCK = 1 << 20  # a smaller body is compressed in one go, by libdeflate, and a larger one is streamed
_LEVEL = 5  # files 2% larger than at the usual 6, in three quarters of the time
_END = b"\r\n\r\n"
_packer = ThreadPoolExecutor(1, "packer")


class Record(NamedTuple):
    id: str
    plain: bytes

    @classmethod
    def of(cls, kind: str, headers: Headers, content_type: str, block: bytes) -> "Record":
        record_id, header = _header(kind, headers, content_type, digest_of(block), len(block))
        return cls(record_id, b"".join((header, block, _END)))

    def member(self) -> bytearray:
        return deflate.gzip_compress(self.plain, _LEVEL)


class Packing:
    """A record that another thread is compressing. libdeflate lets Python run meanwhile."""

    def __init__(self, record: Record) -> None:
        self.id = record.id
        self._record = record
        self._future = _packer.submit(record.member)

    def member(self) -> bytearray:
        has_not_begun = self._future.cancel()  # on a busy machine, waiting for it would be slower
        return self._record.member() if has_not_begun else self._future.result()


class RecordFile:
    """The open file. What is added may wait in memory until `drain`."""

    def __init__(self, cancel: threading.Event) -> None:
        self.path = ""
        self.size = 0
        self._cancel = cancel
        self._pending = bytearray()

    def start(self, path: str) -> None:
        self.path = path
        self.size = 0
        self._pending = bytearray()

    def add(self, record: Record | Packing) -> str:
        """Add a record, and return its id."""
        self._keep(record.member())
        return record.id

    def add_large(self, kind: str, headers: Headers, content_type: str, head: bytes, body: IO[bytes]) -> str:
        """Add a record a block at a time, and return its id. Raises Cancelled if told to stop meanwhile."""
        digest = hashlib.sha1(head)
        level = _LEVEL
        body.seek(0)
        while block := self._read(body):
            digest.update(block)
            if body.tell() == BLOCK and len(zlib_ng.compress(block[-65536:], 2)) > 65000:
                level = 0  # video and the like are slow to compress, and get no smaller
        record_id, header = _header(kind, headers, content_type, digest_label(digest), len(head) + body.tell())
        packer = zlib_ng.compressobj(level, zlib_ng.DEFLATED, 16 + zlib_ng.MAX_WBITS)
        self._keep(packer.compress(header + head))
        body.seek(0)
        while block := self._read(body):
            self._keep(packer.compress(block))
        self._keep(packer.compress(_END) + packer.flush())
        return record_id

    def drain(self) -> None:
        pending = bytes(self._pending)
        self._pending = bytearray()
        append(self.path, pending)

    def _read(self, body: IO[bytes]) -> bytes:
        if self._cancel.is_set():
            raise Cancelled
        return body.read(BLOCK)

    def _keep(self, packed: bytes | bytearray) -> None:
        self.size += len(packed)
        self._pending += packed
        if len(self._pending) >= BLOCK:
            self.drain()


def digest_of(content: bytes) -> str:
    return digest_label(hashlib.sha1(content))


def _header(kind: str, headers: Headers, content_type: str, digest: str, length: int) -> tuple[str, bytes]:
    """Return a new record's id and its header."""
    record_id = f"<urn:uuid:{uuid4()}>"
    own = "".join([f"{name}: {value}\r\n" for name, value in headers])
    header = (
        f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: {record_id}\r\nWARC-Block-Digest: {digest}\r\n"
        f"{own}Content-Type: {content_type}\r\nContent-Length: {length}\r\n\r\n"
    )
    return record_id, header.encode()
