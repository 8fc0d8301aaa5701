"""Index rows for records that were read from a file."""

from typing import Any

from acquisition.models import Resource
from core.db.writers import append_rows
from core.text import printable
from crawler.surt import url_key
from crawler.warc.reader import Found

FIELDS = ("url", "key", "method", "request_digest", "at", "status", "mime", "redirect", "digest", "size", "length")

_OF_THE_RECORD = (*FIELDS, "offset", "is_orphan", "record_id")


def resource_for(record: Found, file_id: int, capture_id: int) -> Resource:
    """Return an unsaved index row. A revisit is an orphan until `link_revisits` has found its original."""
    return Resource(capture_id=capture_id, file_id=file_id, **dict(zip(_OF_THE_RECORD, _values(record), strict=True)))


def store_rows(file_id: int, records: list[tuple[Found, int]]) -> None:
    """Store what `resource_for` would give for each record and capture, without the cost of making objects."""
    rows = [(capture_id, *_values(record)) for record, capture_id in records]
    append_rows(Resource(file_id=file_id), ("capture", *_OF_THE_RECORD), rows)


def _values(record: Found) -> tuple[Any, ...]:
    """Return the values of `_OF_THE_RECORD`."""
    return (
        record.url,
        url_key(record.url),
        printable(record.method),
        record.request_digest,
        record.at,
        record.status,
        printable(record.mime)[:100],
        record.redirect,
        printable(record.digest)[:100],
        record.size,
        record.length,
        record.offset,
        record.kind == "revisit",
        record.record_id,
    )
