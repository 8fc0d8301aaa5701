"""Undoing a body's Content-Encoding, for link extraction and for replay alike."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import IO, Any

from urllib3 import HTTPResponse
from urllib3.exceptions import DecodeError

BLOCK = 65536


def decoded(body: IO[bytes], content_encoding: str) -> Iterator[bytes]:
    """Yield the plain bytes, a block at a time. A body that turns out to be damaged ends where the damage is."""
    if not content_encoding:
        yield from iter(lambda: body.read(BLOCK), b"")
        return
    unclosable: Any = SimpleNamespace(read=body.read, close=lambda: None, closed=False)  # the body is the caller's
    reader = HTTPResponse(unclosable, {"Content-Encoding": content_encoding}, preload_content=False, auto_close=False)
    try:
        yield from iter(lambda: reader.read(BLOCK), b"")
    except DecodeError:
        return


def first_bytes(blocks: Iterator[bytes], limit: int) -> bytes:
    """Return at most `limit` bytes, so that a small compressed body cannot fill the memory."""
    kept, size = [], 0
    for block in blocks:
        kept.append(block)
        size += len(block)
        if size >= limit:
            break
    return b"".join(kept)[:limit]
