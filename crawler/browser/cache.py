"""The answers that a capture's pages have had, so that what they share is asked of the site once."""

import threading
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from crawler.browser.proxy import Answer, Request

MAX_BYTES = 256 * 1024 * 1024
MAX_ANSWERS = 10_000


class Cache:
    """Keeps the bodies in one temporary file, which is emptied when it is full."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._file: IO[bytes] | None = None
        self._entries: dict[int, tuple[Answer, int, int]] = {}

    def get(self, request: Request) -> Answer | None:
        with self._lock:
            if not self._file or _key(request) not in self._entries:
                return None
            answer, offset, size = self._entries[_key(request)]
            self._file.seek(offset)
            return answer._replace(body=self._file.read(size))

    def keep(self, request: Request, answer: Answer) -> None:
        """Store an answer, unless it may be different the next time."""
        no_store = any(name.lower() == "cache-control" and "no-store" in value for name, value in answer.headers)
        if no_store or answer.status not in (200, 204, 301, 308, 404, 410):
            return
        headers = [(name, value) for name, value in answer.headers if name.lower() != "set-cookie"]
        with self._lock:
            self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115 - `close` does it
            if self._file.seek(0, 2) > MAX_BYTES or len(self._entries) >= MAX_ANSWERS:
                self._file.truncate(self._file.seek(0))
                self._entries.clear()
            self._entries[_key(request)] = (Answer(answer.status, headers), self._file.tell(), len(answer.body))
            self._file.write(answer.body)

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()
            self._file = None


def _key(request: Request) -> int:
    varying = (request.headers.get(name) for name in ("origin", "authorization", "access-control-request-headers"))
    return hash((request.method, request.url, request.body, request.is_navigation, *varying))
