"""A program that reads a workbook on standard input, and writes a line of JSON for each sheet and each row.

It runs apart because the reader lays each sheet out as a full grid: one stray cell far from the rest of a small file
asks for gigabytes, and running out of memory ends the process. What it may use depends on the size of the file.
"""

import io
import json
import os
import re
import sys
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from time import sleep
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

MAX_CELL = 100_000  # characters; Excel allows a third of that
MAX_GROWTH = 200  # of each file in an xlsx or ods; real ones grow less than 100 times
SMALL_BYTES = 50_000_000  # up to here, growth does not matter
MIN_MEMORY = 240 * 1024**2
MAX_MEMORY = 3 * 1024**3
MEMORY_GROWTH = 300  # enough for a list of 250,000 rows that packs very well
MIN_TEXT = 20_000_000  # characters, of which each cell counts CELL_COST more than it holds
TEXT_GROWTH = 100
CELL_COST = 8
MIN_SECONDS = 5
WATCH_SECONDS = 0.005
BYTES_A_SECOND = 200_000
DAMAGED, LOCKED, TOO_LONG, TOO_WIDE, LONG_CELL, INFLATED = 3, 4, 5, 6, 7, 8  # exit statuses

_READ_PART = re.compile(r"(?!.*/embeddings/).*\.(xml|bin)", re.IGNORECASE)
_CELL_PART = re.compile(r"(.*/)?(sharedStrings|sheet\d*|content)\.xml", re.IGNORECASE)
_LONGEST_TEXT = 10 * MAX_CELL  # bytes of XML, where a character takes ten at most


def main(rows_left: int) -> int:
    content = sys.stdin.buffer.read()
    _limit_process(len(content), len(content))
    text_left = max(MIN_TEXT, TEXT_GROWTH * len(content))
    try:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as package:
                _limit_process(len(content), _packed_cells(package))
                if _is_inflated(package):
                    return INFLATED
                if _has_long_text(package):
                    return LONG_CELL
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            _write({"name": about.name, "hidden": about.visible != SheetVisibleEnum.Visible})
            for number, cells in _rows(book.get_sheet_by_name(about.name)):
                rows_left -= 1
                text_left -= sum(map(len, cells)) + CELL_COST * len(cells)
                if rows_left < 0:
                    return TOO_LONG
                if max(map(len, cells)) > MAX_CELL:
                    return LONG_CELL
                if text_left < 0:
                    return INFLATED
                _write([number, cells])
    except PasswordError:
        return LOCKED
    except CalamineError as error:
        return TOO_WIDE if "limit" in str(error) else DAMAGED
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return DAMAGED
    return 0


def _limit_process(size: int, cell_bytes: int) -> None:
    """Set or lower the limits for a file of `size` bytes, of which `cell_bytes` hold its cells."""
    if sys.platform == "win32":
        return
    import resource

    seconds = MIN_SECONDS + size // BYTES_A_SECOND
    memory = min(MAX_MEMORY, max(MIN_MEMORY, MEMORY_GROWTH * cell_bytes) + 2 * size)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit holds already
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    if sys.platform == "darwin":
        threading.Thread(target=_watch_memory, args=[memory], daemon=True).start()
        return
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))


def _watch_memory(limit: int) -> None:
    """End the process once it has grown by `limit` bytes. It is for macOS, which has no limit on memory."""
    import resource

    limit += resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < limit:
        sleep(WATCH_SECONDS)
    os._exit(TOO_WIDE)


def _packed_cells(package: zipfile.ZipFile) -> int:
    """Return the packed size of the parts that may be read, which leaves out pictures and attachments."""
    return sum(each.compress_size for each in package.infolist() if _READ_PART.fullmatch(each.filename))


def _is_inflated(package: zipfile.ZipFile) -> bool:
    """Go by the sizes that a zip file states. If it lies, the limits of the process hold."""
    return any(each.file_size > max(SMALL_BYTES, MAX_GROWTH * each.compress_size) for each in package.infolist())


def _has_long_text(package: zipfile.ZipFile) -> bool:
    """Look for an overlong cell a block at a time, since the reader would hold several copies of it."""
    for each in package.infolist():
        if each.file_size > _LONGEST_TEXT and _CELL_PART.fullmatch(each.filename):
            with package.open(each) as part:
                while len(block := part.read(_LONGEST_TEXT + 1)) > _LONGEST_TEXT:
                    if b"<" not in block:
                        return True
    return False


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with its number, from column A to its last filled cell."""
    if not sheet.start:
        return
    margin = [""] * sheet.start[1]
    for number, row in enumerate(sheet.iter_rows(), 1):
        if row.count("") < len(row):
            while row[-1] == "":
                row.pop()
            yield number, margin + [_text(cell) for cell in row]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # as a spreadsheet shows it: district 12, not 12.0
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


def _write(line: object) -> None:
    sys.stdout.buffer.write(json.dumps(line, ensure_ascii=False).encode() + b"\n")


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
