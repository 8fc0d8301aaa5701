"""Telling archives by their names from the other files in a folder or a package."""

import re

_WARC = r"\.w?arc(\.gz|\.zstd?)?"
_PACKAGE = r"\.wacz(\.zip)?"

ARCHIVE_ENDING = f"({_WARC}|{_PACKAGE})$"  # a page's script uses it too


def is_archive_name(path: str) -> bool:
    """Return whether a name, or a relative path, is that of a WARC, ARC or WACZ file that is not hidden."""
    return bool(re.search(ARCHIVE_ENDING, path, re.IGNORECASE)) and not is_hidden(path)


def is_package_name(name: str) -> bool:
    return bool(re.search(f"{_PACKAGE}$", name, re.IGNORECASE))


def is_unfinished_name(name: str) -> bool:
    """Return whether a crawler or a download has marked an archive as still being written."""
    stem, _, ending = name.rpartition(".")
    return ending.lower() in ("open", "part", "tmp", "crdownload", "invalid") and is_archive_name(stem)


def is_hidden(path: str) -> bool:
    """Such are the bin, and the twins that macOS gives to files on other systems' disks."""
    parts = re.split(r"[/\\]", path)
    return any((part.startswith(".") and part != ".") or part in ("__MACOSX", "$RECYCLE.BIN") for part in parts)
