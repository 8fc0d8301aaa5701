"""The shapes in which the page, the workbook and the mail all take a report."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.contrib.humanize.templatetags.humanize import intcomma
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

TEXT, NUMBER, BYTES, PERCENT, CHANGE = "text", "number", "bytes", "percent", "change"


def written(value: Any, unit: str) -> str:
    if value is None:
        return "–"
    if unit == PERCENT:
        return f"{value:.1f}%"
    if unit == CHANGE:
        return _sign(value) + intcomma(abs(value))
    if unit == BYTES:
        return filesizeformat(value)
    return intcomma(value) if unit == NUMBER else str(value)


def _sign(number: float) -> str:
    return "+" if number > 0 else "−" if number else ""


class Figure(NamedTuple):
    label: str
    value: float | None
    meaning: str
    unit: str = NUMBER
    at_start: int | None = None  # of what is held, as against what was done

    @property
    def text(self) -> str:
        return written(self.value, self.unit)

    @property
    def change(self) -> float | None:
        return None if self.at_start is None or self.value is None else self.value - self.at_start

    @property
    def change_text(self) -> str:
        if not self.change:
            return "" if self.change is None else _("no change")
        return _("%s in the period") % (_sign(self.change) + written(abs(self.change), self.unit))


class Table(NamedTuple):
    sheet: str  # its name in the workbook
    caption: str
    columns: Sequence[tuple[str, str]]  # headings and units
    rows: Sequence[Sequence[Any]]
    total: Sequence[Any] = ()
    note: str = ""

    def cells(self) -> Iterator[list[tuple[str, str, str]]]:
        """Yield each row as its cells' text, class and link."""
        return map(self._cells, self.rows)

    def total_cells(self) -> list[tuple[str, str, str]]:
        return self._cells(self.total) if self.total else []

    def _cells(self, row: Sequence[Any]) -> list[tuple[str, str, str]]:
        return [
            (written(value, unit), "wraps" if unit == TEXT else "number", getattr(value, "get_absolute_url", str)())
            for value, (_heading, unit) in zip(row, self.columns, strict=True)
        ]


class Chart(NamedTuple):
    caption: str
    bars: list[tuple[str, int]]
    unit: str = ""


class Section(NamedTuple):
    title: str
    figures: Sequence[Figure]
    charts: Sequence[Chart] = ()
    tables: Sequence[Table] = ()
    note: str = ""

    @property
    def drawn(self) -> list[Chart]:
        return [chart for chart in self.charts if any(number for _label, number in chart.bars)]
