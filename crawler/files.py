"""A capture's files of lines, which grow while it runs and may be compressed when it has finished."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from zlib_ng import gzip_ng

PARTIAL_SUFFIX = ".part"
WORTH_COMPRESSING = 32 * 1024


def open_lines(path: Path) -> IO[bytes]:
    """Open the file, or else its compressed form. Raises FileNotFoundError if there is neither."""
    try:
        return path.open("rb")
    except FileNotFoundError:
        return gzip_ng.open(f"{path}.gz", "rb")


def read_lines(path: Path) -> Iterator[str]:
    """Yield the complete lines, even of a file that is being written. A missing file has none."""
    try:
        file = open_lines(path)
    except FileNotFoundError:
        return
    with file:
        yield from (line.decode("utf-8", "replace") for line in file if line.endswith(b"\n"))


def append(path: str, content: bytes) -> None:
    """Append to a file and close it again, so that a thousand captures do not hold thousands of files open."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    try:
        while content:
            content = content[os.write(descriptor, content) :]
    finally:
        os.close(descriptor)


def write_whole(path: Path, text: str) -> None:
    """Write a file so that a reader finds either all of the text or no file."""
    partial = Path(f"{path}{PARTIAL_SUFFIX}")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def compress(path: Path) -> None:
    partial = Path(f"{path}.gz{PARTIAL_SUFFIX}")
    try:
        with path.open("rb") as plain, gzip_ng.open(partial, "wb", compresslevel=6) as packed:
            shutil.copyfileobj(plain, packed, 1 << 20)
        partial.replace(f"{path}.gz")
        path.unlink()
    except OSError:  # no room: the plain file serves as well
        partial.unlink(missing_ok=True)
