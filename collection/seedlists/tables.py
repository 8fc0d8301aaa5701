"""Finding the tables in a sheet: titles above them, their headers, and the column of addresses."""

from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property

from collection.seedlists.cells import looks_like_address, says_nothing, shown
from collection.seedlists.columns import heading_key, is_other_address, is_url_heading, letter_of, part_named
from collection.seedlists.details.dublin_core import is_prefixed
from collection.seedlists.reader import Sheet, SheetRow

_HEADER_WITHIN = 30  # rows from the top
_SAMPLE = 300


@dataclass
class Table:
    sheet: str  # empty where the file has only one
    headings: list[str]  # empty where there is no header
    rows: list[SheetRow] = field(default_factory=list)
    header_row: int = 0
    titles: list[SheetRow] = field(default_factory=list)  # above the header, and not read

    @cached_property
    def labels(self) -> list[str]:
        """Return what a person calls each column: its heading, or else its letter."""
        width = max([len(self.headings), *(len(row.cells) for row in self.rows)])
        header = SheetRow(0, self.headings)
        sheet = f"{self.sheet}: " if self.sheet else ""
        return [shown(header.cell(column)) or sheet + letter_of(column) for column in range(width)]

    def sample(self, column: int) -> list[str]:
        """Return filled cells from all over the column."""
        cells = [row.cells[column] for row in self.rows if column < len(row.cells) and row.cells[column]]
        return cells[:: len(cells) // _SAMPLE + 1]

    @cached_property
    def url_column(self) -> int | None:
        header = SheetRow(0, self.headings)
        ranked = []
        for column in range(len(self.labels)):
            heading = header.cell(column)
            cells = self.sample(column)
            found = sum(map(looks_like_address, cells))
            rank = (part_named(heading) == "url") + is_url_heading(heading)
            filled = sum(bool(row.cell(column)) for row in self.rows) * found // len(cells) if found else 0
            if rank or (found and not is_other_address(heading) and (found * 2 >= len(cells) or not self.headings)):
                ranked.append((bool(found), rank, filled, -column))
        return -max(ranked)[-1] if ranked else None

    @property
    def is_regular(self) -> bool:
        """Return whether it has columns, which prose does not."""
        width = len(self.labels)
        full_rows = sum(len(row.cells) == width for row in self.rows)
        return width > 1 and len(self.rows) > 1 and full_rows * 2 > len(self.rows)

    @property
    def share_of_addresses(self) -> float:
        rows = self.rows[:: len(self.rows) // _SAMPLE + 1]
        if self.url_column is None or not rows:
            return 0
        return sum(looks_like_address(row.cell(self.url_column)) for row in rows) / len(rows)


def tables_in(sheet: Sheet, name: str, fields: Container[str], header_row: int | None = None) -> list[Table]:
    """Return a sheet's tables. `fields` are the keys of the collection's fields. A `header_row` of 0 means none."""
    rows = sheet.rows
    if header_row is None:
        index = _header_by_words(rows, fields)
        index = _header_by_shape(rows) if index is None else index
    else:
        index = next((index for index, row in enumerate(rows) if row.number == header_row), None)
    if index is None:
        return [Table(name, [], _one_to_a_row(rows))]
    header = rows[index]
    table = Table(name, header.cells, header_row=header.number)
    for row in rows[:index]:  # lists that were joined may have a header only halfway down
        (table.rows if header_row is None and _is_data(row, _filled(header)) else table.titles).append(row)
    tables = {_keys(header): table}
    for row in rows[index + 1 :]:
        if _is_another_header(row, tables):
            table = tables.setdefault(_keys(row), Table(name, row.cells, header_row=row.number))
        else:
            table.rows.append(row)
    return list(tables.values())


def _header_by_words(rows: list[SheetRow], fields: Container[str]) -> int | None:
    top = rows[:_HEADER_WITHIN]
    usual = sorted(map(_filled, top))[len(top) // 2]
    first = next((index for index, row in enumerate(top) if _is_data(row, usual)), len(top))
    ranked = []
    for index, row in enumerate(top):
        if _has_address(row) or _filled(row) * 2 < usual:
            continue
        known = {heading_key(cell) for cell in row.cells if part_named(cell) or heading_key(cell) in fields}
        for_urls = any(map(is_url_heading, row.cells))
        named = any(part_named(cell) == "url" for cell in row.cells)
        # A producer with no site may have cells that read like headings, such as Candidate. Its address is empty.
        heads_addresses = index < first and (first == len(top) or _heads_addresses(row, top[first]))
        is_sure = (named and index < first + 3) or (for_urls and len(known) > 1)
        if is_sure or ((for_urls or known) and heads_addresses):
            ranked.append((index < first and len(known) > 1, len(known) + for_urls, _filled(row), -index))
    return -max(ranked)[-1] if ranked else None


def _header_by_shape(rows: list[SheetRow]) -> int | None:
    """Return the index of a header in words that we do not know: a few words just above the first address."""
    first = next((index for index, row in enumerate(rows[:6]) if _has_address(row)), 0)
    return first - 1 if first and _heads_addresses(rows[first - 1], rows[first]) else None


def _heads_addresses(row: SheetRow, below: SheetRow) -> bool:
    above = [row.cell(column) for column, cell in enumerate(below.cells) if looks_like_address(cell)]
    return any(map(is_prefixed, above)) or any(
        not says_nothing(cell) and not {".", "/"} & set(cell) and len(cell.split()) <= 6 for cell in above
    )


def _is_another_header(row: SheetRow, known: Container[tuple[str, ...]]) -> bool:
    if any("://" in cell or cell.startswith("www.") for cell in row.cells):
        return False
    parts = {part_named(cell) for cell in row.cells if len(cell) < 40 and "." not in cell} - {None}
    if not parts:
        return False
    return _keys(row) in known or ("url" in parts and len(parts) > 1 and not _has_address(row))


def _one_to_a_row(rows: list[SheetRow]) -> list[SheetRow]:
    """Split addresses that were pasted on one line into a row each, because they are separate sites."""
    if len(rows) > 1 or not all(looks_like_address(cell) for cell in rows[0].cells):
        return rows
    pieces = [piece for cell in rows[0].cells for piece in cell.split()]
    if all(map(looks_like_address, pieces)) and len(pieces) > 1:
        return [SheetRow(rows[0].number, [piece.rstrip(",;")]) for piece in pieces]
    return rows


def _is_data(row: SheetRow, width: int) -> bool:
    """Return whether it is a row of the table, and not a line above it that gives the address of its source."""
    return _filled(row) * 2 > width and not row.cells[0].endswith(":") and _has_address(row)


def _has_address(row: SheetRow) -> bool:
    return any(looks_like_address(cell) and not is_prefixed(cell) for cell in row.cells)  # dc.date could be a host


def _filled(row: SheetRow) -> int:
    return sum(map(bool, row.cells))


def _keys(row: SheetRow) -> tuple[str, ...]:
    return tuple(map(heading_key, row.cells))
