"""Finding the rows of records in a spreadsheet that has come back."""

import re
from collections import defaultdict
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from catalog.formats.cells import tidy
from catalog.sheets.columns import FIELDS, FOR_INFORMATION, RECORD, URL, VERSION, unguarded
from collection.seedlists.columns import heading_key
from collection.seedlists.reader import Sheet, SheetRow, read_sheets

_HEADER_WITHIN = 30  # rows from the top
_PARTS = {heading_key(text): text for text in (RECORD, URL, VERSION, *FOR_INFORMATION)}
_PARTS |= {heading_key(text): name for name, heading in FIELDS.items() for text in (name, heading)}
_PARTS |= {"address": URL, "name": "names", "subject": "subjects", "note": "notes", "localidentifier": "identifiers"}
_NUMBER = re.compile(r"(\d{1,3}(?:[\s,.'’]?\d{3}){0,5})(?:[.,]0{1,2})?")  # as a spreadsheet may format it: 1,204.00


class Row(NamedTuple):
    number: int
    record: str
    url: str
    version: str
    cells: dict[str, str]  # by field, for the columns that the sheet has

    @property
    def record_id(self) -> int | None:
        found = _NUMBER.fullmatch(self.record)
        return int(re.sub(r"\D", "", found[1])) if found else None


class Table(NamedTuple):
    rows: list[Row]
    unread: list[str]  # the headings of columns that are none of ours


def read_table(content: bytes, encoding: str = "") -> Table:
    """Return the file's one table of records. Raises ValidationError."""
    headed = [(sheet, _header_of(sheet)) for sheet in read_sheets(content, encoding) if not sheet.hidden]
    found = [(sheet, header) for sheet, header in headed if header]
    if not found:
        raise ValidationError(
            _(
                "The file has no row of headings with “Record” and a field, such as “Title”. "
                "Download the spreadsheet of records, and make your changes in that."
            )
        )
    if found[1:]:
        names = ", ".join(sheet.name for sheet, _header in found)
        raise ValidationError(_("Several sheets hold records: %s. Keep one of them, and try again.") % names)
    sheet, header = found[0]
    columns = _columns_of(header)
    rows = [_row(row, columns) for row in sheet.rows if row.number > header.number and row.cells != header.cells]
    return Table(rows, [tidy(cell) for cell in header.cells if cell and heading_key(cell) not in _PARTS])


def _header_of(sheet: Sheet) -> SheetRow | None:
    for row in sheet.rows[:_HEADER_WITHIN]:
        parts = _columns_of(row).keys()
        if parts & {RECORD, URL} and parts & FIELDS.keys():
            return row
    return None


def _columns_of(header: SheetRow) -> dict[str, list[int]]:
    columns = defaultdict(list)
    for column, cell in enumerate(header.cells):
        if heading_key(cell) in _PARTS:
            columns[_PARTS[heading_key(cell)]].append(column)
    return columns


def _row(row: SheetRow, columns: dict[str, list[int]]) -> Row:
    """Read a row. Columns that have the same heading are as the lines of one cell."""
    texts = {}
    for part, own in columns.items():
        cells = (unguarded(tidy(row.cell(column))) for column in own)
        texts[part] = "\n".join(dict.fromkeys(filter(None, cells)))
    fields = {name: texts[name] for name in FIELDS if name in texts}
    return Row(row.number, texts.get(RECORD, ""), texts.get(URL, ""), texts.get(VERSION, ""), fields)
