"""A package's output: the folder or ZIP file that it is written to, and its progress."""

import hashlib
import os
import shutil
import time
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

BLOCK = 1 << 20

Content = Iterable[bytes | str]


class Written(NamedTuple):
    size: int
    sha256: str


class Target:
    """A package's destination. `written` lists what it has been given, by path. Close it."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch  # a folder for temporary files
        self.written: dict[str, Written] = {}

    def add(self, path: str, content: Content, *, size: int | None = None, compress: bool = True) -> Written:
        """Add a file. A `size` that is known beforehand saves a ZIP file a temporary copy."""
        raise NotImplementedError

    def close(self) -> None:
        pass

    def _write(self, path: str, content: Content, write: Callable[[bytes], object]) -> Written:
        digest, size = hashlib.sha256(), 0
        for part in content:
            block = part.encode() if isinstance(part, str) else part
            digest.update(block)
            write(block)
            size += len(block)
        self.written[path] = Written(size, digest.hexdigest())
        return self.written[path]


class Folder(Target):
    def __init__(self, root: Path, scratch: Path) -> None:
        super().__init__(scratch)
        self._root = root
        root.mkdir()

    def add(self, path: str, content: Content, *, size: int | None = None, compress: bool = True) -> Written:
        (self._root / path).parent.mkdir(parents=True, exist_ok=True)
        with (self._root / path).open("wb", BLOCK) as file:
            return self._write(path, content, file.write)


class Zip(Target):
    def __init__(self, path: Path, scratch: Path, top: str = "") -> None:
        """`top` is the folder, with its slash, in which all members lie."""
        super().__init__(scratch)
        self._top, self._file = top, path.open("wb", BLOCK)
        self._zip = zipfile.ZipFile(self._file, "w")

    def add(self, path: str, content: Content, *, size: int | None = None, compress: bool = True) -> Written:
        member = zipfile.ZipInfo(self._top + path, time.gmtime()[:6])
        member.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        member.external_attr = 0o644 << 16
        if size is not None:
            member.file_size = size  # which decides whether it needs ZIP64
            with self._zip.open(member, "w") as file:
                return self._write(path, content, file.write)
        with TemporaryFile(buffering=BLOCK, dir=self.scratch) as spool:
            member.file_size = self._write(path, content, spool.write).size
            spool.seek(0)
            with self._zip.open(member, "w") as file:
                shutil.copyfileobj(spool, file, BLOCK)
        return self.written[path]

    def close(self) -> None:
        with self._file:
            self._zip.close()
            self._file.flush()
            os.fsync(self._file.fileno())


RESOURCE_WORK = 50_000  # describing a resource takes about as long as copying so many bytes


class Progress:
    """Work is counted in bytes. `report` is told the percentage at every step, and may raise to stop the export."""

    def __init__(self, report: Callable[[int], None] = lambda percent: None) -> None:
        self._report, self._done, self.total = report, 0, 0

    def advance(self, work: int = 0) -> None:
        self._done += work
        self._report(min(100 * self._done // max(self.total, 1), 99))

    def described(self) -> None:
        self.advance(RESOURCE_WORK)
