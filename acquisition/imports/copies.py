"""Copies, with one gzip member for each record, of files in which a record cannot be read by its offset."""

import gzip
import re
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from acquisition.worker.cpu_affinity import usable_cores
from crawler.warc import zstd
from crawler.warc.checksums import BLOCK, checksums_of
from crawler.warc.limits import Allowance
from crawler.warc.reader import GZIP
from crawler.warc.repacking import repack


class ArchivePart(NamedTuple):
    path: Path
    size: int
    md5: str
    sha1: str
    sha256: str
    package: str = ""  # the innermost WACZ that held it, if any


class Copy(NamedTuple):
    part: ArchivePart
    is_whole: bool  # the original could be unpacked to its end


def seekable_copy(part: ArchivePart, folder: Path, allowance: Allowance, heartbeat: Callable[[], None]) -> Copy | None:
    """Copy a gzipped file as far as it can be unpacked. Return None if it is not gzip. Raises GrowthError."""
    with part.path.open("rb") as packed, TemporaryFile(dir=part.path.parent) as plain:
        if packed.read(len(GZIP)) != GZIP:
            return None
        packed.seek(0)
        is_whole = False
        unpacking = copy(allowance)
        with suppress(EOFError, zlib.error, gzip.BadGzipFile), gzip.open(packed) as stream:
            while block := stream.read1(BLOCK):
                unpacking.take_bytes(len(block))
                plain.write(block)
                heartbeat()
            is_whole = True
        path = folder / part.sha256[:8] / f"seekable-{part.path.name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w+b") as target:
            repack(plain, target, copy(allowance), len(usable_cores()), heartbeat)
            target.seek(0)
            return Copy(ArchivePart(path, *checksums_of(target), part.package), is_whole)


class ZstdCopier:
    """Copies the .zst files of one import, which together must keep to the limits for its size."""

    def __init__(self, size: int, heartbeat: Callable[[], None]) -> None:
        self._unpacking = Allowance(size)
        self._reading = Allowance(size)
        self._heartbeat = heartbeat

    def copy(self, part: ArchivePart, folder: Path, report: Callable[[zstd.Break], None]) -> ArchivePart:
        """Make the copy in an existing folder. Raises GrowthError."""
        stem = re.sub(r"(\.warc)?(\.gz|\.zstd?)?$", "", part.path.name, flags=re.IGNORECASE)
        path = folder / (f"{stem}.gz" if stem.lower().endswith(".arc") else f"{stem}.warc.gz")
        cores = len(usable_cores())
        with part.path.open("rb") as packed, TemporaryFile(dir=folder) as plain, path.open("x+b") as target:
            for block in zstd.unpack(packed, self._unpacking):
                self._heartbeat()
                if isinstance(block, bytes):
                    plain.write(block)
                    continue
                report(block)
                if plain.tell():  # pack it now, or a record that broke off would swallow the next
                    repack(plain, target, self._reading, cores, self._heartbeat)
                    plain.seek(0)
                    plain.truncate()
            repack(plain, target, self._reading, cores, self._heartbeat)
            target.seek(0)
            return ArchivePart(path, *checksums_of(target), part.package)


def discard(part: ArchivePart) -> None:
    shutil.rmtree(part.path.parent, ignore_errors=True)
