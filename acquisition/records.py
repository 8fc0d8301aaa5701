"""Reading a resource back out of its WARC file."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from django.core.files.storage import default_storage

from acquisition.models import Resource
from crawler.bodies import decoded
from crawler.reading import NOT_MODIFIED, Records, payload_of


class Archived:
    """The response that a resource stands for; a revisit has its own headers and its original's body. Close it."""

    def __init__(self, resource: Resource) -> None:
        with ExitStack() as files:
            record = _record(resource, files)
            self._holder = _record(resource.original, files) if resource.original else record
            is_bare = not record.http_headers or record.http_headers.get_statuscode() == str(NOT_MODIFIED)
            self._headers = _headers(self._holder if is_bare else record)
            self._files = files.pop_all()

    def close(self) -> None:
        self._files.close()

    def header(self, name: str) -> str:
        return self._headers.get_header(name, "")

    @property
    def encoding(self) -> str:
        return _headers(self._holder).get_header("content-encoding", "")

    def __iter__(self) -> Iterator[bytes]:
        """The plain body, a block at a time."""
        return decoded(payload_of(self._holder), self.encoding)


def _headers(record: Any) -> Any:
    """A resource record has no HTTP headers, but states its Content-Type in its own."""
    return record.http_headers or record.rec_headers


def _record(resource: Resource, files: ExitStack) -> Any:
    file = files.enter_context(default_storage.open(resource.file.name))
    file.seek(resource.offset)
    records = Records(file)
    files.callback(records.close)
    return next(records)
