"""The spreadsheet's columns, and how their cells are kept from being changed by the program that opens it."""

import re

from catalog.formats.cells import cell_of
from catalog.models import Record
from collection.seedlists import cells

RECORD = "Record"
URL = "URL"
VERSION = "Version"
FOR_INFORMATION = ("Producer type", "State")
# In English for everyone, so that a colleague can bring the sheet back.
FIELDS = {name: name.replace("_", " ").capitalize() for name in Record.DESCRIPTIVE}
FIELDS |= {"places": "Geographic coverage", "identifiers": "Local identifiers", "details": "Other fields"}
HEADINGS = [RECORD, URL, *FOR_INFORMATION, *FIELDS.values(), VERSION]

AUTOMATIC = "(automatic)"
TOO_LONG = "(Too long for a spreadsheet. Change it in the editor.)"
MAX_CELL = 32_000  # Excel holds 32,767 characters, and counts an emoji as two

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# What Excel would make a date, a sum of money or a truth value, besides what it does to a seed list.
_FRAGILE = re.compile(rf"(true|false|(?=.*\d)(?=.*\D)[\d\s.,:/%$€£()-]*({_MONTH}|[ap]m)?[\d\s.,/-]{{0,20}})", re.I)
_MAX_FRAGILE = 40  # characters


def cell_for(record: Record, name: str) -> str:
    cell = cell_of(name, getattr(record, name))
    return TOO_LONG if len(cell.encode("utf-16-le")) > 2 * MAX_CELL else cell


def guarded(text: str) -> str:
    return f"'{text}" if _is_fragile(text) else cells.guarded(text)


def unguarded(text: str) -> str:
    """Take off an apostrophe that the reader of tables has left."""
    return text[1:] if text.startswith("'") and _is_fragile(text[1:]) else text


def _is_fragile(text: str) -> bool:
    bare = text.lstrip("'")
    return len(bare) <= _MAX_FRAGILE and cells.guarded(text) == text and bool(_FRAGILE.fullmatch(bare))
