"""Reading the records of earlier captures while a capture runs.

Both functions raise DamagedRecordError, or another OSError if the file is out of reach.
"""

import errno
import hashlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import IO, Any

from crawler.content.bodies import decoded, first_bytes
from crawler.earlier import Copy, Earlier, Place
from crawler.fetcher import digest_label
from crawler.http.validators import is_file, validators_of
from crawler.warc import unchanged
from crawler.warc.reader import BLOCK, DamagedRecordError, Records, labels_of, reporting_damage
from crawler.warc.unchanged import Held

_SNIFFED_BYTES = 512
_OF_THE_CONTENT = ("content-type", "content-encoding", "content-disposition")


def read_held(earlier: Earlier, copy: Copy) -> tuple[Held, bool] | None:
    """Return what is held of a URL and whether that is a file, or None if it is not fit to stand for a 304."""
    with _record_at(earlier, copy.original) as original:
        if original.rec_type != "response" or original.rec_headers["WARC-Payload-Digest"] != copy.digest:
            raise DamagedRecordError
        stored = _by_name(original)
        start = first_bytes(decoded(original.raw_stream, labels_of(original)), _SNIFFED_BYTES)
    last = original
    if copy.record != copy.original:
        with _record_at(earlier, copy.record) as last:
            pass
    if original.rec_headers["WARC-Truncated"] or original.http_headers.get_statuscode() != "200":
        return None
    own = last.rec_headers
    if last.http_headers:
        sent = _by_name(last)
        if any(sent.get(name) != stored.get(name) for name in _OF_THE_CONTENT):
            return None  # replay would show the original's
    else:
        sent = {"etag": own[unchanged.ETAG] or "", "last-modified": own[unchanged.LAST_MODIFIED] or ""}
    with reporting_damage():
        validators = validators_of(sent, datetime.fromisoformat(own["WARC-Date"]).timestamp(), copy.size)
        revisits = int(own[unchanged.REVISITS] or 0)
    if not validators:
        return None
    held = Held(
        record_id=original.rec_headers["WARC-Record-ID"],
        url=original.rec_headers["WARC-Target-URI"],
        date=original.rec_headers["WARC-Date"],
        headers=original.http_headers.headers,
        validators=validators,
        fetched_whole=own[unchanged.FETCHED_WHOLE] or own["WARC-Date"],
        revisits=revisits,
    )
    return held, is_file(copy.mime, start)


def payload_blocks(earlier: Earlier, copy: Copy) -> Generator[bytes, None, None]:
    """Yield a payload a block at a time, and then check it against its digest."""
    digest = hashlib.sha1(usedforsecurity=False)
    with _record_at(earlier, copy.original) as original:
        while block := original.raw_stream.read(16 * BLOCK):
            digest.update(block)
            yield block
    if digest_label(digest) != copy.digest:
        raise DamagedRecordError


@contextmanager
def _record_at(earlier: Earlier, place: Place) -> Iterator[Any]:
    with _open(earlier, place.name) as file, reporting_damage(place.name):
        file.seek(place.offset)
        with closing(Records(file)) as records:
            yield next(records)


def _open(earlier: Earlier, name: str) -> IO[bytes]:
    open_elsewhere = earlier.open_elsewhere
    try:
        return (earlier.folder / name).open("rb")
    except FileNotFoundError:
        if not open_elsewhere:
            raise
    try:
        return open_elsewhere(name)
    except FileNotFoundError:
        raise
    except Exception as error:  # whatever is wrong with the store, it must not hold up or cost every file
        earlier.open_elsewhere = _out_of_reach
        raise OSError(errno.EIO, str(error), name) from error


def _out_of_reach(name: str) -> IO[bytes]:
    raise OSError(errno.EIO, "its store is out of reach", name)


def _by_name(record: Any) -> dict[str, str]:
    return {name.lower(): value for name, value in reversed(record.http_headers.headers)}
