"""A cataloguer's changes to records, one at a time or in bulk. What they set is never overwritten."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.models import Record, Revision
from catalog.models.records import MAX_ABSTRACT, MAX_ITEMS, MAX_TITLE, MAX_URI, UNMERGED
from catalog.records.derived_fields import Composer, amended, locked, store
from catalog.records.headings import Detail, Name, Subject, one_line, shown, tidy_parts, web_uri, with_uri
from collection.timeline import Actor, note
from core.batches import batches
from core.db.writers import insert
from core.optimistic_locking import ConflictError, Marks, mark
from core.text import printable


@dataclass
class Edit:
    values: Mapping[str, Any] = field(default_factory=dict)  # by descriptive field
    automatic: Iterable[str] = ()  # fields to hand back to the patterns and the page
    prefers_page: bool | None = None
    amendments: Mapping[str, Any] = field(default_factory=dict)  # by list, as `Record.amendments` has them


def label_of(name: str) -> str:
    return str(Record._meta.get_field(name).verbose_name)  # type: ignore[union-attr]


def as_text(name: str, value: Any) -> list[str]:
    """Return a descriptive field's value as text, with a line for each item."""
    if name == "names":
        return [entry["name"] + (f" ({entry['role']})" if entry["role"] else "") + _uri_of(entry) for entry in value]
    if name == "subjects":
        return [shown(subject) + _uri_of(subject) for subject in value]
    if name == "details":
        return [f"{detail['label']}: {detail['text']}" for detail in value]
    if isinstance(value, list):
        return value
    return [value] if value else []


def _uri_of(heading: Name | Subject) -> str:
    return f" <{heading['uri']}>" if "uri" in heading else ""


def marks_of(record: Record) -> Marks:
    return {name: _mark(getattr(record, name)) for name in (*Record.DESCRIPTIVE, "prefers_page")}


@transaction.atomic
def edit_record(record: Record, edit: Edit, actor: Actor, seen: Marks | None = None) -> bool:
    """Apply the edit and return whether anything changed. Raises ValidationError, by field.

    `seen` are the marks of the record as its editor saw it. Only what they changed is then set, and not over a
    colleague's change.
    """
    values = cleaned(edit.values)

    def plan(current: Record) -> Edit:
        marks = marks_of(current)
        was = marks | (seen or {})
        changed = {name: value for name, value in values.items() if _mark(value) not in (was[name], marks[name])}
        touched = [*changed, *edit.automatic]
        if clashes := [name for name in touched if name in current.set_by_hand and was[name] != marks[name]]:
            message = _("Someone else has just changed this to “%s”. Save again to replace it with yours.")
            errors = {name: message % "; ".join(as_text(name, getattr(current, name))) for name in clashes}
            raise ConflictError(errors, {name: marks[name] for name in clashes})
        is_switched = _mark(edit.prefers_page) != was["prefers_page"]
        return Edit(changed, edit.automatic, edit.prefers_page if is_switched else None)

    if record.site.merged_into_id:
        raise ValidationError(_("This site has been merged into another. Edit that site's record instead."))
    is_changed = bool(edit_records(Record.objects.filter(pk=record.pk), plan, actor))
    record.refresh_from_db()
    return is_changed


@transaction.atomic
def edit_in_bulk(records: QuerySet[Record], name: str, how: str, value: Any, actor: Actor) -> int:
    """Change one field of many records, and return how many changed. `how` is set, add, remove or automatic."""
    if how in ("add", "remove") and name not in _ITEMS:
        raise ValidationError(_("Only a list, such as the names, subjects or places, can be added to or removed from."))
    value = None if how == "automatic" else cleaned({name: value})[name]

    def plan(record: Record) -> Edit:
        if how == "automatic":
            return Edit(automatic=[name])
        if how == "set":
            return Edit({name: value})
        held = getattr(record, name)
        change = amendment_of(value, []) if how == "add" else amendment_of([], value)
        wanted = amended(name, held, change)
        if wanted == held:
            return Edit()
        values = cleaned({name: wanted})
        if name in record.edited:
            return Edit(values)
        return Edit(amendments={name: _joined(name, record.amendments.get(name, {}), change)})

    return edit_records(records, plan, actor)


def amendment_of(added: list[Any], removed: list[Any]) -> dict[str, list[Any]]:
    return {"added": added, "removed": removed} if added or removed else {}


def _joined(name: str, first: Mapping[str, list[Any]], then: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
    """Return the amendment that does what these two do in turn."""
    opposite = amendment_of(then["removed"], then["added"])
    return amendment_of(amended(name, first.get("added", []), then), amended(name, first.get("removed", []), opposite))


def inherit_edits(old: Record, kept: Record, actor: Actor) -> None:
    """At a merge, copy `old`'s edits to the fields that nobody has edited in `kept`, but publish no private words."""

    def plan(current: Record) -> Edit:
        values = {name: getattr(old, name) for name in old.edited if name not in current.set_by_hand}
        amendments = {name: each for name, each in old.amendments.items() if name not in current.set_by_hand}
        return Edit(values, amendments=amendments)

    if old.state == Record.State.PUBLISHED or old.state == kept.state == Record.State.DRAFT:
        edit_records(Record.objects.filter(pk=kept.pk), plan, actor)


def edits_left_out(old: Record, kept: Record) -> list[str]:
    """Return in words each edit of a merged record that the kept one has not taken."""
    kept.refresh_from_db()
    left = {name: getattr(old, name) for name in old.edited if getattr(old, name) != getattr(kept, name)}
    left |= {name: each for name, each in old.amendments.items() if kept.amendments.get(name) != each}
    return [f"{name}: {json.dumps(value, ensure_ascii=False, default=str)}" for name, value in left.items()]


@transaction.atomic
def edit_records(records: QuerySet[Record], plan: Callable[[Record], Edit], actor: Actor) -> int:
    """Give each record the edit that `plan` returns for it, whose values must be clean. Return how many changed."""
    composer = Composer()
    now = timezone.now()
    count = 0
    for batch in batches(list(records.filter(UNMERGED).order_by("pk").values_list("pk", flat=True))):
        planned = [(record, _apply(record, plan(record))) for record in locked(Record.objects.filter(pk__in=batch))]
        changed = [(record, changes) for record, changes in planned if changes]
        composer.compose([record for record, _changes in changed])
        store([record for record, _changes in changed], ["edited", "amendments", "prefers_page"])
        sites = defaultdict(list)
        for record, changes in changed:
            for name, change in changes.items():
                change |= {"after": _for_history(record, name), "is_edited": name in record.edited}
                if name in record.amendments:
                    change["amended_after"] = record.amendments[name]
            sites[tuple(changes)].append(record.site_id)
        insert([Revision(record=record, actor=actor, at=now, changes=changes) for record, changes in changed])
        for names, site_ids in sites.items():
            text = _("Record edited: %(fields)s") % {"fields": ", ".join(map(label_of, names))}
            note(site_ids, actor, "record-edited", text)
        count += len(changed)
    return count


def cleaned(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values, checked and tidied. Raises ValidationError, by field."""
    clean, errors = {}, {}
    for name, value in values.items():
        try:
            clean[name] = _clean_list(name, value) if name in _ITEMS else _clean_text(name, value)
        except ValidationError as error:
            errors[name] = error
    if errors:
        raise ValidationError(errors)
    return clean


def _apply(record: Record, edit: Edit) -> dict[str, dict[str, Any]]:
    """Apply the edit without saving, and return the former value of each field that it changes."""
    amendments = {**edit.amendments, **{name: {} for name in edit.automatic}}
    freed = {
        name for name, each in amendments.items() if name in record.edited or each != record.amendments.get(name, {})
    }
    values = {
        name: value
        for name, value in edit.values.items()
        if name not in freed and (name not in record.edited or value != getattr(record, name))
    }
    is_switched = edit.prefers_page not in (None, record.prefers_page)
    touched = {*freed, *values}
    if is_switched:
        touched.add("abstract")
    names = [name for name in Record.DESCRIPTIVE if name in touched]
    changes = {name: {"before": _for_history(record, name), "was_edited": name in record.edited} for name in names}
    if is_switched:
        changes["abstract"]["preferred_page"] = record.prefers_page
        record.prefers_page = not record.prefers_page
    for name in {*freed, *values} & record.amendments.keys():
        changes[name]["amended_before"] = record.amendments.pop(name)
    record.amendments |= {name: amendments[name] for name in freed if amendments[name]}
    for name, value in values.items():
        setattr(record, name, value)
    record.edited = sorted({*record.edited, *values} - freed)
    return changes


def _for_history(record: Record, name: str) -> Any:
    """Return the field's value, or None for a page's own words, which must not outlast an order to erase them."""
    value = getattr(record, name)
    is_quoted = name not in record.edited and value and value in (record.page_title, record.page_description)
    return None if is_quoted else value


def _mark(value: Any) -> str:
    return mark(json.dumps(value, sort_keys=True))  # as text, since the order of a list counts


def _clean_text(name: str, text: str) -> str:
    if name in ("abstract", "rights"):
        return _within(printable(text).replace("\r\n", "\n").strip(), MAX_ABSTRACT)
    if name == "finding_aid":
        return _clean_uri(text)
    text = _line(text)
    if name == "title" and not text:
        raise ValidationError(_("A record needs a title."))
    if name == "language" and not re.fullmatch("([a-z]{3})?", text):
        raise ValidationError(_("A language is a three-letter ISO 639-2 code, such as eng."))
    return text


def _clean_list(name: str, items: list[Any]) -> list[Any]:
    if len(items) > MAX_ITEMS:
        raise ValidationError(_("A record can have at most %d of these.") % MAX_ITEMS)
    return list({json.dumps(item): item for item in map(_ITEMS[name], items) if item}.values())


def _clean_name(entry: Name) -> Name | None:
    name = _line(entry["name"])
    uri = _clean_uri(entry.get("uri", ""))
    if uri and not name:
        raise ValidationError(_("Write the name that %s stands for.") % uri)
    clean = Name(name=name, kind=entry.get("kind", ""), role=_line(entry.get("role", "")))
    return with_uri(clean, uri) if name else None


def _clean_subject(subject: Subject) -> Subject | None:
    parts = tidy_parts([kind, _line(text)] for kind, text in subject["parts"])
    uri = _clean_uri(subject.get("uri", ""))
    if uri and not parts:
        raise ValidationError(_("Write the heading that %s stands for.") % uri)
    return with_uri(Subject(parts=parts, scheme=_line(subject.get("scheme", ""))), uri) if parts else None


def _clean_uri(text: str) -> str:
    uri = web_uri(text)
    if text.strip() and not uri:
        message = _("“%s” is not a web address. Give one that begins with https:// or http://, and has no spaces.")
        raise ValidationError(message % one_line(text)[:200])
    return _within(uri, MAX_URI)


def _clean_note(text: str) -> str:
    return _within(one_line(text), MAX_ABSTRACT)


def _clean_detail(detail: Detail) -> Detail | None:
    text = _clean_note(detail["text"])
    label = _line(detail["label"])
    if text and not label:
        raise ValidationError(_("Give each field a label."))
    return Detail(label=label, text=text) if text else None


def _line(text: str) -> str:
    return _within(one_line(text), MAX_TITLE)


def _within(text: str, limit: int) -> str:
    if len(text) > limit:
        details = {"limit": limit, "length": len(text)}
        raise ValidationError(_("Write at most %(limit)d characters. This has %(length)d.") % details)
    return text


_ITEMS: dict[str, Callable[[Any], Any]] = {"names": _clean_name, "subjects": _clean_subject, "places": _line}
_ITEMS |= {"identifiers": _line, "notes": _clean_note, "details": _clean_detail}
