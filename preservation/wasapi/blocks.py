"""Checking the part of a file that a resumed download asks for, without reading all of it."""

import hashlib
import io
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from typing import IO

from django.core.files.storage import default_storage

from acquisition.warc_files import open_checked
from core.web.ranges import BLOCK


@lru_cache(256)
def _block_checksums(name: str, sha256: str) -> list[bytes]:
    """Return the checksum of each block of a whole copy. `sha256` keeps files of one name apart in the cache."""
    with open_checked(name) as file:
        return [hashlib.sha256(block).digest() for block in iter(partial(file.read, BLOCK), b"")]


class CheckedBlocks(io.RawIOBase):
    """A stored file whose every block is checked before it is given out. A process reads it whole only once."""

    def __init__(self, name: str, sha256: str) -> None:
        self._name = name
        self._sha256 = sha256
        self._held = ExitStack()
        self._file: IO[bytes] | None = None
        self._position = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset
        return offset

    def read(self, size: int = BLOCK) -> bytes:
        """Return at most the rest of the present block. Raises OSError if no store in reach has it whole."""
        number, start = divmod(self._position, BLOCK)
        part = self._block(number)[start : start + size]
        self._position += len(part)
        return part

    def close(self) -> None:
        self._held.close()

    def _block(self, number: int) -> bytes:
        checksum = _block_checksums(self._name, self._sha256)[number]
        with suppress(OSError):
            self._file = self._file or self._held.enter_context(default_storage.open(self._name))
            self._file.seek(number * BLOCK)
            block = self._file.read(BLOCK)
            if hashlib.sha256(block).digest() == checksum:
                return block
        self._file = self._held.enter_context(open_checked(self._name))  # records the damage, and starts the repair
        self._file.seek(number * BLOCK)
        return self._file.read(BLOCK)
