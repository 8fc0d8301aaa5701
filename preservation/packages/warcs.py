"""A package's WARC files and their index. A file goes in whole if all of it belongs there, and else as an extract.

A request that is not a GET is indexed as other replay tools do it: with its method and body added to the query.
"""

import errno
import json
import re
import sqlite3
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, Any
from urllib.parse import unquote_plus, urlencode

from django.db.models import Sum

from access.cdx.lines import as_cdxj
from access.replay.links import timestamp
from acquisition.content import RecordReader
from acquisition.models import BorrowedPayload, Resource, WarcFile
from acquisition.warc_files import open_best
from crawler.surt import url_key
from crawler.warc.checksums import Checksums
from crawler.warc.reader import DamagedRecordError, Records, payload_of
from preservation.mets.locations import Container, RecordLocations
from preservation.packages.extracts import BLOCK, Extract, damaged, ending_of
from preservation.packages.selection import ExportRow, Selection, rows_of
from preservation.packages.targets import Progress, Target
from preservation.wasapi.files import holds_only_the_indexed, public_name

_ENDING = re.compile(r"(\.w?arc)?(\.gz)?$", re.IGNORECASE)


def bytes_in(selection: Selection) -> int:
    """Estimate the size of its WARC files."""
    own = sum(each.aggregate(size=Sum("length", default=0))["size"] for each in selection.resources())
    return own + sum(each.length for each in selection.originals.values())


class Warcs(RecordLocations):
    """A package's WARC files. Its index waits on disk, since a collection's would not fit in memory. Close it."""

    def __init__(self, selection: Selection, target: Target, folder: str, *, takes_arc: bool) -> None:
        """`folder` is where they go, beside any METS. Without `takes_arc`, ARC files are converted."""
        self._selection, self._target, self._folder, self._takes_arc = selection, target, folder, takes_arc
        self._containers: dict[int, Container] = {}
        self._reader = RecordReader()
        self._index = sqlite3.connect(target.scratch / "index.sqlite3")
        self._index.executescript(
            "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF;"
            "CREATE TABLE records (id INTEGER PRIMARY KEY, start INTEGER, length INTEGER, line TEXT)"
        )

    def close(self) -> None:
        self._reader.close()
        self._index.close()

    def write(self, progress: Progress) -> None:
        selection = self._selection
        ids = {pk for each in selection.resources() for pk in each.values_list("file", flat=True).distinct()}
        ids.update(selection.originals[pk].file for pk in selection.needed_originals)
        if not ids.isdisjoint(BorrowedPayload.objects.values_list("resource__file", flat=True)):
            raise OSError(errno.EAGAIN, "an erasure is replacing its files")  # their revisits would lead nowhere
        for pk in sorted(ids):
            self._add(pk, progress)

    def container(self, file_id: int) -> Container:
        return self._containers[file_id]

    def span(self, row: ExportRow) -> tuple[int, int]:
        return self._index.execute("SELECT start, length FROM records WHERE id = ?", [row.pk]).fetchone()

    def index_lines(self) -> Iterator[str]:
        """Yield CDXJ, sorted by byte."""
        return (line for (line,) in self._index.execute("SELECT line FROM records ORDER BY line"))

    def _add(self, pk: int, progress: Progress) -> None:
        selection, source = self._selection, WarcFile.objects.select_related("source").get(pk=pk)
        listed = list(Resource.objects.filter(file=pk).order_by("offset").values_list("pk", "capture", "original"))
        if not any(selection.holds(row, capture) for row, capture, _original in listed):
            return
        rows, stem = rows_of(row[0] for row in listed), _ENDING.sub("", public_name(source), count=1)
        with open_best(source.name) as file:
            ending = ending_of(file)
            is_whole = (self._takes_arc or ".warc" in ending) and self._belongs_whole(source, listed)
            name = stem + ending if is_whole else f"{stem}-extract.warc.gz"

            def placed(row: ExportRow, offset: int, length: int) -> None:
                self._index_record(row, name, offset, length)
                progress.advance(0 if is_whole else row.length)

            path = f"{self._folder}/{name}"
            if is_whole:
                written = self._target.add(path, _whole(file, progress), size=source.size, compress=False)
                if written.sha256 != source.sha256:
                    raise damaged(source)
                sums = Checksums(source.size, source.md5, source.sha1, source.sha256)
                for row in rows:
                    placed(row, row.offset, row.length)
            else:
                extract = Extract(selection, source, file, self._reader, self._target.scratch)
                written = self._target.add(path, extract.blocks(name, rows, placed), compress=False)
                sums = Checksums(written.size, "", "", written.sha256)
        href = f"../../{self._folder.rpartition('/')[2]}/{name}"
        self._containers[pk] = Container(source, name, href, sums, not is_whole)

    def _belongs_whole(self, source: WarcFile, listed: Sequence[tuple[int, int, int | None]]) -> bool:
        selection, captures = self._selection, {capture for _pk, capture, _original in listed}
        return (
            (source.capture_id is None or source.capture_id in selection.capture_ids)
            and all(selection.holds(pk, capture) and held not in selection.closed for pk, capture, held in listed)
            and captures.isdisjoint(selection.partly_closed)  # its requests and metadata would name what is closed
            and WarcFile.objects.filter(holds_only_the_indexed(selection.for_partners), pk=source.pk).exists()
        )

    def _index_record(self, row: ExportRow, name: str, offset: int, length: int) -> None:
        line = {
            "urlkey": row.key.replace(" ", "%20"),
            "timestamp": timestamp(row.at),
            "url": row.url,
            "mime": "warc/revisit" if self._selection.is_revisit(row) else row.mime or "unk",
            "status": str(row.status or "-"),
            "digest": row.digest,
            "length": str(length),
            "offset": str(offset),
            "filename": name,
        }
        if row.method != "GET":
            line |= request_fields(row, self._reader)
        self._index.execute("INSERT INTO records VALUES (?, ?, ?, ?)", (row.pk, offset, length, as_cdxj(line)))


def _whole(file: IO[bytes], progress: Progress) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(BLOCK):
        progress.advance(len(block))
        yield block


MAX_BODY, MAX_QUERY = 65536, 4096


def request_fields(row: ExportRow, reader: RecordReader) -> dict[str, str]:
    """Return the fields that a request's method and body add to its line of CDXJ."""
    query = ""
    if row.method in ("POST", "PUT"):
        with suppress(DamagedRecordError):
            query = reader.read_unindexed(row.file_id, row.offset + row.length, partial(_query_in, row.url))
    url = f"{row.url}{'&' if '?' in row.url else '?'}__wb_method={row.method}{query and '&'}{query}"
    return {"urlkey": url_key(url), "method": row.method, "requestBody": query}


def _query_in(url: str, records: Records) -> str:
    """Return the body of the next record as a query, if that record is the request for this URL."""
    record = next(records, None)
    if not (record and record.rec_type == "request" and record.rec_headers.get_header("WARC-Target-URI") == url):
        return ""
    return as_query(record.http_headers.get_header("Content-Type", ""), payload_of(record).read(MAX_BODY))


def as_query(content_type: str, body: bytes) -> str:
    """Return a body as a query, by Webrecorder's request body canonicalization."""
    with suppress(ValueError, RecursionError):
        if content_type.startswith("application/x-www-form-urlencoded"):
            return unquote_plus(body.decode())[:MAX_QUERY]
        if content_type.startswith(("application/json", "text/plain")):
            seen: Counter[str] = Counter()
            pairs = []
            for name, value in _leaves("", json.loads(body)):
                seen[name] += 1
                pairs.append((name if seen[name] == 1 else f"{name}.{seen[name]}_", value))
            return urlencode(pairs)[:MAX_QUERY]
    if content_type.startswith("application/json"):
        return ""
    return f"__wb_post_data={b64encode(body).decode()}"[:MAX_QUERY]


def _leaves(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else ((name, each) for each in value):
            yield from _leaves(key, each)
    elif name:
        yield name, value if isinstance(value, str) else json.dumps(value)
