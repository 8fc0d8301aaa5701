"""Reading a resource back out of its WARC file."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from django.core.files.storage import default_storage
from warcio.archiveiterator import ArchiveIterator

from acquisition.models import Resource
from crawler.bodies import decoded


class Archived:
    """The response that a resource stands for; a revisit has its own headers and its original's body. Close it."""

    def __init__(self, resource: Resource) -> None:
        with ExitStack() as files:
            record = _record(resource, files)
            self._holder = _record(resource.original, files) if resource.original else record
            self._http = record.http_headers
            self._files = files.pop_all()

    def close(self) -> None:
        self._files.close()

    def header(self, name: str) -> str:
        return self._http.get_header(name, "")

    @property
    def encoding(self) -> str:
        return self._holder.http_headers.get_header("content-encoding", "")

    def __iter__(self) -> Iterator[bytes]:
        """The plain body, a block at a time."""
        return decoded(self._holder.raw_stream, self.encoding)


def _record(resource: Resource, files: ExitStack) -> Any:
    file = files.enter_context(default_storage.open(resource.file.name))
    file.seek(resource.offset)
    records = ArchiveIterator(file)
    files.callback(records.close)
    return next(records)
