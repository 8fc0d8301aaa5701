"""A collection's records as a spreadsheet, with a row for each."""

import re
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile

from django.db.models import QuerySet

from catalog.formats.cells import tidy
from catalog.formats.versions import version_of
from catalog.models import Record
from catalog.models.records import UNMERGED
from catalog.records.publication import with_sites
from catalog.sheets.columns import FIELDS, HEADINGS, RECORD, VERSION, cell_for, guarded
from collection.models import Collection
from core.batches import batches
from core.web.spreadsheets import csv_text

_WIDTHS = {RECORD: 9, "State": 11, "Producer type": 16, "Language": 10, "Date": 16, VERSION: 10}
_WIDTH = 40
_BLOCK = 64 * 1024
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


def own_records(collection: Collection) -> QuerySet[Record]:
    """Return the records that the collection's cataloguers can edit."""
    return Record.objects.filter(UNMERGED, site__collection=collection)


def records_csv(collection: Collection) -> Iterator[str]:
    return csv_text(map(guarded, row) for row in _rows(collection))


def records_xlsx(collection: Collection) -> Iterator[bytes]:
    from openpyxl import Workbook  # slow to load
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font, NamedStyle
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    # In a cell that is formatted as text, Excel leaves alone whatever is typed.
    alignment = Alignment(wrap_text=True, vertical="top")
    book.add_named_style(NamedStyle("Field", Font("Calibri", 11), alignment=alignment, number_format="@"))
    book.add_named_style(NamedStyle("Heading", Font("Calibri", 11, bold=True), number_format="@"))
    sheet = book.create_sheet("Records")
    sheet.freeze_panes = "C2"
    for column, heading in enumerate(HEADINGS, 1):
        sheet.column_dimensions[get_column_letter(column)].width = _WIDTHS.get(heading, _WIDTH)
    sheet.column_dimensions[get_column_letter(len(HEADINGS))].hidden = True  # the version
    for row in _rows(collection):
        cells = [WriteOnlyCell(sheet, _for_workbook(text)) for text in row]
        for cell in cells:
            cell.style = "Heading" if row is HEADINGS else "Field"
            cell.data_type = "s"  # never a formula
        sheet.append(cells)
    with TemporaryFile() as file:
        book.save(file)
        file.seek(0)
        yield from iter(partial(file.read, _BLOCK), b"")


def _for_workbook(text: str) -> str | None:
    """Return the text so that it is read back as it is. Only one that looks guarded already needs a guard."""
    return _LIKE_AN_ESCAPE.sub("_x005F_", guarded(text) if text.startswith("'") else text) or None


def _rows(collection: Collection) -> Iterator[list[str]]:
    yield HEADINGS
    for batch in batches(list(own_records(collection).order_by("pk").values_list("pk", flat=True)), 400):
        for record in list(with_sites(Record.objects.filter(pk__in=batch).order_by("pk"))):
            about = [str(record.pk), record.site.url, tidy(str(record.site.producer.type or "")), record.state]
            yield [*about, *(cell_for(record, name) for name in FIELDS), version_of(record)]
