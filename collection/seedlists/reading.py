"""A file's rows, as text."""

import csv
import io
from typing import IO, NamedTuple

from charset_normalizer import from_bytes
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.text import printable

MAX_BYTES = 100 * 1024 * 1024
MAX_ROWS = 250_000


class Row(NamedTuple):
    number: int  # as a spreadsheet program shows it
    cells: list[str]


def read_rows(file: IO[bytes]) -> list[Row]:
    """The rows that are not empty. Raises ValidationError for a file that is no list."""
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValidationError(_("The file is larger than 100 MB. Split it, and import each part."))
    match = from_bytes(content).best()
    if match is None:
        raise ValidationError(_("The file is not a list of sites. Save it as CSV, and try again."))
    text = str(match).lstrip("\ufeff")
    separator = max(",;\t", key=text[:65536].count)
    rows = []
    try:
        for number, cells in enumerate(csv.reader(io.StringIO(text, newline=""), delimiter=separator), 1):
            if any(cleaned := [printable(cell).strip() for cell in cells]):
                rows.append(Row(number, cleaned))
            if len(rows) > MAX_ROWS:
                raise ValidationError(_("The list has more than 250,000 rows. Split it, and import each part."))
    except csv.Error as error:
        raise ValidationError(_("The file cannot be read as CSV (%(error)s).") % {"error": error}) from None
    return rows
