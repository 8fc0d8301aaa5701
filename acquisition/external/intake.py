"""Listing an external file as an import, without copying it."""

import os
import secrets
import shutil
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from acquisition.external.files import FOLDER, bring, part_of_file, places
from acquisition.imports.containers import MAX_DEPTH, MAX_MEMBERS
from acquisition.imports.intake import list_import, require_open, safe_name
from acquisition.imports.names import is_archive_name, is_package_name
from acquisition.models import ExternalFile, WarcImport
from acquisition.warc_files import stored_name
from collection.models import Collection
from crawler.warc.checksums import checksums_of

_DAMAGE = (zipfile.BadZipFile, struct.error, NotImplementedError, ValueError)  # which the import will report
_LOCAL_HEADER = struct.Struct("<26xHH")  # of a zip's member: the lengths of the name and the extra field that follow


def find_files(where: str) -> tuple[str, list[str]]:
    """Return a place's name and its archive files at or below `where`, which is NAME/FOLDER or a full path.

    Raises ValidationError.
    """
    name, folder = _split(where)
    place = places()[name]
    try:
        if problem := place.problem():
            raise ValidationError(f"{name}: {problem}")
        paths = sorted(filter(is_archive_name, place.paths(folder)))
    except OSError as error:
        details = {"where": where, "cause": error.strerror}
        raise ValidationError(_("%(where)s cannot be read (%(cause)s).") % details) from None
    if not paths:
        raise ValidationError(_("There is no WARC, ARC or WACZ file at %s.") % where)
    return name, paths


def _split(where: str) -> tuple[str, str]:
    wanted = PurePosixPath(os.path.normpath(where))
    for name, place in places().items():
        for root in (name, place.root):
            if wanted.is_relative_to(root):
                return name, "/".join(wanted.relative_to(root).parts)
    message = _(
        "%(where)s is not in a place that GLEANERY_EXTERNAL names (%(names)s). "
        "Set it for every Gleanery process, as in GLEANERY_EXTERNAL=old=/mnt/warcs."
    )
    raise ValidationError(message % {"where": where, "names": ", ".join(places()) or _("it names none")})


def earlier_import(collection: Collection, place: str, path: str) -> WarcImport | None:
    """Return the import of the file at this path, so that it need not be read again."""
    kept = collection.warc_imports.exclude(state=WarcImport.State.FAILED)
    return kept.filter(external__place=place, external__path=path).first()


def receive_in_place(collection: Collection, place: str, path: str) -> tuple[WarcImport, bool]:
    """Return a file's import, and whether that is new. Raises OSError and ValidationError."""
    require_open(collection)
    folder = FOLDER + secrets.token_hex(8)
    local = settings.CAPTURES_DIR / folder / safe_name(path)
    is_new = False
    try:
        bring(places()[place], path, local)
        with local.open("rb") as file:
            sums = checksums_of(file)
        members = dict(_stored_members(local, 0, sums.size, MAX_DEPTH))
        with transaction.atomic():
            source, is_new = list_import(collection, local, sums, None, holds_captures=True)
            if is_new:
                location = {"place": place, "path": path, "members": members}
                ExternalFile.objects.create(source=source, name=stored_name(local), folder=folder, **location)
    finally:
        if not is_new:
            shutil.rmtree(local.parent, ignore_errors=True)
    return source, is_new


def _stored_members(path: Path, start: int, size: int, levels: int) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield the SHA-256, offset and size of each WARC file that a WACZ holds uncompressed, as it should."""
    with part_of_file(path.open("rb"), start, size) as package:
        is_zip = levels > 0 and package.read(2) == b"PK"
        extents = _extents_in(package, size) if is_zip else []
    for name, offset, length in extents:
        if is_package_name(name):
            yield from _stored_members(path, start + offset, length, levels - 1)
        else:
            with part_of_file(path.open("rb"), start + offset, length) as member:
                yield checksums_of(member).sha256, (start + offset, length)


def _extents_in(package: IO[bytes], size: int) -> list[tuple[str, int, int]]:
    extents = []
    with suppress(*_DAMAGE), zipfile.ZipFile(package) as zipped:
        for member in zipped.infolist()[:MAX_MEMBERS]:
            if member.compress_type == zipfile.ZIP_STORED and is_archive_name(member.filename):
                package.seek(member.header_offset)
                lengths = _LOCAL_HEADER.unpack(package.read(_LOCAL_HEADER.size))
                extents.append((member.filename, package.tell() + sum(lengths), member.file_size))
    do_overlap = sum(length for _name, _offset, length in extents) > size
    return [] if do_overlap else extents
