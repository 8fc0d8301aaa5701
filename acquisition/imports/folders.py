"""Finding the archives in a folder on the server."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings

from acquisition.imports.names import is_archive_name, is_hidden, is_package_name, is_unfinished_name


@dataclass
class Contents:
    archives: list[Path] = field(default_factory=list)
    unfinished: list[Path] = field(default_factory=list)
    errors: list[OSError] = field(default_factory=list)  # of folders that could not be listed
    other_count: int = 0


def contents_of(folder: Path) -> Contents:
    """Go through a folder and those in it. Links are followed, but nothing is listed twice.

    Packages come first, since they say more of the WARC files that a crawler also leaves beside them.
    """
    contents = Contents()
    seen: set[str] = set()
    # What other collections hold must not come in because the data folder happens to lie below this one.
    own = {os.path.realpath(settings.DATA_DIR), os.path.realpath(settings.CAPTURES_DIR)}
    waiting = [folder]
    while waiting:
        path = waiting.pop()
        real = os.path.realpath(path)
        if real in seen or (path != folder and (real in own or _lies_above(real, folder))):
            continue
        if os.path.isdir(path):
            seen.add(real)
            waiting += _entries_of(path, contents)
        elif is_archive_name(path.name) and (os.path.isfile(path) or not os.path.exists(path)):  # a dead link is news
            seen.add(real)
            contents.archives.append(path)
        elif is_unfinished_name(path.name):
            contents.unfinished.append(path)
        else:
            contents.other_count += 1
    contents.archives.sort(key=lambda path: not is_package_name(path.name))
    return contents


def _lies_above(real: str, folder: Path) -> bool:
    """Return whether a link leads up and out, from where it would bring in the folder's neighbours."""
    return Path(os.path.realpath(folder)).is_relative_to(real)


def _entries_of(folder: Path, contents: Contents) -> list[Path]:
    try:
        return sorted((path for path in folder.iterdir() if not is_hidden(path.name)), reverse=True)
    except OSError as error:
        contents.errors.append(error)
        return []
