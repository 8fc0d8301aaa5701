"""Reading many records of the stored WARC files, without opening a file for each."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from typing import IO, Any, NamedTuple

from django.core.files.storage import default_storage
from warcio import StatusAndHeaders, WARCWriter
from warcio.bufferedreaders import ChunkedDataReader
from zlib_ng import zlib_ng

from acquisition.models import WarcFile
from acquisition.warc_files import has_bad_copy, open_best
from crawler.content.bodies import decoded, first_bytes
from crawler.warc.reader import GZIP, NOT_MODIFIED, Records, payload_of
from preservation.packages.selection import ExportRow

OPEN_AT_ONCE = 8
SMALL_BYTES = 256 * 1024

_FIELD = re.compile(r"\n([\w-]+):([^\r]*)")
_OF_THE_BODY = ("content-encoding", "content-length", "transfer-encoding")
_OF_THE_VISIT = ("WARC-Record-ID", "WARC-Date", "WARC-IP-Address")
_UNTIDY = re.compile(rb"[^\r]\n|\n\s|\r[^\n]|[ \t]:")


class Reply(NamedTuple):
    """What a record says of its fetching, and the start of its plain body."""

    address: str = ""
    server: str = ""
    content_type: str = ""
    last_modified: str = ""
    truncated: str = ""
    body: bytes = b""
    is_damaged: bool = False


def seek_record(file: IO[bytes], offset: int) -> int:
    """Go to the record at an offset, or behind the line ends that follow a record in a file that is not gzipped."""
    file.seek(offset)
    start = file.read(8)
    return file.seek(offset + len(start) - len(start.lstrip(b"\r\n")))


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


class RecordReader:
    """Close it. Raises OSError where a store fails."""

    def __init__(self) -> None:
        self._open: dict[int, tuple[IO[bytes], ExitStack]] = {}
        self._suspect: set[int] = set()  # the files in which a record could not be read

    def close(self) -> None:
        while self._open:
            self._close(next(iter(self._open)))

    def _close(self, file_id: int) -> None:
        self._open.pop(file_id)[1].close()

    @contextmanager
    def record(self, file_id: int, offset: int) -> Iterator[Any]:
        """Read it before asking for another in the same file."""
        seek_record(file := self._file(file_id), offset)
        records = Records(file)
        try:
            if (record := next(records, None)) is None:
                raise EOFError
            yield record
        finally:
            records.close()

    def reply(self, row: ExportRow, most: int) -> Reply:
        """With at most so many bytes of the body. A revisit has its own headers and its original's body."""
        try:
            own = self._reply(row.file_id, row.offset, row.length, 0 if row.original_id else most)
            if not (row.original_id and most):
                return own
            held = self._reply(row.original__file_id, row.original__offset, row.original__length, most)
            return own._replace(body=held.body, content_type=own.content_type or held.content_type)
        except (OSError, WarcFile.DoesNotExist):
            raise
        except Exception:  # warcio and zlib fail on damage in many ways
            return Reply(is_damaged=True)

    def software(self, file_id: int) -> str:
        """That wrote the file, by its warcinfo record."""
        try:
            with self.record(file_id, 0) as record:
                fields = record.raw_stream.read(65536) if record.rec_type == "warcinfo" else b""
        except OSError:
            raise
        except Exception:
            return ""
        pairs = (line.partition(":") for line in fields.decode(errors="replace").splitlines())
        return next((value.strip() for name, _, value in pairs if name.lower() == "software"), "")

    def _file(self, file_id: int) -> IO[bytes]:
        self._open[file_id] = self._open.pop(file_id) if file_id in self._open else self._opened(file_id)
        if len(self._open) > OPEN_AT_ONCE:
            self._close(next(iter(self._open)))
        return self._open[file_id][0]

    def _opened(self, file_id: int) -> tuple[IO[bytes], ExitStack]:
        name = WarcFile.objects.get(pk=file_id).name
        is_in_doubt = file_id in self._suspect or has_bad_copy(name)
        held = ExitStack()
        return held.enter_context(open_best(name) if is_in_doubt else default_storage.open(name)), held

    def _reply(self, file_id: int, offset: int, length: int, most: int) -> Reply:
        """At the first damage in a file, its copies are checked, and the best is read instead."""
        try:
            return self._read_reply(file_id, offset, length, most)
        except Exception:  # warcio and zlib fail on damage in many ways
            if file_id in self._suspect or file_id not in self._open:
                raise
        self._suspect.add(file_id)
        self._close(file_id)
        return self._read_reply(file_id, offset, length, most)

    def _read_reply(self, file_id: int, offset: int, length: int, most: int) -> Reply:
        if length <= SMALL_BYTES:
            (file := self._file(file_id)).seek(offset)
            if reply := usual_reply(file.read(length), most):
                return reply
        with self.record(file_id, offset) as record:
            return any_reply(record, most)


def usual_reply(stored: bytes, most: int) -> Reply | None:
    """As `any_reply`, in a fifth of warcio's time, if it is a gzipped WARC record with a tidy HTTP head."""
    plain = zlib_ng.decompressobj(31).decompress(stored, most + SMALL_BYTES) if stored.startswith(GZIP) else b""
    warc, head, body = [*plain.split(b"\r\n\r\n", 2), b"", b""][:3]
    is_http = warc.startswith(b"WARC/") and head.startswith(b"HTTP/")
    if not (is_http and body and head.isascii()) or _UNTIDY.search(head):
        return None
    own, http = (
        {name.lower(): value.strip() for name, value in _FIELD.findall(each.decode())[::-1]} for each in (warc, head)
    )
    if own.get("warc-type") not in ("response", "revisit"):
        return None
    payload: IO[bytes] = BytesIO(body[: max(int(own["content-length"]) - len(head) - 4, 0)])
    if "chunked" in http.get("transfer-encoding", "").lower():
        payload = ChunkedDataReader(payload)
    return Reply(
        own.get("warc-ip-address", ""),
        *(http.get("server", ""), http.get("content-type", ""), http.get("last-modified", "")),
        own.get("warc-truncated", ""),
        first_bytes(decoded(payload, http.get("content-encoding", "")), most) if most else b"",
    )


def any_reply(record: Any, most: int) -> Reply:
    own, http = record.rec_headers, record.http_headers or record.rec_headers
    is_bare = record.rec_type == "revisit" and not record.http_headers
    return Reply(
        own.get_header("WARC-IP-Address", ""),
        http.get_header("Server", ""),
        "" if is_bare else http.get_header("Content-Type", ""),
        http.get_header("Last-Modified", ""),
        own.get_header("WARC-Truncated", ""),
        first_bytes(decoded(payload_of(record), http.get_header("Content-Encoding", "")), most) if most else b"",
    )
