"""A request that is not a GET is indexed as other replay tools do it: with its method and body added to the query."""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote, unquote_plus, urlencode

from acquisition.content import RecordReader
from crawler.request_bodies import fields_of, leaves
from crawler.surt import url_key
from preservation.packages.selection import ExportRow

MAX_QUERY = 4096

_RESERVED = re.compile(r"%(?=2[3-6BCF]|3[ABDF]|40)", re.IGNORECASE)  # % itself, and what decodeURI leaves encoded


def request_fields(row: ExportRow, reader: RecordReader) -> dict[str, str]:
    """Return the fields that a request's method and body add to its line of CDXJ."""
    sent = reader.sent(row.location, row.url) if row.method in ("POST", "PUT") else None
    query = as_query(*sent) if sent else ""
    url = f"{row.url}{'&' if '?' in row.url else '?'}__wb_method={row.method}{query and '&'}{query}"
    return {"urlkey": url_key(url), "method": row.method, "requestBody": as_request_body(*sent) if sent else ""}


def as_query(content_type: str, body: bytes) -> str:
    """Return a body as pywb puts it into the key that it looks up."""
    with suppress(ValueError, RecursionError):
        if content_type.startswith("application/x-www-form-urlencoded"):
            return unquote_plus(body.decode())[:MAX_QUERY]
        if content_type.startswith("multipart/form-data"):
            return urlencode(fields_of(content_type, body))[:MAX_QUERY]
        if content_type.startswith(("application/json", "text/plain")):
            return _numbered(leaves(json.loads(body)))[:MAX_QUERY]
    if content_type.startswith("application/json"):
        return ""
    return f"__wb_post_data={b64encode(body).decode()}"[:MAX_QUERY]


def as_request_body(content_type: str, body: bytes) -> str:
    """Return a body as ReplayWeb.page adds it to the address that it looks up. It does not go by the key."""
    match content_type.partition(";")[0]:
        case "application/x-www-form-urlencoded":
            query = body.decode(errors="replace")
        case "multipart/form-data":
            query = urlencode(dict(fields_of(content_type, body)))
        case "application/json" | "text/plain":
            query = _numbered(field for field in fields_of(content_type, body) if field[1])
        case _:
            return f"__wb_post_data={b64encode(body).decode()}"
    return unquote(_RESERVED.sub("%25", query))


def _numbered(fields: Iterable[tuple[str, str]]) -> str:
    seen: Counter[str] = Counter()
    pairs = []
    for name, value in fields:
        seen[name] += 1
        pairs.append((name if seen[name] == 1 else f"{name}.{seen[name]}_", value))
    return urlencode(pairs, errors="replace")
