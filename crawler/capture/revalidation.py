"""Asking whether a file has changed since an earlier capture, and checking that its host tells the truth."""

import errno
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, MutableMapping
from contextlib import ExitStack, closing
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from crawler.earlier import Copy, Earlier
from crawler.fetcher import IN_MEMORY_BYTES, Exchange, Headers
from crawler.http.client import HostTaken
from crawler.http.validators import Validators, is_file_type
from crawler.statuses import Cancelled, FetchError
from crawler.urls import host_of, origin_of
from crawler.warc.unchanged import Held, Unchanged
from crawler.warc.writer import Original

Send = Callable[[str, Mapping[str, str]], Exchange]  # takes a method, and more headers for the request

MAX_REVISITS = 30  # in a row; each file's turn to be fetched whole comes at some point before that
PATIENT_REVISITS = 10  # for so many, its turn can be put off to keep within CHECKED_SHARE
MAX_AGE = timedelta(days=180)  # since it was last fetched whole
CHECKED_SHARE = 0.05  # of a host's files, by size
SMALL_BYTES = 16 * 1024  # costs no more than asking for its headers

_NOT_MODIFIED = 304
_OF_THE_BODY = ("content-length", "content-type", "content-encoding", "transfer-encoding")
_OF_THE_VISIT = ("set-cookie", "age")


class Revalidator:
    """Any of a capture's threads may call `fetch`. At worst, two of them then make the same check.

    `unreliable` holds the hosts that were caught out, and "HOST dates" for those of which only the dates are wrong.
    """

    def __init__(
        self, earlier: Earlier, originals: MutableMapping[str, Original], spool: Path, cancel: threading.Event
    ) -> None:
        self.unreliable = set(earlier.unreliable)
        self.giveaways: set[str] = set()  # the URLs that caught them out
        self._earlier = earlier
        self._originals = originals
        self._spool = spool
        self._cancel = cancel
        self._tested: set[tuple[str, bool]] = set()  # a host, and whether by date
        self._without_head: set[str] = set()
        self._tagged_sizes: dict[tuple[str, str], int] = {}  # by host and ETag
        self._spare_bytes: Counter[str] = Counter()  # by host, for checks
        for url, copy in earlier.copies.items():
            if is_file_type(copy.mime):
                self._spare_bytes[host_of(url)] += int(copy.size * CHECKED_SHARE)

    def fetch(self, url: str, headers: Mapping[str, str], max_bytes: int, send: Send) -> Exchange:
        """GET a URL with `send`, whose request has `headers`. The answer is an Unchanged if a 304 can be believed."""
        copy = self._earlier.copies.get(url)
        if not copy or host_of(url) in self.unreliable:
            return send("GET", {})
        found = self._read(copy) if is_file_type(copy.mime) and copy.size <= max_bytes else None
        if found and found[1] and self.trusts(url, found[0].validators) and _is_readable(url, headers, found[0]):
            exchange = self._ask(url, copy, found[0], send)
        else:
            exchange = send("GET", {})
        self._compare(copy, exchange)
        if exchange.status == 200 and not exchange.truncated:
            self._tagged_sizes.setdefault((host_of(url), exchange.header("etag")), exchange.size)
        return exchange

    def trusts(self, url: str, validators: Validators) -> bool:
        host = host_of(url)
        return host not in self.unreliable and not (validators.is_by_date and _dates_of(host) in self.unreliable)

    def _ask(self, url: str, copy: Copy, held: Held, send: Send) -> Exchange:
        is_checked = self._needs_check(url, copy, held, send)
        if not self.trusts(url, held.validators):
            return send("GET", {})
        answer = send("GET", held.validators.false_conditions() if is_checked else held.validators.conditions())
        if is_checked:
            self._spare_bytes[host_of(url)] -= answer.size
            self._judge(answer, held)
            if answer.digest == copy.digest:
                self._copy_payload(copy, len)  # so that it is stored afresh if the original is damaged
        if answer.status != _NOT_MODIFIED:
            return answer
        answer.body.close()
        body = None if is_checked or _contradicts(answer, copy, held) else self._payload(copy)
        if body:
            return _filled_in(answer, copy, held, body)
        self._earlier.copies.pop(url, None)  # so that another try is not conditional either
        whole = send("GET", {})
        if whole.status == 200 and not whole.truncated and whole.digest != copy.digest:
            self._distrust(url)
        return whole

    def _needs_check(self, url: str, copy: Copy, held: Held, send: Send) -> bool:
        """Return whether to fetch a file whole: in its turn, or to see that its host does not always say 304."""
        host = host_of(url)
        spare = self._spare_bytes[host]
        turn = zlib.crc32(f"{url} {held.fetched_whole}".encode()) % MAX_REVISITS
        if held.revisits >= turn and (copy.size <= spare or held.revisits >= PATIENT_REVISITS):
            return True
        if datetime.now(UTC) - datetime.fromisoformat(held.fetched_whole) > MAX_AGE:
            return True
        if (host, held.validators.is_by_date) in self._tested and not self._has_common_tag(host, copy, held):
            return False
        return copy.size <= max(spare, SMALL_BYTES) or not self._passes_head(url, copy, held, send)

    def _has_common_tag(self, host: str, copy: Copy, held: Held) -> bool:
        """Return whether the host gives a file's ETag to one of another size too, and so perhaps to every file."""
        size = self._tagged_sizes.get((host, held.validators.etag), copy.size)
        return size != copy.size and not held.validators.is_by_date

    def _passes_head(self, url: str, copy: Copy, held: Held, send: Send) -> bool:
        """Test a host with the headers of a large file. If it cannot send those alone, it is not asked to again."""
        host = host_of(url)
        if host in self._without_head:
            return False
        has_answered = False
        was_asked = True
        try:
            # Some servers send a body all the same, which would spoil the connection.
            answer = send("HEAD", {**held.validators.false_conditions(), "Connection": "close"})
            has_answered = answer.status == 200
        except FetchError:
            return False
        except HostTaken:
            was_asked = False
            raise
        finally:
            if was_asked and not has_answered:
                self._without_head.add(host)
        answer.body.close()
        self._judge(answer, held)
        return has_answered and not _contradicts(answer, copy, held)

    def _judge(self, answer: Exchange, held: Held) -> None:
        """Learn from the answer to false conditions."""
        if answer.status == _NOT_MODIFIED:
            self._distrust(answer.url)
        elif answer.status == 200 and b"\nif-" in answer.request_head.lower():  # a shared answer may have had none
            self._tested.add((host_of(answer.url), held.validators.is_by_date))

    def _compare(self, copy: Copy, exchange: Exchange) -> None:
        """Catch a host that sends other content under the same validator."""
        stated = exchange.header("etag"), exchange.header("last-modified")
        if exchange.status != 200 or exchange.truncated or exchange.digest == copy.digest or not any(stated):
            return
        found = self._read(copy)
        if not found:
            return
        held, is_file = found
        is_coded_alike = _header(held.headers, "content-encoding") == exchange.header("content-encoding")
        if is_coded_alike and held.validators.are_repeated(*stated):
            # Many sites date a page by its article, and leave their files to a server that has honest ETags.
            self._distrust(exchange.url, only_dates=held.validators.is_by_date and not is_file)

    def _distrust(self, url: str, *, only_dates: bool = False) -> None:
        name = _dates_of(host_of(url)) if only_dates else host_of(url)
        if name not in self.unreliable:
            self.giveaways.add(url)
            self.unreliable.add(name)

    def _read(self, copy: Copy) -> tuple[Held, bool] | None:
        from crawler.warc.earlier_records import read_held  # warcio is slow to load, and a first capture needs none

        try:
            return read_held(self._earlier, copy)
        except OSError as error:
            self._note_failure(copy, error)
            return None

    def _payload(self, copy: Copy) -> IO[bytes] | None:
        with ExitStack() as on_failure:
            body = on_failure.enter_context(SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(self._spool)))
            if not self._copy_payload(copy, body.write):
                return None
            on_failure.pop_all()
        body.seek(0)
        return body

    def _copy_payload(self, copy: Copy, write: Callable[[bytes], object]) -> bool:
        """Pass the archived payload to `write`, and return whether it was whole."""
        from crawler.warc.earlier_records import payload_blocks

        try:
            with closing(payload_blocks(self._earlier, copy)) as blocks:
                for block in blocks:
                    if self._cancel.is_set():
                        raise Cancelled
                    write(block)
        except OSError as error:
            self._note_failure(copy, error)
            return False
        return True

    def _note_failure(self, copy: Copy, error: OSError) -> None:
        """Have a payload stored afresh if its record is damaged or gone."""
        if error.errno in (errno.EBADMSG, errno.ENOENT):
            self._originals.pop(copy.digest, None)


def _dates_of(host: str) -> str:
    return f"{host} dates"


def _header(headers: Headers, name: str) -> str:
    return next((value for key, value in headers if key.lower() == name), "")


def _is_readable(url: str, headers: Mapping[str, str], held: Held) -> bool:
    """Return whether a page that asks from another origin may use the archived answer. A 304 may not say so."""
    origin = headers.get("Origin", "")
    return origin in ("", origin_of(url)) or _header(held.headers, "access-control-allow-origin") in ("*", origin)


def _contradicts(answer: Exchange, copy: Copy, held: Held) -> bool:
    """Return whether the headers of a 304, or of the answer to a HEAD, are those of another file."""
    is_coded_alike = _header(held.headers, "content-encoding") == answer.header("content-encoding")
    has_other_size = is_coded_alike and answer.header("content-length") not in ("", "0", str(copy.size))
    return has_other_size or held.validators.are_contradicted(answer.header("etag"), answer.header("last-modified"))


def _filled_in(answer: Exchange, copy: Copy, held: Held, body: IO[bytes]) -> Unchanged:
    """Return the archived response, with its headers brought up to date (RFC 9111, 3.2)."""
    new = [(name, value) for name, value in answer.headers if name.lower() not in _OF_THE_BODY]
    replaced = {name.lower() for name, _value in new}.union(_OF_THE_VISIT)
    # As the fetcher gives them: a character for each byte.
    kept = [(name, value.encode().decode("latin-1")) for name, value in held.headers if name.lower() not in replaced]
    parts = {each.name: getattr(answer, each.name) for each in fields(Exchange) if each.init}
    parts |= {"status": 200, "reason": "OK", "headers": kept + new, "truncated": ""}
    parts |= {"body": body, "size": copy.size, "digest": copy.digest}
    return Unchanged(**parts, held=held)
