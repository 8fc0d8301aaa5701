"""A record's history: its changes and publications, and undoing one change without touching those made since."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from catalog.models import Record, Revision
from catalog.models.records import MAX_ITEMS
from catalog.records.edits import Edit, amendment_of, as_text, edit_records, label_of
from catalog.records.languages import name_of
from collection.timeline import Actor

_EVENTS = ("approved", "published", "withdrawn", "record-imported", "described", "merged", "merged-in", "active-site")


class Change(NamedTuple):
    label: str
    before: list[str]
    after: list[str]
    is_automatic: bool


class Entry(NamedTuple):
    at: datetime
    actor: User | None
    text: str
    revision: Revision | None = None

    @property
    def changes(self) -> list[Change]:
        changes = self.revision.changes if self.revision else {}
        return [_change(name, changes[name]) for name in Record.DESCRIPTIVE if name in changes]


def history_of(record: Record) -> list[Entry]:
    """Return the record's history, newest first."""
    events = record.site.events.filter(kind__in=_EVENTS).select_related("actor")
    entries = [Entry(each.at, each.actor, _("Drafted") if each.kind == "approved" else each.text) for each in events]
    entries += [Entry(each.at, each.actor, _("Edited"), each) for each in record.revisions.select_related("actor")]
    return sorted(entries, key=lambda entry: entry.at, reverse=True)


def _change(name: str, change: dict[str, Any]) -> Change:
    def lines(value: Any) -> list[str]:
        if value is None:
            return [_("(the page's own words)")]
        return as_text(name, name_of(value) if name == "language" else value)

    is_automatic = not change["is_edited"] and "amended_after" not in change
    return Change(label_of(name), lines(change["before"]), lines(change["after"]), is_automatic)


@dataclass
class Undoing:
    is_changed: bool = False
    kept: list[str] = field(default_factory=list)  # fields that stay as a later change left them


class _Setting(NamedTuple):
    """What cataloguers have made of one field."""

    is_edited: bool
    value: Any  # if it is edited
    amendment: dict[str, list[Any]]  # if not

    @classmethod
    def of(cls, is_edited: bool, value: Any, amendment: dict[str, list[Any]] | None) -> "_Setting":
        return cls(is_edited, value if is_edited else None, amendment or {})


def undo(revision: Revision, actor: Actor) -> Undoing:
    """Put its fields back as they were. In a list that has changed since, only its own items are put back."""
    result = Undoing()

    def plan(record: Record) -> Edit:
        values, amendments = {}, {}
        for name, change in revision.changes.items():
            wanted = _undone(record, name, change)
            if wanted is None:
                result.kept.append(name)
            elif wanted.is_edited:
                values[name] = wanted.value
            else:
                amendments[name] = wanted.amendment
        prefers_page = revision.changes.get("abstract", {}).get("preferred_page")
        return Edit(values, prefers_page=prefers_page, amendments=amendments)

    result.is_changed = bool(edit_records(Record.objects.filter(pk=revision.record_id), plan, actor))
    return result


def _undone(record: Record, name: str, change: dict[str, Any]) -> _Setting | None:
    """Return what the field is to become, or None if a later change stands in the way."""
    before = _Setting.of(change["was_edited"], change["before"], change.get("amended_before"))
    after = _Setting.of(change["is_edited"], change["after"], change.get("amended_after"))
    now = _Setting.of(name in record.edited, getattr(record, name), record.amendments.get(name))
    if now == after:
        return before
    if before in (now, after):
        return now
    if now.is_edited and isinstance(now.value, list):
        return now._replace(value=_reverted(change["before"], change["after"], now.value))
    if not (before.is_edited or after.is_edited or now.is_edited):
        added, removed = (
            _reverted(*(each.amendment.get(part, []) for each in (before, after, now))) for part in ("added", "removed")
        )
        return now._replace(amendment=amendment_of(added, removed))
    return None


def _reverted(before: list[Any], after: list[Any], now: list[Any]) -> list[Any]:
    """Return `now` without the items that a change brought in, and with those that it took out."""
    items = [item for item in now if item in before or item not in after]
    for index, item in enumerate(before):
        if item not in after and item not in items and len(items) < MAX_ITEMS:
            items.insert(index, item)
    return items
