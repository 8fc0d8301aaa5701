"""Which sheets are read, and what each of their columns holds."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from collection.models import Field, ProducerType
from collection.seedlists import reader
from collection.seedlists.capture_columns import is_seed_type, shape_named
from collection.seedlists.cells import looks_like_address, says_nothing
from collection.seedlists.columns import (
    FIELD,
    IGNORE,
    OWN_FIELD_HEADING,
    OWN_HEADINGS,
    PARTS,
    RECORD_PARTS,
    SYNONYMS,
    heading_key,
    letter_of,
    record_part_named,
)
from collection.seedlists.details.dublin_core import DC, RECORD_FIELD, is_prefixed
from collection.seedlists.details.seed_reports import PRIVACY
from collection.seedlists.entries import PRIORITIES, STATUSES
from collection.seedlists.options import NO_TYPE, Options
from collection.seedlists.reader import Sheet
from collection.seedlists.tables import Table, tables_in
from collection.seedlists.value_mapping import Meanings
from core.text import folded

MAX_COLUMNS = 500
_SINGLE = {"url", "name", "type", "frequency", "scope", "status", "priority"}  # one heading at most is guessed for each
_TITLES = ("title", "sitetitle", "sitename")
_LOOSE_NAMES = (*_TITLES, "agency", "creator")  # the producer's name only for want of a better
_NAMING_ELEMENTS = ("title", "creator")  # where there are addresses these describe a site, and lend it a name
# Bare headings that mean Dublin Core only among others that do: a date may be a nomination's, a title a person's.
_DOUBTFUL = {DC + name for name in ("date", "identifier", "type", "format", "source", "relation", "contributor")}


@dataclass
class Column:
    """All the columns that have one heading, in whichever sheet."""

    label: str
    letter: str
    headed: bool
    sample: list[str] = field(default_factory=list)
    part: str = ""
    chosen: bool = False  # by a person

    @property
    def examples(self) -> list[str]:
        first = list(dict.fromkeys(self.sample))[:3]
        return first if sum(map(len, first)) < 50 else first[:1]


class Mapping:
    """Decides what each column holds. Raises ValidationError for a list past the limits, or for wrong options."""

    def __init__(self, sheets: list[Sheet], meanings: Meanings, options: Options) -> None:
        self._meanings = meanings
        self._is_typed = bool(options.producer_type)
        self._add_fields = options.add_fields
        self.is_metadata_sheet = False
        self._field_names = {
            heading_key(name): part
            for part, fields in meanings.fields.items()
            for own in fields.values()
            for name in (own.key, own.label, f"Field: {own.label}")
        }
        if max(len(row.cells) for sheet in sheets for row in sheet.rows) > MAX_COLUMNS:
            raise _too_many_columns()
        found = {
            sheet.name: tables_in(sheet, sheet.name if len(sheets) > 1 else "", self._field_names, options.header_row)
            for sheet in sheets
        }
        self.sizes = {name: sum(len(table.rows) for table in tables) for name, tables in found.items()}
        self.sheets = _named_sheets(sheets, options.sheets) or self._lists_among(sheets, found)
        self.tables = [table for name in self.sheets for table in found[name]]
        if sum(len(table.rows) for table in self.tables) > reader.MAX_ROWS:
            raise reader.too_many_rows()
        self.columns = _columns_of(self.tables)
        for name, part in options.columns.items():
            column = self._column_named(name)
            column.part = self._part_named(part)
            column.chosen = True
        for table in self.tables:
            self._guess(table)
        self.producer_type = self._default_type(options.producer_type)

    def parts_of(self, table: Table) -> list[str]:
        """Return the part of each column. That of a record's own field is followed by the field's label."""
        columns = [self.columns[_key(label)] for label in table.labels]
        return [
            one.part + one.label.removeprefix(OWN_FIELD_HEADING) if one.part == RECORD_FIELD else one.part
            for one in columns
        ]

    @property
    def parts(self) -> set[str]:
        return {column.part for column in self.columns.values()}

    @property
    def is_list(self) -> bool:
        return bool(self.parts & {"url", "name", "seeds", "other-site"})

    @cached_property
    def names_are_titles(self) -> bool:
        """Return whether the names are those of pages, so that two names for one address are not two producers."""
        if "name" not in self.parts:
            return True
        return any(one.part == "name" and heading_key(one.label) in _TITLES for one in self.columns.values())

    def _lists_among(self, sheets: list[Sheet], found: dict[str, list[Table]]) -> list[str]:
        """Return the names of the sheets that hold lists: not hidden sheets, nor those of notes or look-up values."""
        tests: list[Callable[[Table], object]] = [
            lambda table: table.share_of_addresses >= 0.5 or self._is_headed_list(table),
            lambda table: table.url_column is not None,
            lambda table: "name" in map(self._by_heading, table.headings),
            lambda table: True,
        ]
        shown = [sheet.name for sheet in sheets if not sheet.hidden] or list(found)
        matches = ([name for name in shown if any(map(test, found[name]))] for test in tests)
        return next(filter(None, matches))

    def _is_headed_list(self, table: Table) -> bool:
        parts = {self._by_heading(heading) for heading in table.headings}
        described = "name" in parts and any(part.startswith(FIELD) or part in ("type", "email") for part in parts)
        return "url" in parts or described or bool(table.headings and table.share_of_addresses)

    def _column_named(self, name: str) -> Column:
        by_letter = (column for column in self.columns.values() if column.letter == name.upper())
        if column := self.columns.get(_key(name)) or next(by_letter, None):
            return column
        details = {"name": name, "names": ", ".join(column.label for column in self.columns.values())}
        raise ValidationError(_("The list has no column “%(name)s”. It has: %(names)s.") % details)

    def _part_named(self, name: str) -> str:
        if name in PARTS or name in RECORD_PARTS or name in self._meanings.fields:
            return name
        if name.lower() in ("", IGNORE):
            return IGNORE
        if part := self._by_heading(name) or record_part_named(name):
            return part
        fields = (self._meanings.label_of(part) for part in self._meanings.fields)
        details = {"name": name, "names": ", ".join([*fields, *PARTS, *RECORD_PARTS, IGNORE])}
        raise ValidationError(_("A column cannot be read as “%(name)s”. Choose from: %(names)s.") % details)

    def _by_heading(self, heading: str) -> str:
        key = heading_key(heading)
        return OWN_HEADINGS.get(key) or self._field_names.get(key) or SYNONYMS.get(key, "")

    def _guess(self, table: Table) -> None:
        own = [self.columns[_key(label)] for label in table.labels]

        def offer(column: Column, part: str) -> None:
            taken = (part in _SINGLE or part.startswith(FIELD)) and any(other.part == part for other in own)
            if part and not column.part and not taken:
                column.part = part

        if table.url_column is not None:
            offer(own[table.url_column], "url")
        has_addresses = any(column.part == "url" for column in own)
        is_foreign = has_addresses and self._is_foreign_sheet(own)
        for column in sorted((column for column in own if column.headed), key=_certainty):
            key = heading_key(column.label)
            if key in self._field_names:
                offer(column, "" if is_foreign and record_part_named(column.label) else self._checked(column))
            elif key not in (_NAMING_ELEMENTS if has_addresses else _LOOSE_NAMES):
                offer(column, self._checked(column))
        if has_addresses:
            self._find_elements(own)
        for column in own:
            offer(column, "" if column.part else self._by_content(column, has_addresses))
        for column in own:
            is_kept = self._add_fields and column.headed and has_addresses
            column.part = column.part or (RECORD_FIELD if is_kept else IGNORE)

    def _is_foreign_sheet(self, own: list[Column]) -> bool:
        """Return whether it is another archive's sheet, whose Date is not the field that one of our types calls so."""
        keys = {heading_key(column.label): column.label for column in own}
        parts = {record_part_named(label) for key, label in keys.items() if key not in self._field_names}
        return len(parts - _DOUBTFUL - {None}) > 1 and not self._is_typed and "producertype" not in keys

    def _find_elements(self, own: list[Column]) -> None:
        """Give the columns that have Dublin Core headings, and no other use, to the record."""
        found = [(column, record_part_named(column.label)) for column in own if column.headed and not column.part]
        parts = {part for _column, part in found if part} - {RECORD_FIELD}
        doubtful = _DOUBTFUL | {DC + "title"} if any(column.part == "name" for column in own) else _DOUBTFUL
        is_sheet = len(parts - _DOUBTFUL) > 1 or any(is_prefixed(column.label) for column in own)
        is_bare = all(part for _column, part in found) and {column.part for column in own} <= {"url", ""}
        self.is_metadata_sheet |= bool(parts) and is_sheet
        for column, part in found:
            if part and (is_sheet or is_bare or part not in doubtful):
                column.part = part

    def _checked(self, column: Column) -> str:
        """Return the part that its heading names, unless that is a loose word such as Type and the cells disagree."""
        part = self._by_heading(column.label)
        if part == "url":
            return ""
        if heading_key(column.label) in OWN_HEADINGS:
            return part if part != "type" or self._meanings.schema.types else ""
        if part == "type" and _share(column, self._meanings.type_named) < 0.5:
            part = "scope"
        # To leave out such a column for a few odd cells would widen scopes, or open private seeds.
        is_report = {"seedurl", "frequency", "access"} <= self.columns.keys()
        if part == "scope" and (is_report or _share(column, is_seed_type) > 0.2):
            return part
        if part in PRIVACY:
            return part if _share(column, lambda text: heading_key(text) in PRIVACY[part]) else ""
        tests: dict[str, Callable[[str], object]] = {
            "scope": shape_named,
            "frequency": self._meanings.frequencies.named,
            "status": lambda text: folded(text) in STATUSES,
            "priority": lambda text: folded(text) in PRIORITIES,
            "seeds": looks_like_address,
        }
        return part if part not in tests or _share(column, tests[part]) >= 0.8 else ""

    def _by_content(self, column: Column, has_addresses: bool) -> str:
        distinct = len(set(column.sample))
        if column.headed and distinct < 2:
            return ""
        if not column.headed and _share(column, self._meanings.type_named) >= 0.9:
            return "type"
        fitting = [
            part
            for part, fields in self._meanings.fields.items()
            if any(self._fits(column, own) for own in fields.values() if own.kind == Field.Kind.TERMS)
        ]
        if fitting or column.headed:
            return fitting[0] if len(fitting) == 1 else ""
        if _share(column, lambda text: "@" in text and " " not in text and "/" not in text) >= 0.9:
            return "email"
        is_words = _share(column, lambda text: len(text) < 120 and text[0].isalpha() and not looks_like_address(text))
        return "name" if has_addresses and is_words >= 0.8 and distinct * 2 > len(column.sample) else ""

    def _fits(self, column: Column, own: Field) -> bool:
        return _share(column, lambda text: self._meanings.schema.term(own, text.partition(";")[0])) >= 0.9

    def _default_type(self, name: str) -> ProducerType | None:
        """Return the named type or, if none is named, the only one that has all the list's fields."""
        if name:
            return None if name.lower() == NO_TYPE else self._meanings.schema.producer_type(name)
        wanted = [self._meanings.fields[part] for part in self.parts if part.startswith(FIELD)]
        fitting = [kind for kind in self._meanings.schema.types if all(kind.pk in fields for fields in wanted)]
        return fitting[0] if wanted and len(fitting) == 1 and "type" not in self.parts else None


def _named_sheets(sheets: list[Sheet], names: list[str]) -> list[str]:
    known = {folded(sheet.name): sheet.name for sheet in sheets}
    for name in names:
        if folded(name) not in known:
            details = {"name": name, "names": ", ".join(known.values()) or _("none")}
            raise ValidationError(_("The file has no sheet “%(name)s”. It has: %(names)s.") % details)
    return [name for key, name in known.items() if key in map(folded, names)]


def _columns_of(tables: list[Table]) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for table in tables:
        for index, label in enumerate(table.labels):
            headed = index < len(table.headings) and bool(table.headings[index])
            columns.setdefault(_key(label), Column(label, letter_of(index), headed)).sample += table.sample(index)
        if len(columns) > MAX_COLUMNS:
            raise _too_many_columns()
    return columns


def _key(label: str) -> str:
    return heading_key(label) or label


def _certainty(column: Column) -> tuple[bool, bool, str]:
    """Return a sort key that puts the better of two headings for one part first, whatever the columns' order."""
    key = heading_key(column.label)
    return key not in OWN_HEADINGS, key in _LOOSE_NAMES, key


def _share(column: Column, test: Callable[[str], object]) -> float:
    """Return the share that passes the test, of the cells that say something."""
    counts = Counter(column.sample)
    passed = {text: bool(test(text)) for text in counts}
    said = sum(count for text, count in counts.items() if passed[text] or not says_nothing(text))
    return sum(counts[text] for text in counts if passed[text]) / (said or 1)


def _too_many_columns() -> ValidationError:
    return ValidationError(_("The list has more than %d columns. Delete those that are not needed.") % MAX_COLUMNS)
