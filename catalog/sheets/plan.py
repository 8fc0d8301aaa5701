"""Working out what a spreadsheet changes in the records, and making exactly those changes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from catalog.formats.cells import cell_of, value_of
from catalog.formats.versions import Changed, Version
from catalog.models import Record
from catalog.records.edits import Edit, cleaned, edit_records
from catalog.sheets.columns import AUTOMATIC, FIELDS, TOO_LONG, cell_for
from catalog.sheets.export import own_records
from catalog.sheets.reader import Row, read_table
from collection.models import Collection
from collection.sites.seed_keys import clean_seed, seed_key
from collection.timeline import Actor
from core.batches import batches
from core.optimistic_locking import mark


class Change(NamedTuple):
    row: int
    record: int
    field: str
    was: str  # a mark, and not the text, which may be a page's words that must go when the page is closed
    value: Any  # None makes the field automatic again
    is_clash: bool  # it has been changed here too since the sheet was made, or may have been

    def is_due(self, record: Record) -> bool:
        """Return whether the field is still as it was when this was planned."""
        return _mark_of(record, self.field) == self.was


class Problem(NamedTuple):
    row: int
    column: str  # empty if the whole row is left out
    reason: str

    def __str__(self) -> str:
        return " ".join(filter(None, [_("Row %d:") % self.row, self.column and f"{self.column}:", self.reason]))


@dataclass
class Plan:
    rows: int = 0
    changes: list[Change] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # columns

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        changes = [Change(*each) for each in stored["changes"]]
        return cls(stored["rows"], changes, [Problem(*each) for each in stored["problems"]], stored["unread"])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def clashes(self) -> int:
        return sum(change.is_clash for change in self.changes)

    def chosen(self, replace: bool) -> list[Change]:
        return [change for change in self.changes if replace or not change.is_clash]

    def summary(self, changes: Sequence[Change]) -> str:
        records = len({change.record for change in changes})
        counts = {
            "rows": ngettext("Read %d row.", "Read %d rows.", self.rows) % self.rows,
            "fields": ngettext("%d field", "%d fields", len(changes)) % len(changes),
            "records": ngettext("%d record", "%d records", records) % records,
        }
        return _("%(rows)s To change: %(fields)s in %(records)s.") % counts


class Outcome(NamedTuple):
    changed: int  # fields
    left: int  # since someone changed them after the preview

    def __str__(self) -> str:
        text = ngettext("Changed %d field.", "Changed %d fields.", self.changed) % self.changed
        left = ngettext(
            "%d is left as it was, because it changed after the preview. Upload the sheet again to see it.",
            "%d are left as they were, because they changed after the preview. Upload the sheet again to see them.",
            self.left,
        )
        return f"{text} {left % self.left}" if self.left else text


def plan_sheet(collection: Collection, content: bytes, encoding: str = "") -> Plan:
    """Compare a spreadsheet with the records. Raises ValidationError if it is not one of records."""
    table = read_table(content, encoding)
    plan = Plan(len(table.rows), unread=table.unread)
    by_address = _records_at(collection, (row.url for row in table.rows if not row.record))
    for batch in batches(table.rows, 400):
        ids = [row.record_id if row.record else by_address.get(row.url) for row in batch]
        records = own_records(collection).select_related("site").in_bulk(list(filter(None, ids)))
        for row, pk in zip(batch, ids, strict=True):
            _plan_row(plan, row, records.get(pk or 0))
    _drop_contradictions(plan)
    return plan


def carry_out(collection: Collection, changes: Sequence[Change], actor: Actor) -> Outcome:
    """Make the changes, but none to a field that has changed since it was planned."""
    by_record = defaultdict(list)
    for change in changes:
        by_record[change.record].append(change)
    made: list[Change] = []

    def edit_of(record: Record) -> Edit:
        due = [change for change in by_record[record.pk] if change.is_due(record)]
        made.extend(due)
        values = {change.field: change.value for change in due if change.value is not None}
        return Edit(values, [change.field for change in due if change.value is None])

    for batch in batches(by_record):
        edit_records(own_records(collection).filter(pk__in=batch), edit_of, actor)
    return Outcome(len(made), len(changes) - len(made))


def _records_at(collection: Collection, addresses: Iterable[str]) -> dict[str, int | None]:
    keys = {address: _key_of(address) for address in addresses}
    seeds = collection.seeds.values_list("key", "site__record")
    found = {key: pk for batch in batches(set(keys.values())) for key, pk in seeds.filter(key__in=batch)}
    return {address: found.get(key) for address, key in keys.items()}


def _key_of(address: str) -> str:
    with suppress(ValidationError):
        return seed_key(clean_seed(address))
    return ""


def _plan_row(plan: Plan, row: Row, record: Record | None) -> None:
    if not record:
        reason = _("This collection has no such record. It may have been merged or moved. A sheet adds no sites.")
        plan.problems.append(Problem(row.number, "", reason))
        return
    version = Version(row.version)
    is_elsewhere = row.record and row.url and _key_of(row.url) != seed_key(record.site.url)
    if (version and not version.is_of(record)) or (is_elsewhere and not version):
        reason = _("It is not the row of record %d. Was the sheet made by another archive, or only partly sorted?")
        plan.problems.append(Problem(row.number, "", reason % record.pk))
        return
    if is_elsewhere:
        reason = _("The site's address is %s. A sheet does not change it, but a curator can.")
        plan.problems.append(Problem(row.number, "URL", reason % record.site.url))
    for name in row.cells:
        try:
            plan.changes.extend(_changes_of(row, record, version, name))
        except ValidationError as error:
            plan.problems.append(Problem(row.number, FIELDS[name], " ".join(error.messages)))


def _changes_of(row: Row, record: Record, version: Version, name: str) -> Iterable[Change]:
    """Return the cell's change, if it makes one. Raises ValidationError."""
    cell = row.cells[name]
    if cell == TOO_LONG or version.compare(record, name, cell) == Changed.NOT_THERE:
        return []
    if cell.lower() == AUTOMATIC or (name == "title" and not cell):
        if name not in record.set_by_hand:
            return []
        value = None
    else:
        _check_whole(cell, cell_for(record, name))
        value = cleaned({name: value_of(name, cell, getattr(record, name))})[name]
        cell = cell_of(name, value)
    changed = version.compare(record, name, cell)
    if value is not None and changed == Changed.NOT_THERE:
        return []
    is_clash = changed != Changed.THERE if version else name in record.set_by_hand
    return [Change(row.number, record.pk, name, _mark_of(record, name), value, is_clash)]


def _check_whole(cell: str, ours: str) -> None:
    """Refuse a cell that could not hold all of the field."""
    if ours == TOO_LONG or TOO_LONG in cell:
        raise ValidationError(_("This is too long for a spreadsheet. Change it in the editor."))
    if cell.count("?") > ours.count("?") and any(not letter.isascii() for letter in set(ours) - set(cell)):
        raise ValidationError(
            _("Some letters have become question marks. Download the sheet again, and save it as xlsx or “CSV UTF-8”.")
        )


def _drop_contradictions(plan: Plan) -> None:
    """Where two rows change one field of one record, keep one change if they agree, and none if not."""
    by_field = defaultdict(list)
    for change in plan.changes:
        by_field[change.record, change.field].append(change)
    plan.changes = []
    for first, *others in by_field.values():
        if other := next((each for each in others if each.value != first.value), None):
            reason = _("Row %d is of the same record, and says something else.") % other.row
            plan.problems.append(Problem(first.row, FIELDS[first.field], reason))
        else:
            plan.changes.append(first)
    plan.problems.sort(key=lambda problem: problem.row)


def _mark_of(record: Record, name: str) -> str:
    return mark(cell_of(name, getattr(record, name)))
