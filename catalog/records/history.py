"""A record's history: what people changed in it, and when it was published or withdrawn."""

from datetime import datetime
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from catalog.models import Record, Revision
from catalog.records.edits import as_text, label_of
from catalog.records.languages import name_of

_EVENTS = ("approved", "published", "withdrawn", "record-imported", "merged", "merged-in", "active-site")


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
