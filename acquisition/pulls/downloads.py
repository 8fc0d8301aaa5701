"""Fetching one listed file a piece at a time, so that a later run can go on where this one ended."""

import errno
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext as _

from acquisition.pulls.listing import RemoteFile
from acquisition.pulls.server import HaltError, PullError, Server, pause_before
from acquisition.worker.disk_space import free_bytes
from crawler.fetcher import Exchange
from crawler.files import PARTIAL_SUFFIX
from crawler.urls import host_of
from crawler.warc.checksums import BLOCK, Checksums, checksums_of

PIECE_BYTES = 16 * 1024 * 1024
KEPT_SECONDS = 30 * 24 * 3600  # for which an unfinished download waits for another run

_CONTENT_RANGE = re.compile(r"bytes\s+([0-9]{1,18})-[0-9]+/([0-9]{1,18})?")


def downloads_folder() -> Path:
    """Return the folder of unfinished downloads. Its suffix keeps it out of backups."""
    return settings.CAPTURES_DIR / f"pulls{PARTIAL_SUFFIX}"


def discard_old_downloads() -> None:
    for path in downloads_folder().glob("*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                path.unlink()


def download(server: Server, file: RemoteFile, path: Path, checkpoint: Callable[[], None]) -> Checksums:
    """Complete the file at `path` from the first location that gives it whole. Raises PullError and OSError."""
    errors = []
    for location in file.locations:
        try:
            return _Download(server, file, location, path, checkpoint).run()
        except HaltError:
            raise
        except PullError as error:
            errors.append(error)
    if not errors:
        raise PullError(_("The server gives no web address for it."))
    raise PullError(" ".join(dict.fromkeys(map(str, errors))), passing=any(error.passing for error in errors))


class _Download:
    def __init__(
        self, server: Server, file: RemoteFile, location: str, path: Path, checkpoint: Callable[[], None]
    ) -> None:
        self._server = server
        self._file = file
        self._location = location
        self._host = host_of(location)
        self._path = path
        self._checkpoint = checkpoint
        self._size = file.size

    def run(self) -> Checksums:
        self._path.touch()
        is_resumed = self._held() > 0
        self._fetch_rest()
        with self._path.open("rb") as content:
            sums = checksums_of(content)
        wrong = [kind for kind, value in self._file.checksums.items() if getattr(sums, kind) != value]
        if not wrong and sums.size == self._size:
            return sums
        self._path.unlink()
        if is_resumed:  # the fault may be in what came earlier
            return self.run()
        details = {"host": self._host, "what": wrong[0].upper() if wrong else _("size")}
        raise PullError(_("What %(host)s sent does not match the listed %(what)s, so it was discarded.") % details)

    def _held(self) -> int:
        return self._path.stat().st_size

    def _fetch_rest(self) -> None:
        """Fetch pieces until the file has its size. Only tries that bring nothing new count as failures."""
        try_number = 1
        furthest = self._held()
        while self._size is None or self._held() < self._size:
            self._checkpoint()
            try:
                self._fetch_piece()
                failure = None
            except PullError as error:
                failure = error
            if self._held() > furthest:
                furthest = self._held()
                try_number = 1
            elif failure:
                try_number += 1
                pause_before(try_number, failure)

    def _fetch_piece(self) -> None:
        start = self._held()
        room = free_bytes() - settings.MIN_FREE_BYTES
        if room <= (self._size or start) - start:
            raise OSError(errno.ENOSPC, "no room")
        headers = {"Accept-Encoding": "identity", "Range": f"bytes={start}-{start + PIECE_BYTES - 1}"}
        exchange = self._server.get(self._location, headers, room if self._size is None else self._size + 1)
        with exchange.body, self._path.open("r+b") as target:
            if exchange.status == 416:  # there is nothing after what we hold
                self._agree_on(start)
                return
            if exchange.status == 206:
                self._check_part(exchange, start)
                target.seek(start)
            else:
                self._check_whole(exchange)
            shutil.copyfileobj(exchange.body, target, BLOCK)
            if exchange.status == 200 and not exchange.truncated:
                target.truncate()
        if exchange.truncated or (exchange.status == 206 and not exchange.size):
            raise PullError(_("%s stalled or broke off while it sent the file.") % self._host, passing=True)

    def _check_part(self, exchange: Exchange, start: int) -> None:
        stated = _CONTENT_RANGE.match(exchange.header("content-range"))
        if not stated or int(stated[1]) != start:
            raise PullError(_("%s sent another part of the file than was asked for.") % self._host)
        if stated[2]:
            self._agree_on(int(stated[2]))

    def _check_whole(self, exchange: Exchange) -> None:
        """Check an answer that is no part: the server may know no ranges, or may have sent some other page."""
        if exchange.truncated == "length" and self._size is None:
            raise OSError(errno.ENOSPC, "no room")
        if exchange.truncated not in ("time", "disconnect"):
            self._agree_on(exchange.size)

    def _agree_on(self, size: int) -> None:
        if self._size not in (None, size):
            raise PullError(_("The file at %s has another size than the list says.") % self._host)
        self._size = size
