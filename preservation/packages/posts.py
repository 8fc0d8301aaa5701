"""How other replay tools index a request that is not a GET: with its method and body added to the URL's query."""

import json
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import unquote_plus, urlencode

from acquisition.content import RecordReader
from crawler.surt import url_key
from crawler.warc.reader import DamagedRecordError, Records, payload_of
from preservation.packages.selection import ExportRow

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
