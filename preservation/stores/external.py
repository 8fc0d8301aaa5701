"""A Django storage for a place whose files were indexed where they lie. It has no way to write or delete."""

import errno
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import Storage
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from acquisition.external.files import locate, part_of_file


class ExternalPlace(Storage):
    """`open` takes a stored name. The other methods take paths within the place."""

    def __init__(self, address: str, store: dict[str, Any]) -> None:
        self.address = address
        self._store = import_string(store["BACKEND"])(**store["OPTIONS"])
        self.root = self._store.address
        self.is_on_disk = self._store.is_on_disk

    def _open(self, name: str, mode: str = "rb") -> File:
        extent = locate(name)
        if not extent:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
        whole = self.read(extent.path)
        if not extent.member:
            return whole
        offset, size = extent.member
        part = File(part_of_file(whole, offset, size), name)
        part.size = size
        return part

    def read(self, path: str) -> Any:
        return File(self.real_path(path).open("rb")) if self.is_on_disk else self._store.open(path)

    def real_path(self, path: str) -> Path:
        """Return a file's full path. Whoever can write to the disk must not be able to link to the server's files."""
        real = Path(os.path.realpath(Path(self.root, path), strict=True))
        if not real.is_relative_to(os.path.realpath(self.root)):
            raise PermissionError(errno.EACCES, _("it is a link that leads out of its place"), path)
        if not real.is_file():
            raise OSError(errno.EINVAL, _("it is not an ordinary file"), path)
        return real

    def paths(self, start: str) -> Iterator[str]:
        """Yield the paths of the files at or below a path."""
        if not self.is_on_disk:
            yield from (path for path in self._store.names(start) if not start or f"{path}/".startswith(f"{start}/"))
        elif Path(self.root, start).is_file():
            yield start
        else:
            for folder, inner, names in os.walk(Path(self.root, start), onerror=_raise):
                inner[:] = [name for name in inner if not name.startswith(".") and name != "lost+found"]
                yield from (Path(folder, name).relative_to(self.root).as_posix() for name in names)

    def problem(self) -> str:
        """Return why its files cannot be judged. A disk that is not mounted must not pass for one that lost them."""
        if self.is_on_disk:
            with suppress(FileNotFoundError), os.scandir(self.root) as entries:
                if next(entries, None):
                    return ""
        elif not self._store.is_empty():
            return ""
        return _("%s is empty or gone. Is the disk mounted, and is the bucket still there?") % self.root


def _raise(error: OSError) -> None:
    raise error
