"""From an imported file to files in which a record can be read by its offset."""

import gzip
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from acquisition.imports.intake import safe_name, write
from crawler.warc.checksums import BLOCK, checksums_of
from crawler.warc.limits import MAX_GROWTH, Allowance, GrowthError, TooManyLinesError
from crawler.warc.reader import GZIP, Records

MAX_MEMBERS = 10_000

_ARCHIVE_NAME = re.compile(r"\.w?arc(\.gz)?$", re.IGNORECASE)


class ArchivePart(NamedTuple):
    path: Path
    size: int
    md5: str
    sha1: str
    sha256: str


class Copy(NamedTuple):
    part: ArchivePart
    is_whole: bool  # the original could be unpacked to its end


@contextmanager
def refusing_growth() -> Iterator[None]:
    """Turn a GrowthError into a ValidationError."""
    try:
        yield
    except TooManyLinesError:
        raise ValidationError(_("It unpacks to far more lines of headers than an archive of its size has.")) from None
    except GrowthError:
        raise ValidationError(_("It unpacks to more than %(most)d times its size.") % {"most": MAX_GROWTH}) from None


def parts_of(whole: ArchivePart, folder: Path) -> Iterator[ArchivePart]:
    """Yield a WARC or ARC file itself, or a WACZ's files, unpacked into `folder`.

    Raises ValidationError and GrowthError.
    """
    with whole.path.open("rb") as file:
        if file.read(2) != b"PK":
            yield whole
            return
    try:
        with zipfile.ZipFile(whole.path) as package:
            for number, member in enumerate(_archives_in(package, whole.size)):
                path = folder / str(number) / safe_name(member.filename)
                path.parent.mkdir(parents=True)
                with package.open(member) as content:
                    yield ArchivePart(path, *write(content, path))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise ValidationError(_("The WACZ package cannot be unpacked (%(cause)s).") % {"cause": error}) from None


def _archives_in(package: zipfile.ZipFile, size: int) -> list[zipfile.ZipInfo]:
    members = package.infolist()
    if len(members) > MAX_MEMBERS:
        raise ValidationError(_("The package has more than %(most)d files.") % {"most": MAX_MEMBERS})
    for member in members:
        is_link = member.external_attr >> 28 == 0o12
        if is_link or re.search(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.($|[/\\])", member.filename):
            name = ascii(member.filename)[1:-1]
            raise ValidationError(_("The package's member “%(name)s” leads outside it.") % {"name": name})
    archives = [member for member in members if _ARCHIVE_NAME.search(member.filename)]
    if not archives:
        raise ValidationError(_("The package holds no WARC file, so it is not a WACZ."))
    # Python unpacks the other methods whole, in memory.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archives):
        raise ValidationError(_("The package is compressed in an unusual way. Unpack it, and import its WARC files."))
    Allowance(size).take_bytes(sum(member.file_size for member in archives))
    return archives


def seekable_copy(part: ArchivePart, folder: Path, allowance: Allowance) -> Copy | None:
    """Copy a gzipped file with one gzip member per record, so records can be read by offset. None if not gzip."""
    with part.path.open("rb") as packed, TemporaryFile(dir=part.path.parent) as plain:
        if packed.read(len(GZIP)) != GZIP:
            return None
        packed.seek(0)
        is_whole = False
        unpacking = copy(allowance)
        with suppress(EOFError, zlib.error, gzip.BadGzipFile), gzip.open(packed) as stream:  # as far as it goes
            while block := stream.read1(BLOCK):
                unpacking.take_bytes(len(block))
                plain.write(block)
            is_whole = True
        end = plain.tell()
        path = folder / part.sha256[:8] / f"seekable-{part.path.name}"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w+b") as target:
            for start, stop in pairwise(sorted({0, *_offsets(plain, copy(allowance)), end})):
                plain.seek(start)
                with gzip.GzipFile("", "wb", 6, target, mtime=0) as piece:
                    while start < stop:
                        start += piece.write(plain.read(min(BLOCK, stop - start)))
            target.seek(0)
            return Copy(ArchivePart(path, *checksums_of(target)), is_whole)


def discard(part: ArchivePart) -> None:
    shutil.rmtree(part.path.parent, ignore_errors=True)


def _offsets(plain: IO[bytes], allowance: Allowance) -> Iterator[int]:
    plain.seek(0)
    records = Records(plain, allowance, no_record_parse=True)
    try:
        for _record in records:
            records.read_to_end()
            yield records.offset
    except GrowthError:
        raise
    except Exception:  # reading the copy will say where it breaks
        return
