"""A program that reads a workbook on standard input, and writes a line of JSON for each sheet and each row.

It runs apart because the reader lays each sheet out as a full grid: one stray cell far from the rest of a small file
asks for gigabytes, and running out of memory ends the process. What it may use depends on the size of the file.
"""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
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
BYTES_A_SECOND = 200_000
DAMAGED, LOCKED, TOO_LONG, TOO_WIDE, LONG_CELL, INFLATED = 3, 4, 5, 6, 7, 8  # exit statuses


def main(rows_left: int) -> int:
    content = sys.stdin.buffer.read()
    _limit_process(len(content))
    text_left = max(MIN_TEXT, TEXT_GROWTH * len(content))
    try:
        if _is_inflated(content):
            return INFLATED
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
    except zipfile.BadZipFile:
        return DAMAGED
    return 0


def _limit_process(size: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    seconds = MIN_SECONDS + size // BYTES_A_SECOND
    memory = min(MAX_MEMORY, max(MIN_MEMORY, MEMORY_GROWTH * size))
    for kind, limit in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_AS, memory)):
        with suppress(ValueError):  # macOS has no limit on memory
            resource.setrlimit(kind, (limit, limit))


def _is_inflated(content: bytes) -> bool:
    """Go by the sizes that a zip file states. If it lies, the limits of the process hold."""
    if not content.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as package:
        return any(each.file_size > max(SMALL_BYTES, MAX_GROWTH * each.compress_size) for each in package.infolist())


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
