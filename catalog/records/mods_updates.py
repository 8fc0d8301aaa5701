"""Taking back our own MODS: what was changed in the file is changed in the record that it came from."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from lxml import etree

from catalog.formats.cells import cell_of
from catalog.formats.mods import mods_element, mods_of_values, signature
from catalog.formats.mods_reader import (
    LABELS,
    change_date_in,
    claims_in,
    identifier_in,
    source_in,
    values_in,
    version_in,
)
from catalog.formats.versions import Changed, Version
from catalog.formats.xml import Element, local_name, utc
from catalog.models import Record
from catalog.records.description import descriptions_of
from catalog.records.editions import seeds_in
from catalog.records.edits import Edit, cleaned, edit_records, label_of, marks_of
from catalog.records.headings import web_uri
from catalog.records.publication import with_sites
from collection.sites.seed_keys import seed_key
from collection.timeline import Actor, note

# These change as the site is captured and opened, so a difference in them is no edit.
_OURS_TO_SAY = ("recordInfo", "originInfo", "accessCondition", "location")


@dataclass
class Update:
    record: Record
    values: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # on what is left out
    why_waiting: str = ""  # empty if the values are set at once


def originals_of(returned: Mapping[int, Element]) -> dict[int, Record]:
    """Return and lock the records of this archive that any of a batch of elements came from, by the same key."""
    numbers = {key: identifier_in(mods) for key, mods in returned.items()}
    ids = {key: int(number) for key, number in numbers.items() if re.fullmatch("[0-9]{1,18}", number)}
    records = with_sites(Record.objects.select_for_update(of=["self"]).order_by("pk")).in_bulk(list(ids.values()))
    return {key: records[pk] for key, pk in ids.items() if pk in records and _is_of(returned[key], records[pk])}


def update_originals(
    originals: Mapping[int, Record], returned: Mapping[int, Element], actor: Actor, publish: bool
) -> dict[int, Update]:
    """Update each record from the element with its key, in a transaction. Changes to one that is no draft wait."""
    written = {about.record.pk: mods_element(about) for about in descriptions_of(list(set(originals.values())))}
    updates = {key: _update(record, returned[key], written[record.pk]) for key, record in originals.items()}
    values: dict[int, dict[str, Any]] = {}
    for update in (each for each in updates.values() if each.values):
        if update.record.state != Record.State.DRAFT and not publish and not update.why_waiting:
            update.why_waiting = _("The record has been published, so its changes wait until someone accepts them.")
        if update.why_waiting:
            _hold(update, actor)
        else:
            values.setdefault(update.record.pk, {}).update(update.values)
    edit_records(Record.objects.filter(pk__in=values), lambda record: Edit(values[record.pk]), actor)
    return updates


def xml_of_edits(edits: Mapping[str, Any]) -> str:
    """Return the MODS that a waiting import holds beside these edits."""
    return etree.tostring(mods_of_values({name: edit["value"] for name, edit in edits.items()}), encoding="unicode")


def _is_of(mods: Element, record: Record) -> bool:
    """Return whether it came from the record that has its number. Two archives may both be at localhost."""
    if version := Version(version_in(mods)):
        return version.is_of(record)
    return source_in(mods) == settings.APP_URL and seed_key(record.site.url) in seeds_in(mods)


def _hold(update: Update, actor: Actor) -> None:
    """Store only the changes. The rest of the file may quote a page, whose words must go if it is erased."""
    record = update.record
    marks = marks_of(record)
    edits = {name: {"was": marks[name], "value": value} for name, value in update.values.items()}
    if edits not in record.waiting_imports.values_list("edits", flat=True):
        record.waiting_imports.create(xml=xml_of_edits(edits), edits=edits)
        note([record.site_id], actor, "record-imported", _("Changes from our own MODS wait to be accepted"))


def _update(record: Record, theirs: Element, ours: Element) -> Update:
    update = Update(record)
    if record.site.merged_into_id:
        update.remarks.append(_("Its site has been merged into another, so nothing is taken from it."))
        return update
    given = values_in(theirs)
    held = values_in(ours)
    differences = {
        name: given.get(name, [] if name in Record.LISTS else "")
        for name in Record.DESCRIPTIVE
        if given.get(name) != held.get(name)
    }
    if version := Version(version_in(theirs)):
        for name, value in differences.items():
            _take(update, name, value, version.compare(record, name, cell_of(name, value)))
    else:
        _take_by_date(update, differences, change_date_in(theirs))
    if unread := _unread(theirs, ours):
        update.remarks.append(_("Gleanery takes only the editor's fields, so these are left out: %s.") % unread)
    if seed_key(record.site.url) not in seeds_in(theirs):
        update.remarks.append(_("The site's address stays %s. A curator can change it.") % record.site.url)
    faulty = {uri for each in theirs.iter("*") if not web_uri(uri := each.get("valueURI", ""))}
    for uri in sorted(faulty - {each.get("valueURI", "") for each in ours.iter("*")}):
        update.remarks.append(_("“%s” is not a web address.") % uri[:200])
    return update


def _take_by_date(update: Update, differences: dict[str, Any], change_date: str) -> None:
    """Take the main fields of MODS that has no version. The others were once written in ways that read as changes."""
    record = update.record
    revised = _revised_since(record, change_date) if differences.keys() & set(Record.MAIN) else set()
    is_old = change_date != utc(record.updated_at)
    quoting = differences.keys() & set(Record.QUOTING) - set(record.edited)
    if is_old and quoting and record.site.events.filter(kind="erased").exists():
        revised |= quoting  # the file may repeat an erased page
    for name in Record.MAIN:
        if name in differences:
            _take(update, name, differences[name], Changed.ON_BOTH_SIDES if name in revised else Changed.THERE)
    # An automatic field has no history, so the file may only repeat what a closed page or an old pattern said.
    if update.values.keys() - set(record.edited) and is_old:
        update.why_waiting = _("The record has changed since the export, so someone must check what would change.")


def _revised_since(record: Record, change_date: str) -> set[str]:
    """Return the fields that cataloguers have changed after the second that is given, or ever if it is unreadable."""
    revisions = record.revisions.all()
    with suppress(ValueError, OverflowError):
        since = datetime.strptime(change_date, "%Y-%m-%dT%H:%M:%S%z")
        revisions = revisions.filter(at__gte=since + timedelta(seconds=1))
    return {name for changes in revisions.values_list("changes", flat=True) for name in changes}


def _take(update: Update, name: str, value: Any, changed: Changed) -> None:
    if changed == Changed.ON_BOTH_SIDES:
        text = _("The %s field has also been changed here since the export, and stays as it is.")
        update.remarks.append(text % label_of(name))
    elif changed == Changed.THERE:
        try:
            update.values |= cleaned({name: value})
        except ValidationError as error:
            update.remarks += error.messages


def _unread(theirs: Element, ours: Element) -> str:
    """Return the kinds of element that were added or changed, but that no field stands for."""
    claimed = {part for claim in claims_in(theirs) for part in (claim.element, claim.element.getparent())}
    said = [signature(element) for element in ours.iterchildren("*")]
    kinds = [
        element.get("displayLabel") or LABELS.get(local_name(element), local_name(element))
        for element in theirs.iterchildren("*")
        if element not in claimed and local_name(element) not in _OURS_TO_SAY and signature(element) not in said
    ]
    return ", ".join(dict.fromkeys(map(str, kinds)))
