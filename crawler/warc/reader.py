"""Reading records of WARC and ARC files, whoever wrote them. `crawler.warc.scanner` goes through a whole file."""

import errno
import logging
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import IO, Any, NamedTuple

from warcio import StatusAndHeaders, WARCWriter
from warcio.archiveiterator import ArchiveIterator
from zlib_ng import zlib_ng

from crawler.content.bodies import Labels
from crawler.warc.fields import SIGNED_IN
from crawler.warc.limits import Allowance, BoundedReader, Dechunker

GZIP = b"\x1f\x8b\x08"
BLOCK = 65536
NOT_MODIFIED = 304

_OF_THE_BODY = ("content-encoding", "content-length", "transfer-encoding")
_OF_THE_VISIT = ("WARC-Record-ID", "WARC-Date", "WARC-IP-Address", SIGNED_IN)

logging.getLogger("warcio").setLevel(logging.ERROR)  # it repairs spaces in URLs, and need not say so


class DamagedRecordError(OSError):
    def __init__(self, file_name: str = "") -> None:
        super().__init__(errno.EBADMSG, "the record is damaged", file_name)


@contextmanager
def reporting_damage(file_name: str = "") -> Iterator[None]:
    """Turn the many ways in which warcio and zlib fail on damage into a DamagedRecordError."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise DamagedRecordError(file_name) from error


class Found(NamedTuple):
    """A response, revisit or resource record of an http(s) URL."""

    kind: str
    url: str
    at: datetime
    status: int  # 0 for a revisit that has no HTTP headers
    mime: str
    digest: str
    size: int  # of the payload, less any chunking
    offset: int
    length: int
    redirect: str = ""
    refers_to: str = ""
    refers_to_at: datetime | None = None
    referrer: str = ""
    method: str = "GET"
    request_digest: str = ""
    is_signed_in: bool = False
    record_id: int | None = None  # these two as `id_hash` gives them
    refers_to_id: int | None = None


class Aside(NamedTuple):
    """A record that is not replayed, but tells of others: a warcinfo, or a page's rendered text or screenshot."""

    kind: str  # warcinfo or rendering
    target: str  # for a warcinfo, the file's name
    at: datetime | None
    offset: int
    length: int
    content: bytes = b""  # the start of a warcinfo's


class Damage(NamedTuple):
    offset: int
    # unreadable, long-head, cut-short, wrong-length or no-response
    # overstated, unclosed and wrong-digest spare the record
    cause: str
    url: str = ""


class Records(ArchiveIterator):
    """Iterates over the records from the file's present position. Raises LongHeadError and GrowthError."""

    INC_RECORD = ""  # `err_count` tells

    def __init__(
        self, file: IO[bytes], allowance: Allowance | None = None, *, zipped: bool | None = None, **options: Any
    ) -> None:
        zipped = is_gzipped(file) if zipped is None else zipped
        super().__init__(file, arc2warc=True, **options)
        self.reader = BoundedReader(file, is_gzipped=zipped, allowance=allowance)

    def _next_record(self, next_line: bytes | None) -> Any:
        self.reader.begin_head()
        record = super()._next_record(next_line)
        self.reader.end_head()
        return record

    def _consume_blanklines(self) -> Any:
        self.reader.begin_head()
        return super()._consume_blanklines()


def is_gzipped(file: IO[bytes]) -> bool:
    """Return whether gzip data begins at the file's present position, which stays as it is."""
    start = file.tell()
    magic = file.read(len(GZIP))
    file.seek(start)
    return magic == GZIP


def seek_record(file: IO[bytes], offset: int) -> int:
    """Go to the record at an offset, or behind the line ends that follow a record in a file that is not gzipped."""
    file.seek(offset)
    start = file.read(8)
    return file.seek(offset + len(start) - len(start.lstrip(b"\r\n")))


def checked_gzip(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield a gzipped record's blocks unchanged. Raises DamagedRecordError if it is cut or fails its checksum."""
    checker = zlib_ng.decompressobj(31)
    for block in blocks:
        with reporting_damage():
            checker.decompress(block, BLOCK)
            while checker.unconsumed_tail and not checker.eof:
                checker.decompress(checker.unconsumed_tail, BLOCK)
        yield block
    if not checker.eof:
        raise DamagedRecordError


def is_chunked(record: Any) -> bool:
    coding = record.http_headers.get_header("transfer-encoding", "") if record.http_headers else ""
    return "chunked" in coding.lower()


def payload_of(record: Any) -> IO[bytes]:
    """Without chunking. A header may promise it of a body that has none, which warcio's reader passes through."""
    return Dechunker(record.raw_stream) if is_chunked(record) else record.raw_stream


def labels_of(record: Any) -> Labels:
    """Return what a record says of its payload. A resource record states its Content-Type among its own headers."""
    headers = record.http_headers or record.rec_headers
    return Labels.of(record.rec_headers.get_header("WARC-Target-URI", ""), headers.headers)


def write_as_response(revisit: Any, original: Any, target: IO[bytes], spool: IO[bytes], *, gzip: bool = True) -> None:
    """Write a revisit as a response with its original's payload, and nothing else of that record."""
    shutil.copyfileobj(payload_of(original), spool)
    size = spool.tell()
    spool.seek(0)
    content_type = original.rec_headers.get_header("Content-Type", "application/octet-stream")
    held = original.http_headers or StatusAndHeaders("200 OK", [("Content-Type", content_type)], "HTTP/1.1")
    own = revisit.http_headers
    head = held if not own or own.get_statuscode() == str(NOT_MODIFIED) else own
    headers = [pair for pair in head.headers if pair[0].lower() not in _OF_THE_BODY]
    headers += [pair for pair in held.headers if pair[0].lower() == "content-encoding"]
    http = StatusAndHeaders(head.statusline, [*headers, ("Content-Length", str(size))], head.protocol)
    fields = {name: revisit.rec_headers.get_header(name) for name in _OF_THE_VISIT}
    if not held.get_header("Transfer-Encoding"):  # or the digest may cover the chunking, which is gone
        fields["WARC-Payload-Digest"] = original.rec_headers.get_header("WARC-Payload-Digest")
    fields = {name: value for name, value in fields.items() if value}
    url = revisit.rec_headers.get_header("WARC-Target-URI")
    writer = WARCWriter(target, gzip=gzip, warc_version="1.1")
    writer.write_record(writer.create_warc_record(url, "response", spool, size, "", fields, None, http))
