"""The texts in a WACZ's lists of pages, copied into WARC records. They are then stored and erased like any others."""

import gzip
import hashlib
import json
import re
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from crawler.content.renderings import LISTED_TEXT
from crawler.warc.limits import Allowance

FILE_NAME = "page-texts.warc.gz"
BYTES_PER_LINE = 1000  # that each line counts as besides, or millions of tiny ones would cost minutes
MAX_LINE_BYTES = 4 << 20  # a page with more text is searched as it was sent

_LIST = re.compile(r"(^|/)pages/[^/]+\.jsonl$", re.IGNORECASE)


def write_page_texts(package: zipfile.ZipFile, folder: Path, allowance: Allowance) -> Path | None:
    """Write a WARC file into `folder`, unless no page has a text. One package always gives the same bytes.

    Raises GrowthError, and what reading a ZIP file raises.
    """
    lists = [member for member in package.infolist() if _LIST.search(member.filename) and _is_plain(member)]
    allowance.take_bytes(sum(member.file_size for member in lists))
    folder.mkdir(parents=True)
    with (folder / FILE_NAME).open("xb") as target:
        size = 0
        try:
            for member in lists:
                with package.open(member) as content:
                    for entry in _entries(content, allowance):
                        target.write(gzip.compress(_record(entry), 5, mtime=0))
            size = target.tell()
        finally:
            if not size:  # an erasure would not find what is left of it
                shutil.rmtree(folder)
    return folder / FILE_NAME if size else None


def _is_plain(member: zipfile.ZipInfo) -> bool:
    """Return whether a member has no password, and can be unpacked a block at a time."""
    return not member.flag_bits & 1 and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def _entries(content: IO[bytes], allowance: Allowance) -> Iterator[dict[str, Any]]:
    """Yield the entries that have an address and a text. A list is only an aid, so a bad line costs nothing more."""
    while line := content.readline(MAX_LINE_BYTES):
        allowance.take_bytes(BYTES_PER_LINE)
        if b'"text"' not in line:
            continue
        try:
            entry = json.loads(line)
        except (ValueError, RecursionError):
            continue
        is_page = isinstance(entry, dict) and all(isinstance(entry.get(name), str) for name in ("url", "text"))
        if is_page and entry["text"].strip() and entry["url"].isprintable():
            yield entry


def _record(entry: dict[str, Any]) -> bytes:
    title = entry.get("title")
    block = json.dumps({"title": title if isinstance(title, str) else "", "text": entry["text"]}).encode()
    fields = {"WARC-Type": "resource", "WARC-Target-URI": LISTED_TEXT + entry["url"]}
    if at := _time(entry.get("ts")):
        fields["WARC-Date"] = at.isoformat().replace("+00:00", "Z")
    identity = hashlib.sha256(repr(fields).encode() + block).hexdigest()
    fields["WARC-Record-ID"] = f"<{uuid.uuid5(uuid.NAMESPACE_URL, identity).urn}>"
    fields |= {"Content-Type": "application/json", "Content-Length": str(len(block))}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.1\r\n{head}\r\n".encode() + block + b"\r\n\r\n"


def _time(stated: object) -> datetime | None:
    """Return a page's time. The format asks for RFC 3339, but older tools give 14 digits, or milliseconds."""
    text = str(stated)
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{14}(\d{3})?", text):
            return datetime.strptime(text[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        if re.fullmatch(r"\d{13}", text):
            return datetime.fromtimestamp(int(text) / 1000, UTC)
        at = datetime.fromisoformat(text)
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    return None
