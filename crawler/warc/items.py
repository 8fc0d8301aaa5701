"""What the index needs to know of a record."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from crawler.content.bodies import is_whole_file
from crawler.content.media_types import indexed_type
from crawler.content.renderings import page_of
from crawler.surt import request_digest
from crawler.urls import resolve
from crawler.warc.digests import EMPTY, id_hash, spelt
from crawler.warc.fields import PAYLOAD_TYPE, SIGNED_IN
from crawler.warc.reader import BLOCK, NOT_MODIFIED, Aside, Damage, Found, is_chunked, payload_of
from crawler.warc.whole_records import WholeRecord

MAX_REQUEST_BODY = 2 * 1024 * 1024

_KINDS = ("response", "revisit", "resource")
_STATUS = re.compile(r"[1-9]\d\d")


class Request(NamedTuple):
    url: str
    referrer: str
    method: str
    request_digest: str


Item = Found | Request | Aside | Damage


def item_of(record: Any, offset: int, length: int = 0) -> Item | None:
    """Read one of warcio's records, or a WholeRecord."""
    headers, http = record.rec_headers, record.http_headers
    if not (url := _target(headers.get_header("WARC-Target-URI", ""))):
        return _aside(record, offset, length)
    if record.rec_type == "request" and http:
        return _request(url, http, record)
    if record.rec_type not in _KINDS:
        return None
    status = _status(record)
    at = _time(headers.get_header("WARC-Date", ""))
    if status is None or not at:
        return Damage(offset, "no-response", url)
    digest, size, start = _measure(record)
    if status == 206 and is_whole_file(
        http.get_header("Content-Range", ""), None if record.rec_type == "revisit" else size
    ):
        status = 200
    type_field = "Content-Type" if http or record.rec_type == "resource" else PAYLOAD_TYPE
    stated = (http or headers).get_header(type_field, "")
    location = http.get_header("Location", "") if http and 300 <= status < 400 else ""
    return Found(
        *(record.rec_type, url, at, status, indexed_type(stated.partition(";")[0].strip().lower(), start), digest),
        *(size, offset, length, (location and resolve(url, location)) or ""),
        refers_to=_target(headers.get_header("WARC-Refers-To-Target-URI", "")),
        refers_to_at=_time(headers.get_header("WARC-Refers-To-Date", "")),
        is_signed_in=bool(headers.get_header(SIGNED_IN)),
        record_id=id_hash(headers.get_header("WARC-Record-ID", "")) if _is_warc(record) else None,
        refers_to_id=id_hash(headers.get_header("WARC-Refers-To", "")),
    )


def _measure(record: Any) -> tuple[str, int, bytes]:
    """Return the payload's digest, which is the stated one if there is one, its size and its start."""
    digest = record.rec_headers.get_header("WARC-Payload-Digest", "")
    if digest and isinstance(record, WholeRecord) and not is_chunked(record):
        return digest, len(record.payload), bytes(record.payload[:1024])
    size = 0
    start = b""
    own = None if digest else hashlib.sha1(usedforsecurity=False)
    payload = payload_of(record)
    while block := payload.read(BLOCK):
        start = start or block
        size += len(block)
        if own:
            own.update(block)
    return spelt("sha1", own.digest()) if own else digest, size, start


def _is_warc(record: Any) -> bool:
    """Return False for an ARC record, whose WARC headers and id warcio makes up."""
    return isinstance(record, WholeRecord) or record.rec_headers.total_len > 0


def _aside(record: Any, offset: int, length: int) -> Aside | None:
    headers = record.rec_headers
    at = _time(headers.get_header("WARC-Date", ""))
    if record.rec_type == "warcinfo":
        return Aside(
            "warcinfo", headers.get_header("WARC-Filename", ""), at, offset, length, record.raw_stream.read(BLOCK)
        )
    target = headers.get_header("WARC-Target-URI", "")
    return Aside("rendering", target, at, offset, length) if _target(page_of(target)) else None


def _request(url: str, http: Any, record: Any) -> Request:
    method, digest = http.protocol.upper()[:10] or "GET", ""
    if method != "GET":
        digest = request_digest(http.get_header("Content-Type", ""), payload_of(record).read(MAX_REQUEST_BODY))
    return Request(url, _target(http.get_header("Referer", "")), method, digest)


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
    has_digest = headers.get_header("WARC-Payload-Digest", EMPTY) != EMPTY
    return has_digest and bool(headers.get_header("WARC-Refers-To-Target-URI")) and not record.http_headers


def _target(text: str) -> str:
    """Return a web URL as written, so that the index agrees with other tools' indexes, or "" for anything else."""
    is_web = text[:8].lower().startswith(("http://", "https://")) and text.isprintable()
    return text if is_web else ""


def _time(text: str) -> datetime | None:
    if not text:
        return None
    try:
        at = datetime.fromisoformat(text)
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
