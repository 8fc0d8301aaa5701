"""Which files may be asked for conditionally, and which of their validators can be believed (RFC 9110, 8.8 and 13)."""

import re
from collections.abc import Mapping
from email.utils import formatdate
from typing import NamedTuple

from crawler.http.freshness import EARLIEST_DATE, timestamp_in

SETTLED_SECONDS = 2  # a file that was written just before it was sent may have changed again within that second

_FILE_TYPE = re.compile(r"(image|video|audio|font|model|application|binary)/.*")
_DOCUMENT_TYPE = re.compile(r".*(html|json|mpegurl|(?<!svg\+)xml|rss|atom)|.*manifest.*")
_CODE_TYPE = re.compile(r".*((java|ecma|type)script|[/-](js|css)|wasm)")
_UNKNOWN_TYPE = re.compile(r".*/(octet-stream|binary|unknown)")
_TEXT_START = re.compile(rb"(?!%PDF)[^\x00-\x08\x0e-\x1f]*")
_DOCUMENT_START = re.compile(rb"\x1f\x8b|(\xef\xbb\xbf)?\s*(<[a-zA-Z!?]|[{\[]\s*[\"{\[]|#EXTM3U|https?://)")
_ENTITY_TAG = re.compile(r'(W/)?"[!#-~]{1,300}"')


def is_file_type(mime: str) -> bool:
    """Return whether a type is that of a picture, a PDF or the like.

    Pages, feeds and data are not. Nor are style sheets and scripts, since a change in one changes its pages.
    """
    return bool(_FILE_TYPE.fullmatch(mime)) and not (_DOCUMENT_TYPE.fullmatch(mime) or _CODE_TYPE.fullmatch(mime))


def is_file(mime: str, start: bytes) -> bool:
    """Go by the first bytes too, since servers give pages, scripts, sitemaps and playlists every kind of type."""
    if not is_file_type(mime) or (_UNKNOWN_TYPE.fullmatch(mime) and _TEXT_START.fullmatch(start)):
        return False
    return mime == "image/svg+xml" or not _DOCUMENT_START.match(start)


class Validators(NamedTuple):
    """Those of a response's validators that can be believed. One of the two may be empty."""

    etag: str
    last_modified: str

    @property
    def is_by_date(self) -> bool:
        """Return whether the date decides. A weak ETag may stay the same when the bytes change."""
        return not self.etag.startswith('"')

    def conditions(self) -> dict[str, str]:
        return {"If-Modified-Since": self.last_modified} if self.is_by_date else {"If-None-Match": self.etag}

    def false_conditions(self) -> dict[str, str]:
        """Return conditions that the file does not meet, so that an honest server sends all of it."""
        if self.is_by_date:
            day_before = (timestamp_in(self.last_modified) or 0) - 86_400
            return {"If-Modified-Since": formatdate(day_before, usegmt=True)}
        return {"If-None-Match": '"gleanery-check"'}

    def are_repeated(self, etag: str, last_modified: str) -> bool:
        """Return whether a response has the validator that decides, and so claims to be the same."""
        return last_modified == self.last_modified if self.is_by_date else etag == self.etag

    def are_contradicted(self, etag: str, last_modified: str) -> bool:
        """Return whether a response states another value for either."""
        # Servers that compress a file make its ETag weak, but not always in a 304.
        has_other_tag = etag and self.etag and etag.removeprefix("W/") != self.etag.removeprefix("W/")
        has_other_date = last_modified and self.last_modified and last_modified != self.last_modified
        return bool(has_other_tag or has_other_date)


def validators_of(headers: Mapping[str, str], fetched_at: float, size: int) -> Validators | None:
    """Return what a response can be revalidated by, if anything. The names of `headers` are in lower case."""
    etag = headers.get("etag", "")
    last_modified = headers.get("last-modified", "")
    modified_at = timestamp_in(last_modified) if last_modified.isascii() and last_modified.isprintable() else None
    sent_at = timestamp_in(headers.get("date", "")) or fetched_at
    varies = set(headers.get("vary", "").lower().replace(",", " ").split()) - {"accept-encoding", "origin"}
    if "no-store" in headers.get("cache-control", "").lower() or "*" in varies:
        return None
    is_stamped = modified_at is not None and modified_at < EARLIEST_DATE
    if is_stamped and f"{size:x}" in etag.removeprefix("W/").strip('"').split("-"):
        return None  # the ETag is made of that date and the size
    is_settled = modified_at is not None and EARLIEST_DATE <= modified_at <= sent_at - SETTLED_SECONDS
    found = Validators(etag if _ENTITY_TAG.fullmatch(etag) else "", last_modified if is_settled else "")
    if found.is_by_date and (varies or not is_settled):  # a date does not tell one variant from another
        return None
    return found
