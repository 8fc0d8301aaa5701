"""A backup on disk: a BagIt bag whose payload is the data folder, so that other tools can check it too."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO

from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.translation import gettext as _

from crawler import VERSION
from preservation.stores.copies import sha256_of
from preservation.stores.folders import written_whole

PAYLOAD = "data"
SQLITE, POSTGRESQL = DATABASES = ("gleanery.sqlite3", "gleanery.pgdump")  # a backup holds one of them
_MANIFEST, _INFO, _VERSION = "manifest-sha256.txt", "bag-info.txt", "Gleanery-Version"
_MADE_AT = "Gleanery-Made-At"


def copy_file(source: IO[bytes], path: Path, expected: str = "") -> str:
    """Copy a file and return its SHA-256. If that is not the one expected, raise ValueError and leave `path` alone."""
    with written_whole(path, sync=False) as target:
        checksum = sha256_of(source, target.write)
        if expected and checksum != expected:
            raise ValueError(path)
    return checksum


def seal(folder: Path, checksums: Mapping[str, str], size: int) -> None:
    info = {"Bagging-Date": timezone.localdate(), "Payload-Oxum": f"{size}.{len(checksums)}", _VERSION: VERSION}
    info[_MADE_AT] = timezone.now().isoformat()
    for name, lines in {
        "bagit.txt": ["BagIt-Version: 1.0", "Tag-File-Character-Encoding: UTF-8"],
        _INFO: [f"{label}: {value}" for label, value in info.items()],
        _MANIFEST: [f"{checksum}  {PAYLOAD}/{name}" for name, checksum in sorted(checksums.items())],
    }.items():
        with written_whole(folder / name) as file:
            file.writelines(f"{line}\n".encode() for line in lines)


def read_manifest(folder: Path) -> dict[str, str]:
    """Return the checksums by name in the data folder, or raise ValidationError."""
    try:
        info = _read_info(folder)
        lines = (line.split(f"  {PAYLOAD}/", 1) for line in (folder / _MANIFEST).read_text("utf-8").splitlines())
        checksums = {name: checksum for checksum, name in lines}
        made_at(folder)
        is_newer = _numbers(info[_VERSION]) > _numbers(VERSION)
        is_whole = len(checksums) == int(info["Payload-Oxum"].partition(".")[2]) and bool(checksums.keys() & DATABASES)
    except (OSError, ValueError, KeyError):
        raise ValidationError(_("%s is not a folder that `gleanery backup` made.") % folder) from None
    if is_newer:
        text = _("The backup is from Gleanery %s. Install that version or a later one.")
        raise ValidationError(text % info[_VERSION])
    if not is_whole or any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in checksums):
        raise ValidationError(_("The backup's list of files, %s, is damaged.") % (folder / _MANIFEST))
    return checksums


def made_at(folder: Path) -> datetime:
    """Return when a backup was made. Its files' times are no guide, since copying it changes them."""
    info = _read_info(folder)
    at = datetime.fromisoformat(info.get(_MADE_AT) or info["Bagging-Date"])  # earlier versions gave only the day
    return at if at.tzinfo else timezone.make_aware(at)


def _read_info(folder: Path) -> dict[str, str]:
    return dict(line.split(": ", 1) for line in (folder / _INFO).read_text(encoding="utf-8").splitlines())


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdecimal()]
