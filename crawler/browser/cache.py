"""The answers that a capture's pages have had, so that what they share is asked of the site once."""

import threading
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from crawler.browser.proxy import Answer, Request

MOST_BYTES = 256 * 1024 * 1024
MOST_ANSWERS = 10_000


class Cache:
    """Bodies lie in one file without a name. When it is full, it begins again."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._file: IO[bytes] | None = None
        self._places: dict[int, tuple[Answer, int, int]] = {}

    def get(self, request: Request) -> Answer | None:
        with self._lock:
            if not (self._file and (place := self._places.get(_key(request)))):
                return None
            answer, offset, size = place
            self._file.seek(offset)
            return answer._replace(body=self._file.read(size))

    def keep(self, request: Request, answer: Answer) -> None:
        """Unless it may be different the next time."""
        is_passing = any(name.lower() == "cache-control" and "no-store" in value for name, value in answer.headers)
        if is_passing or answer.status not in (200, 204, 301, 308, 404, 410):
            return
        headers = [(name, value) for name, value in answer.headers if name.lower() != "set-cookie"]
        with self._lock:
            self._file = self._file or TemporaryFile(dir=self._folder)  # noqa: SIM115 - `close` does it
            if self._file.seek(0, 2) > MOST_BYTES or len(self._places) >= MOST_ANSWERS:
                self._file.truncate(self._file.seek(0))
                self._places.clear()
            self._places[_key(request)] = (Answer(answer.status, headers), self._file.tell(), len(answer.body))
            self._file.write(answer.body)

    def close(self) -> None:
        with self._lock:
            file, self._file = self._file, None
        if file:
            file.close()


def _key(request: Request) -> int:
    varying = (request.headers.get(name) for name in ("origin", "authorization", "access-control-request-headers"))
    return hash((request.method, request.url, request.body, request.is_navigation, *varying))
