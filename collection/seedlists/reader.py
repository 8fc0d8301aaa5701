"""A file's sheets and rows, as text."""

import csv
import io
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from tempfile import TemporaryFile
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.seedlists import workbook
from collection.seedlists.cells import is_file_with_spaces, unguarded
from collection.seedlists.columns import is_url_heading
from core.encodings import EncodingError, decode
from core.text import printable

MAX_BYTES = 100 * 1024 * 1024
MAX_ROWS = 250_000
MAX_SHEETS = 100
NOT_A_TABLE = "not-a-table"  # an error's code
_SPARE_ROWS = 1000  # for headers and titles
_WORKBOOK_SECONDS = 120
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\x1f"  # `printable` has taken it out
_NOT_A_ROW = re.compile(r"\s*(#(?!\s*[\t,;|])|```|sep=.\s*$)")  # but a header may begin with a column called #


class SheetRow(NamedTuple):
    number: int  # as a spreadsheet program shows it
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Sheet(NamedTuple):
    name: str  # a text file's has none
    rows: list[SheetRow]  # those that are not empty
    hidden: bool = False
    comments: Sequence[int] = ()  # the numbers of the rows that are


def read_sheets(content: bytes, encoding: str = "") -> list[Sheet]:
    """Return the sheets that have rows, going by content and not by name. Raise ValidationError if it is no list."""
    if len(content) > MAX_BYTES:
        raise ValidationError(_("The file is larger than 100 MB. Split it, and import each part."))
    sheets = _read_workbook(content) if is_workbook(content) else [_read_text(content, encoding)]
    sheets = [sheet for sheet in sheets if sheet.rows]
    if not sheets:
        raise ValidationError(_("The file is empty."))
    if len(sheets) > MAX_SHEETS:
        raise ValidationError(_("The workbook has more than %d sheets. Split it, and import each part.") % MAX_SHEETS)
    return sheets


def is_workbook(content: bytes) -> bool:
    return content.startswith(_WORKBOOK_STARTS)


def text_of(content: bytes, encoding: str) -> str:
    """Return a text file's text. Raises EncodingError if naming another encoding could help."""
    refusal = _("The file is not a list of sites. Lists are CSV, TSV, plain text, xlsx, xls or ods.")
    if content.startswith(b"%PDF"):
        raise ValidationError(refusal, code=NOT_A_TABLE)
    try:
        text = decode(content, encoding)
    except EncodingError:
        if _is_binary(content.replace(b"\0", b"").decode("latin-1")):
            raise ValidationError(refusal, code=NOT_A_TABLE) from None
        raise
    if _is_binary(text):
        raise ValidationError(refusal, code=NOT_A_TABLE)
    return printable(text)


def _is_binary(text: str) -> bool:
    return len(printable(text)) < len(text) * 0.95


def too_many_rows() -> ValidationError:
    message = _("The list has more than %(most)s rows. Split it, and import each part.")
    return ValidationError(message % {"most": f"{MAX_ROWS:,}"})


def _read_workbook(content: bytes) -> list[Sheet]:
    command = [sys.executable, "-P", workbook.__file__, str(MAX_ROWS + _SPARE_ROWS)]
    sheets: list[Sheet] = []
    with TemporaryFile() as lines:
        try:
            subprocess.run(
                command, input=content, stdout=lines, stderr=subprocess.DEVNULL, timeout=_WORKBOOK_SECONDS, check=True
            )
        except subprocess.SubprocessError as error:
            raise _workbook_refusal(getattr(error, "returncode", 0)) from None
        lines.seek(0)
        for line in map(json.loads, lines):
            if isinstance(line, dict):
                sheets.append(Sheet(printable(line["name"]), [], line["hidden"]))
            else:
                number, cells = line
                sheets[-1].rows.extend(_filled([(number, map(printable, cells))]))
    return sheets


def _workbook_refusal(status: int) -> ValidationError:
    if status == workbook.TOO_LONG:
        return too_many_rows()
    long_cell = _("A cell holds more than %(most)s characters. Shorten it, and try again.")
    messages = {
        workbook.LOCKED: _("The workbook has a password. Save a copy without one, and import that."),
        workbook.DAMAGED: _("The file is damaged, or is not a spreadsheet. Save it as xlsx or CSV, and try again."),
        workbook.LONG_CELL: long_cell % {"most": f"{workbook.MAX_CELL:,}"},
        workbook.INFLATED: _("The workbook unpacks to far too much for its size. Save it as CSV, and try again."),
    }
    too_large = _("The workbook is too large to read. Delete stray cells far from the list, or save it as CSV.")
    return ValidationError(messages.get(status, too_large))


def _read_text(content: bytes, encoding: str) -> Sheet:
    text = text_of(content, encoding)
    comments: list[int] = []
    lines = list(islice(io.StringIO(text.lstrip("\ufeff"), newline=""), 8 * MAX_ROWS + 1))
    rows = list(islice(_filled(_records(lines, comments)), MAX_ROWS + _SPARE_ROWS + 1))
    if len(rows) > MAX_ROWS + _SPARE_ROWS or len(lines) > 8 * MAX_ROWS:
        raise too_many_rows()
    return Sheet("", rows, comments=comments)


def _records(lines: list[str], comments: list[int]) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its number, and put the numbers of the comments into `comments`."""
    separator = _separator(list(islice((line for line in lines if line.strip() and not _NOT_A_ROW.match(line)), 300)))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number, start = 1, 0
    try:
        for cells in reader:
            if reader.line_num > start + 1:  # a stray quotation mark would swallow the rows below it
                list(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            # A name such as #Vote, with other cells beside it, is no comment.
            if not _NOT_A_ROW.match(lines[start]) or (any(cells[1:]) and not cells[0].startswith(("# ", "#http"))):
                yield number, cells
            elif lines[start].lstrip().startswith("#"):
                comments.append(number)
            number, start = number + 1, reader.line_num
    except csv.Error:
        message = _("Row %d has a quotation mark that is never closed, or is far too long. Correct it, and try again.")
        raise ValidationError(message % number) from None


def _separator(lines: list[str]) -> str:
    """Return the separator that splits the most rows alike. In a plain list, commas may be part of an address."""
    scores = {(0, 0): _NO_SEPARATOR}
    divisible = [line for line in lines if not is_file_with_spaces(line.strip())]
    for mark in reversed(_SEPARATORS):
        try:
            rows = list(csv.reader(divisible, delimiter=mark, skipinitialspace=True))
        except csv.Error:
            continue
        in_query = re.compile(rf"https?://[^\s?{mark}]+\?\S+\s*")
        split = [row for row in rows if len(row) > 1 and not in_query.fullmatch(mark.join(row))]
        headed = any(is_url_heading(cell) and " " not in cell.strip() for row in split[:10] for cell in row)
        if headed or (split and len(split) * 2 >= len(rows)):
            width, count = Counter(map(len, split)).most_common(1)[0]
            scores[count + headed * len(rows), width] = mark
    return scores[max(scores)]


def _filled(records: Iterable[tuple[int, Iterable[str]]]) -> Iterator[SheetRow]:
    for number, cells in records:
        cleaned = [unguarded(cell.strip().strip("\u200b\ufeff")) for cell in cells]
        while cleaned and not cleaned[-1]:
            cleaned.pop()
        if cleaned:
            yield SheetRow(number, cleaned)
