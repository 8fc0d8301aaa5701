"""The rows of a sheet of scope rules."""

from collections.abc import Iterator
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.schema.values import name_key
from collection.seedlists.entries import place_of
from collection.seedlists.reader import Sheet, read_sheets

MAX_BYTES = 1024**2  # the preview page carries the file
MAX_ROWS = 10_000
_HEADER_WITHIN = 30
_HEADINGS = {
    "seed": "seed seedurl url site website appliesto",
    "level": "level scope rulelevel",
    "wording": "rule ruletype type kind action effect scoperule match urlmatch matchtype condition if",
    "value": "value rulevalue pattern text expression definition limit amount",
    "host": "host hostname",
    "enabled": "enabled active status",
}
_PARTS = {heading: part for part, headings in _HEADINGS.items() for heading in headings.split()}


class RuleRow(NamedTuple):
    place: str  # its row, and its sheet if there are several
    seed: str = ""
    level: str = ""
    wording: str = ""  # all the cells that say what kind of rule it is
    value: str = ""
    host: str = ""
    enabled: str = ""

    def __str__(self) -> str:
        return " · ".join(filter(None, [self.wording, self.value, self.host]))


class RuleSheet:
    """Reads a file of rules. Raises ValidationError if it is none."""

    def __init__(self, content: bytes, encoding: str = "") -> None:
        if len(content) > MAX_BYTES:
            raise ValidationError(_("The file is larger than 1 MB. Split it, and import each part."))
        self.notes: list[str] = []
        sheets = read_sheets(content, encoding)
        self.rows = [row for sheet in sheets for row in self._rows_of(sheet, sheet.name if sheets[1:] else "")]
        if not self.rows:
            raise ValidationError(_("No rules were found. Give the columns the headings Seed, Rule, Value and Host."))
        if len(self.rows) > MAX_ROWS:
            raise ValidationError(_("The file has more than %s rules. Split it.") % f"{MAX_ROWS:,}")

    def _rows_of(self, sheet: Sheet, name: str) -> Iterator[RuleRow]:
        header = next((row for row in sheet.rows[:_HEADER_WITHIN] if is_header(row.cells)), None)
        if not header or sheet.hidden:
            self.notes.append(_("Sheets left out: %s.") % sheet.name)
            return
        parts = _parts_of(header.cells)
        if unread := [cell for cell, part in zip(header.cells, parts, strict=True) if cell and not part]:
            self.notes.append(_("Columns left out: %s.") % ", ".join(unread))
        if sheet.comments:
            numbers = ", ".join(map(str, sheet.comments))
            self.notes.append(_("Rows that begin with # are comments, and were left out: %s.") % numbers)
        for row in sheet.rows:
            if row.number > header.number and _parts_of(row.cells) != parts:
                cells: dict[str, str] = {}
                for part, text in zip(parts, row.cells, strict=False):
                    if part and text:
                        cells[part] = f"{cells[part]} {text}" if part in cells else text
                yield RuleRow(place_of(name, row.number), **cells)


def _parts_of(cells: list[str]) -> list[str]:
    return [_PARTS.get(name_key(cell), "") for cell in cells]


def is_header(cells: list[str]) -> bool:
    parts = set(_parts_of(cells))
    return "wording" in parts and bool(parts & {"value", "host"})
