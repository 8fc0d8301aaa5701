"""Reading many records of the stored WARC files, without opening a file for each."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import IO, Any, NamedTuple

from django.core.files.storage import default_storage
from warcio.bufferedreaders import ChunkedDataReader
from zlib_ng import zlib_ng

from acquisition.models import WarcFile
from crawler.bodies import decoded, first_bytes
from crawler.reading import GZIP, Records, payload_of
from preservation.selection import Row

OPEN_AT_ONCE = 8
SMALL_BYTES = 256 * 1024

_FIELD = re.compile(r"\n([\w-]+):([^\r]*)")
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


class RecordReader:
    """Close it. Raises OSError where a store fails."""

    def __init__(self) -> None:
        self._open: dict[int, IO[bytes]] = {}

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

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

    def reply(self, row: Row, most: int) -> Reply:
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
        file = self._open.pop(file_id, None) or default_storage.open(WarcFile.objects.get(pk=file_id).name)
        self._open[file_id] = file
        if len(self._open) > OPEN_AT_ONCE:
            self._open.pop(next(iter(self._open))).close()
        return file

    def _reply(self, file_id: int, offset: int, length: int, most: int) -> Reply:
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
