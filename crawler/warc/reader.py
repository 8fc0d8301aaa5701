"""Reading WARC and ARC files, whoever wrote them and however damaged they are."""

import errno
import gzip
import hashlib
import logging
import mmap
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import IO, Any, NamedTuple

from warcio import StatusAndHeaders, WARCWriter
from warcio.archiveiterator import ArchiveIterator
from zlib_ng import zlib_ng

from crawler.content.renderings import page_of
from crawler.fetcher import digest_label
from crawler.surt import request_digest
from crawler.urls import resolve
from crawler.warc.digests import id_hash
from crawler.warc.limits import Allowance, BoundedReader, Dechunker, GrowthError, LongHeadError
from crawler.warc.records import SIGNED_IN
from crawler.warc.unchanged import PAYLOAD_TYPE

GZIP = b"\x1f\x8b\x08"
BLOCK = 65536
MAX_REQUEST_BODY = 2 * 1024 * 1024
NOT_MODIFIED = 304

_KINDS = ("response", "revisit", "resource")
_OF_THE_BODY = ("content-encoding", "content-length", "transfer-encoding")
_OF_THE_VISIT = ("WARC-Record-ID", "WARC-Date", "WARC-IP-Address", SIGNED_IN)
_EMPTY_DIGEST = digest_label(hashlib.sha1(usedforsecurity=False))
_STATUS = re.compile(r"[1-9]\d\d")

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


class _Request(NamedTuple):
    url: str
    referrer: str
    method: str
    request_digest: str


class Records(ArchiveIterator):
    """Iterates over the records from the file's present position. Raises LongHeadError and GrowthError."""

    INC_RECORD = ""  # `err_count` tells

    def __init__(self, file: IO[bytes], allowance: Allowance | None = None, **options: Any) -> None:
        zipped = is_gzipped(file)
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


def payload_of(record: Any) -> IO[bytes]:
    """Without chunking. A header may promise it of a body that has none, which warcio's reader passes through."""
    coding = record.http_headers.get_header("transfer-encoding", "") if record.http_headers else ""
    return Dechunker(record.raw_stream) if "chunked" in coding.lower() else record.raw_stream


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


def read_records(file: IO[bytes], allowance: Allowance | None = None) -> Iterator[Found | Aside | Damage]:
    """Yield each record, with what its request record just before or after it says. Reading goes on after damage.

    Raises GrowthError when the allowance is used up.
    """
    held: Found | _Request | None = None
    for item in _items(file, allowance):
        if isinstance(item, Aside | Damage):
            yield item
        elif held and type(held) is not type(item) and held.url == item.url:
            found, request = (held, item) if isinstance(held, Found) else (item, held)
            assert isinstance(found, Found)
            yield found._replace(**request._asdict())
            held = None
        else:
            if isinstance(held, Found):
                yield held
            held = item
    if isinstance(held, Found):
        yield held


def _items(file: IO[bytes], allowance: Allowance | None) -> Iterator[Found | _Request | Aside | Damage]:
    start: int | None = 0
    while start is not None:
        file.seek(start)
        records = Records(file, allowance, check_digests=True)
        try:
            for record in records:
                start, faults = records.offset, records.err_count
                item, length = _read(record, start), records.get_record_length()
                url = record.rec_headers.get_header("WARC-Target-URI", "")
                if records.next_line and records.reader.decompressor and records.err_count == faults:
                    yield Damage(start, "unreadable")  # packed with the next record, so neither has an offset
                    break
                if record.raw_stream.limit and _has_whole_payload(record, item):
                    yield Damage(start, "overstated", url)
                elif record.raw_stream.limit or records.err_count > faults:
                    yield Damage(start, "cut-short" if record.raw_stream.limit else "wrong-length", url)
                    break
                elif _is_unclosed(file, records):
                    yield Damage(start, "unclosed" if record.length else "cut-short", url)
                    if not record.length:  # the cut may lie in its headers
                        break
                if _has_wrong_digest(record):
                    yield Damage(start, "wrong-digest", url)
                if item:
                    yield item._replace(length=length) if isinstance(item, Found | Aside) else item
                start = records.offset
            else:
                if _is_blank_from(file, start):
                    return
                yield Damage(start, "cut-short")  # warcio takes a cut in a record's headers for the end of the file
        except (OSError, GrowthError):
            raise
        except LongHeadError:
            yield Damage(start, "long-head")
        except Exception:  # warcio and zlib fail on damage in many ways
            yield Damage(start, "unreadable")
        start = _next_record(file, start)


def _read(record: Any, offset: int) -> Found | _Request | Aside | Damage | None:
    headers, http = record.rec_headers, record.http_headers
    if not (url := _target(headers.get_header("WARC-Target-URI", ""))):
        return _aside(record, offset)
    if record.rec_type == "request" and http:
        return _request(url, http, record)
    if record.rec_type not in _KINDS:
        return None
    status = _status(record)
    at = _time(headers.get_header("WARC-Date", ""))
    if status is None or not at:
        return Damage(offset, "no-response", url)
    digest, size = headers.get_header("WARC-Payload-Digest", ""), 0
    own = None if digest else hashlib.sha1(usedforsecurity=False)
    payload = payload_of(record)
    while block := payload.read(BLOCK):
        size += len(block)
        if own:
            own.update(block)
    type_field = "Content-Type" if http or record.rec_type == "resource" else PAYLOAD_TYPE
    stated = (http or headers).get_header(type_field, "")
    location = http.get_header("Location", "") if http and 300 <= status < 400 else ""
    return Found(
        *(record.rec_type, url, at, status, stated.partition(";")[0].strip().lower(), digest or digest_label(own)),
        *(size, offset, 0, (location and resolve(url, location)) or ""),
        refers_to=_target(headers.get_header("WARC-Refers-To-Target-URI", "")),
        refers_to_at=_time(headers.get_header("WARC-Refers-To-Date", "")),
        is_signed_in=bool(headers.get_header(SIGNED_IN)),
        record_id=id_hash(headers.get_header("WARC-Record-ID", "")),
        refers_to_id=id_hash(headers.get_header("WARC-Refers-To", "")),
    )


def _aside(record: Any, offset: int) -> Aside | None:
    headers = record.rec_headers
    at = _time(headers.get_header("WARC-Date", ""))
    if record.rec_type == "warcinfo":
        return Aside("warcinfo", headers.get_header("WARC-Filename", ""), at, offset, 0, record.raw_stream.read(BLOCK))
    target = headers.get_header("WARC-Target-URI", "")
    return Aside("rendering", target, at, offset, 0) if _target(page_of(target)) else None


def _request(url: str, http: Any, record: Any) -> _Request:
    method, digest = http.protocol.upper()[:10] or "GET", ""
    if method != "GET":
        digest = request_digest(http.get_header("Content-Type", ""), payload_of(record).read(MAX_REQUEST_BODY))
    return _Request(url, _target(http.get_header("Referer", "")), method, digest)


def _status(record: Any) -> int | None:
    if record.rec_type == "resource":
        return 200
    if record.rec_type == "revisit" and record.rec_headers.get_header("WARC-Profile", "").endswith("not-modified"):
        return 0 if _names_its_payload(record) else NOT_MODIFIED
    code = record.http_headers.get_statuscode() if record.http_headers else ""
    if _STATUS.fullmatch(code):
        return int(code)
    return 0 if record.rec_type == "revisit" else None


def _names_its_payload(record: Any) -> bool:
    """Return whether an empty revisit says which payload it means. Some tools give the digest of nothing."""
    headers = record.rec_headers
    has_digest = headers.get_header("WARC-Payload-Digest", _EMPTY_DIGEST) != _EMPTY_DIGEST
    return has_digest and bool(headers.get_header("WARC-Refers-To-Target-URI")) and not record.http_headers


def _target(text: str) -> str:
    """Return a web URL as written, so that the index agrees with other tools' indexes, or "" for anything else."""
    is_web = text[:8].lower().startswith(("http://", "https://")) and text.isprintable()
    return text if is_web else ""


def _time(text: str) -> datetime | None:
    try:
        at = datetime.fromisoformat(text)
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _has_whole_payload(record: Any, item: object) -> bool:
    """Compare with Content-Length. The file ends early, so what was read may include the record's closing line ends."""
    stated = record.http_headers.get_header("Content-Length", "") if record.http_headers else ""
    return isinstance(item, Found) and stated.isdecimal() and 0 <= item.size - int(stated) <= 4


def _is_unclosed(file: IO[bytes], records: Records) -> bool:
    """Return whether the file ends before the bytes that close the record that was just read."""
    if records.next_line:
        return False
    if decompressor := records.reader.decompressor:
        return not decompressor.eof
    position = file.tell()
    file.seek(records.get_record_offset())
    closing = 2 if file.read(5) == b"WARC/" else 1  # an ARC record ends with one
    file.seek(records.get_record_offset() + records.get_record_length())
    line_ends = file.read(4).count(b"\n")
    file.seek(position)
    return line_ends < closing


def _is_blank_from(file: IO[bytes], start: int) -> bool:
    """Return whether nothing but blank lines, packed or not, follows this offset."""
    file.seek(start)
    rest = file.read(1024)
    try:
        return not file.read(1) and not (gzip.decompress(rest) if rest.startswith(GZIP) else rest).strip()
    except (EOFError, zlib.error, gzip.BadGzipFile):
        return False


def _has_wrong_digest(record: Any) -> bool:
    """Return whether a digest failed. Tools disagree on whether one covers chunking, so there it proves nothing."""
    chunked = bool(record.http_headers and record.http_headers.get_header("transfer-encoding"))
    return record.digest_checker.passed is False and not chunked


def _next_record(file: IO[bytes], after: int) -> int | None:
    """Return where the next WARC record seems to begin."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        mark = GZIP if content[: len(GZIP)] == GZIP else b"WARC/1."
        while (after := content.find(mark, after + 1)) > 0:
            start = content[after : after + 1024]
            with suppress(zlib.error):
                start = zlib.decompressobj(31).decompress(start, 20) if mark == GZIP else start
                if re.match(rb"WARC/1\.\d\r\n", start):
                    return after
    return None
