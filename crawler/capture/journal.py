"""The journal of an unfinished capture, and resuming from it.

A line is added after each step's other files are written. It holds the step's events and the size that each changed
file then had. Whatever lies beyond those sizes was cut off in mid-step, and is dropped on resuming.
"""

import json
import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from crawler import index, log, outcome, outlinks
from crawler.files import PARTIAL_SUFFIX, open_lines, read_lines, write_whole
from crawler.settings import Settings
from crawler.warc.writer import OPEN_SUFFIX

FILE_NAME = "journal.jsonl"
POINTER_NAME = "resuming-from"  # there only while files are being carried over
LINE_FILES = (index.FILE_NAME, log.FILE_NAME, outlinks.FILE_NAME)


def holds_capture(folder: Path) -> bool:
    """Return whether the folder has anything to resume from. Of several attempts, take the latest that has."""
    return _source(folder) is not None


def read_events(folder: Path) -> Iterator[list[Any]]:
    for line in read_lines(folder / FILE_NAME):
        yield from json.loads(line)["events"]


def read_settings(folder: Path) -> Settings | None:
    """Return the settings of an unfinished capture's latest attempt."""
    lines = (line for line in read_lines(folder / FILE_NAME) if '"events":[["settings",' in line)
    latest = deque(lines, maxlen=1)
    return Settings.from_json(json.loads(latest[0])["events"][0][1]) if latest else None


def recover(folder: Path, earlier: Path | None) -> dict[str, int]:
    """Make `folder` hold all that was completed, there or else in `earlier`, in closed files. Return their sizes."""
    source = _source(folder) or (earlier and _source(earlier))
    if not source:
        return {}
    if source != folder:
        write_whole(folder / POINTER_NAME, str(source.resolve()))
    sizes = {}
    if not (source / outcome.FILE_NAME).exists():
        sizes = _completed(source)
        for name, size in sizes.items():  # the journal comes last, and makes the folder resumable by itself
            _carry(source / name, folder / name, size)
        for name in set(LINE_FILES) - set(sizes):
            (folder / name).unlink(missing_ok=True)
        for begun in folder.glob(f"*-{'[0-9]' * 5}.warc.gz{OPEN_SUFFIX}"):  # with not one whole step in it
            begun.unlink()
    elif source != folder:
        for path in sorted(source.iterdir(), key=lambda path: path.name == outcome.FILE_NAME):
            if path.is_file() and path.name != FILE_NAME and not path.name.endswith(PARTIAL_SUFFIX):
                _link(path, folder / path.name)
    (folder / POINTER_NAME).unlink(missing_ok=True)
    return sizes


def _source(folder: Path) -> Path | None:
    if (folder / FILE_NAME).exists() or (folder / outcome.FILE_NAME).exists():
        return folder
    try:
        pointed = Path((folder / POINTER_NAME).read_text(encoding="utf-8"))
    except FileNotFoundError:
        return None
    return pointed if (pointed / FILE_NAME).exists() or (pointed / outcome.FILE_NAME).exists() else None


def _completed(folder: Path) -> dict[str, int]:
    """Return the files' sizes at the last step that reached the disk. After a power cut, the journal may be ahead."""
    sizes: dict[str, int] = {}
    actual: dict[str, int] = {}
    length = 0
    for line in read_lines(folder / FILE_NAME):
        try:
            step = json.loads(line)["sizes"]
        except ValueError:
            break
        actual |= {name: _size(folder / name) for name, size in step.items() if size > actual.get(name, 0)}
        if any(size > actual.get(name, 0) for name, size in step.items()):
            break
        sizes |= step
        length += len(line)
    return sizes | {FILE_NAME: length}


def _size(path: Path) -> int:
    for form in (Path(f"{path}{OPEN_SUFFIX}"), path):  # in this order, as a stalled worker may wake and close the file
        with suppress(FileNotFoundError):
            return form.stat().st_size
    return 0


def _carry(old: Path, new: Path, size: int) -> None:
    still_open = Path(f"{old}{OPEN_SUFFIX}")
    is_warc = old.name.endswith(".warc.gz")
    if old == new and (not is_warc or still_open.exists()):
        os.truncate(still_open if is_warc else old, size)
        if is_warc:
            still_open.rename(new)
    elif is_warc and old.exists() and old.stat().st_size == size:
        if old != new:
            _link(old, new)
    else:
        _copy_start(still_open, old, new, size)


def _copy_start(still_open: Path, old: Path, new: Path, size: int) -> None:
    partial = Path(f"{new}{PARTIAL_SUFFIX}")
    try:
        source: Any = still_open.open("rb")
    except FileNotFoundError:
        source = open_lines(old)
    with source, partial.open("wb") as copy:
        while size and (block := source.read(min(size, 1 << 20))):
            size -= copy.write(block)
        copy.flush()
        os.fsync(copy.fileno())
    partial.replace(new)


def _link(old: Path, new: Path) -> None:
    new.unlink(missing_ok=True)
    try:
        new.hardlink_to(old)
    except OSError:  # another volume, or one without hard links
        partial = Path(f"{new}{PARTIAL_SUFFIX}")
        shutil.copyfile(old, partial)
        partial.replace(new)
