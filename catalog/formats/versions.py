"""A record's version: a short code that goes out with it, and says what each field held then.

When the record comes back, in a spreadsheet or as MODS, the code tells what was changed in the file from what was
changed here in the meantime. It is a row of hashes, the first of the record itself and the others of its fields.
"""

from enum import Enum, auto
from hashlib import sha256

from catalog.formats.cells import cell_of
from catalog.models import Record

_LENGTH = 6


class Changed(Enum):
    NOT_THERE = auto()  # the file's text is ours, or the one that went out
    THERE = auto()
    ON_BOTH_SIDES = auto()


def version_of(record: Record) -> str:
    fields = (_hash(record.pk, name, cell_of(name, getattr(record, name))) for name in Record.DESCRIPTIVE)
    return "v" + _identity(record) + "".join(fields)  # the letter keeps a spreadsheet from making it a number


class Version:
    def __init__(self, code: str) -> None:
        digits = code.strip().lower().removeprefix("v")
        self._hashes = [digits[start : start + _LENGTH] for start in range(0, len(digits), _LENGTH)]

    def __bool__(self) -> bool:
        return bool(self._hashes)

    def is_of(self, record: Record) -> bool:
        """Return whether it came from this record, and not from one with the same number in another archive."""
        return self._hashes[:1] == [_identity(record)]

    def compare(self, record: Record, name: str, cell: str) -> Changed:
        """Return where a field has changed, given the file's text for it as `cell_of` would write it."""
        ours = cell_of(name, getattr(record, name))
        if cell == ours or _hash(record.pk, name, cell) in self._hashes:
            return Changed.NOT_THERE
        return Changed.THERE if _hash(record.pk, name, ours) in self._hashes else Changed.ON_BOTH_SIDES


def _identity(record: Record) -> str:
    return _hash(record.pk, "", str(record.site.created_at.timestamp()))


def _hash(pk: int, name: str, text: str) -> str:
    return sha256(f"{pk} {name} {text}".encode(errors="replace")).hexdigest()[:_LENGTH]
