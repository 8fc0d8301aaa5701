"""A program that reads a workbook on standard input, and writes its sheets as JSON.

It runs apart because the reader lays each sheet out as a full grid: one stray cell far from the rest of a small file
asks for gigabytes, and running out of memory ends the process.
"""

import io
import json
import sys
from contextlib import suppress
from datetime import datetime, time

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

MAX_MEMORY = 3 * 1024**3
DAMAGED, LOCKED, TOO_LONG, TOO_WIDE = 3, 4, 5, 6  # exit statuses


def main(rows_left: int) -> int:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # macOS has no such limit
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    sheets = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                grid = book.get_sheet_by_name(about.name).to_python(skip_empty_area=False)
                rows = [(n, row) for n, row in enumerate(grid, 1) if row.count("") < len(row)]
                rows_left -= len(rows)
                if rows_left < 0:
                    return TOO_LONG
                texts = [(number, [_text(cell) for cell in row]) for number, row in rows]
                sheets.append((about.name, about.visible != SheetVisibleEnum.Visible, texts))
    except PasswordError:
        return LOCKED
    except CalamineError as error:
        return TOO_WIDE if "limit" in str(error) else DAMAGED
    sys.stdout.write(json.dumps(sheets))
    return 0


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # as a spreadsheet shows it: district 12, not 12.0
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
