"""A report as an xlsx file."""

import io
from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.utils.translation import gettext as _

from core.text import printable
from dashboard.reports.figures import Report
from dashboard.reports.layout import BYTES, CHANGE, NUMBER, PERCENT, TEXT, Section, Table
from dashboard.reports.periods import day_of
from dashboard.reports.sections import sections_of

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

XLSX = ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")
MAX_WIDTH = 70  # characters, beyond which a column wraps

_DATE = "date"
_FORMATS = {NUMBER: "#,##0", BYTES: "#,##0", PERCENT: "0.0%", CHANGE: "+#,##0;-#,##0;0", _DATE: "d mmm yyyy"}


def workbook_of(report: Report) -> bytes:
    from openpyxl import Workbook  # slow to load

    book, sections = Workbook(), sections_of(report)
    book.remove(book.worksheets[0])
    book.properties.creator = printable(settings.INSTITUTION)
    book.properties.title = printable(f"{_('Progress report')}: {report.subject}, {report.period}")
    _summary(_Sheet(book.create_sheet(_("Summary"))), report, sections)
    for table in (*(table for section in sections for table in section.tables), _over_time(report)):
        sheet = _Sheet(book.create_sheet(table.sheet))
        sheet.sentence(table.caption, is_title=True)
        sheet.sentence(f"{report.subject}, {report.period}")
        sheet.headings(table.columns)
        units = [unit for _heading, unit in table.columns]
        for row in table.rows:
            sheet.row(row, units)
        sheet.row(table.total, units, is_bold=True)
        sheet.sentence(table.note)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _summary(sheet: "_Sheet", report: Report, sections: list[Section]) -> None:
    sheet.sentence(f"{_('Progress report')}: {report.subject}", is_title=True)
    days = {
        _("First day"): report.period.since,
        _("Last day"): report.period.until,
        _("Made on"): day_of(report.made_at),
    }
    for label, day in days.items():
        sheet.row([label, day], [TEXT, _DATE])
    sheet.row([_("Time zone"), report.time_zone], [TEXT, TEXT])
    columns = [(_("Section"), TEXT), (_("Figure"), TEXT), (_("Value"), NUMBER), (_("At the start"), NUMBER)]
    sheet.headings([*columns, (_("Change"), CHANGE), (_("What it counts"), TEXT)])
    for section in sections:
        for each in section.figures:
            label = _named(each.label, each.unit)
            values = [section.title, label, each.value, each.at_start, each.change, each.meaning]
            sheet.row(values, [TEXT, TEXT, each.unit, each.unit, CHANGE, TEXT])
    sheet.sentence("")
    for text in (*report.remarks, *(f"{section.title}: {section.note}" for section in sections if section.note)):
        sheet.sentence(text)


def _over_time(report: Report) -> Table:
    columns = [(_("First day"), _DATE), (_("Last day"), _DATE), (_("Captures finished"), NUMBER)]
    columns += [(_("Captures failed"), NUMBER), (_("Stored at its end"), BYTES)]
    columns += [(name, NUMBER) for name in (_("Record views"), _("Searches"), _("Pages replayed"), _("Downloads"))]
    rows = [[period.since, period.until, *counts] for period, *counts in report.over_time]
    return Table(_("Over time"), _("Over time"), columns, rows)


def _named(label: str, unit: str) -> str:
    return _("%s (bytes)") % label if unit == BYTES else label


class _Sheet:
    """Writes row after row, and widens the columns to fit."""

    def __init__(self, sheet: "Worksheet") -> None:
        self._sheet, self._line = sheet, 0
        sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
        sheet.sheet_properties.pageSetUpPr.fitToPage = True  # type: ignore[union-attr]

    def sentence(self, text: str, *, is_title: bool = False) -> None:
        """Write text that runs on over the empty cells beside it."""
        from openpyxl.styles import Font

        self._line += 1
        if text:
            self._cell(1, text).font = Font(name="Calibri", bold=is_title, size=14 if is_title else 11)

    def headings(self, columns: Sequence[tuple[str, str]]) -> None:
        from openpyxl.styles import PatternFill

        self._line += 1
        self.row([_named(*column) for column in columns], [unit for _heading, unit in columns], is_bold=True)
        for cell in self._sheet[self._line]:
            cell.fill = PatternFill("solid", fgColor="F1EDE3")
        self._sheet.freeze_panes = f"A{self._line + 1}"

    def row(self, values: Iterable[Any], units: Sequence[str], *, is_bold: bool = False) -> None:
        from openpyxl.styles import Alignment, Font

        self._line += 1
        for column, (value, unit) in enumerate(zip(values, units, strict=False), 1):
            if value is None:
                continue
            cell = self._cell(column, value / 100 if unit == PERCENT else value)
            cell.number_format, cell.font = _FORMATS.get(unit, "General"), Font(name="Calibri", size=11, bold=is_bold)
            cell.alignment = Alignment("left" if unit in (TEXT, _DATE) else "right", "top", wrap_text=unit == TEXT)
            length = len(f"{value:,.0f}" if isinstance(value, int | float) else str(value))
            dimensions = self._sheet.column_dimensions[cell.column_letter]
            dimensions.width = max(dimensions.width, min(length + 3, MAX_WIDTH))

    def _cell(self, column: int, value: Any) -> Any:
        cell: Any = self._sheet.cell(self._line, column)
        if isinstance(value, int | float | date):
            cell.value = value
        else:  # openpyxl takes text that begins with = for a formula, and Excel would too once it is edited
            cell.value = printable(str(value))
            cell.data_type, cell.quotePrefix = "s", True
        return cell
