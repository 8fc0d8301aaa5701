"""Seed lists in each format, and short ways to import one and to see what it did."""

import csv
import io
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import xlwt

from collection.seedlists.export import seeds_csv
from collection.seedlists.importer import import_seeds
from collection.seedlists.options import Options


def imported(collection, content, dry_run=False, by=None, **options):
    content = content.encode("utf-8-sig") if isinstance(content, str) else content
    return import_seeds(collection, content, "list.csv", by, Options(**options), dry_run=dry_run)


def verdicts(report):
    return [outcome.verdict for outcome in report.outcomes]


def reasons(report):
    return {outcome.row: outcome.detail for outcome in report.having("rejected")}


def exported(collection):
    return "".join(seeds_csv(collection)).encode()


def listed(collection, *columns):
    """These columns of each row of the collection's export."""
    rows = csv.DictReader(io.StringIO(exported(collection).decode("utf-8-sig"), newline=""))
    return [tuple(row[column] for column in columns) for row in rows]


def text(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


def xlsx(sheets, hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls(sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                sheet.write(down, across, cell)
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods(sheets):
    def cells(row):
        start = '<table:table-cell office:value-type="string">'
        return "".join(f"{start}<text:p>{escape(str(cell))}</text:p></table:table-cell>" for cell in row or [""])

    tables = "".join(
        f'<table:table table:name="{name}">'
        + "".join(f"<table:table-row>{cells(row)}</table:table-row>" for row in rows)
        + "</table:table>"
        for name, rows in sheets.items()
    )
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body>"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
    return file.getvalue()
