"""Taking back our own MODS: what was changed in the file is changed in the record that it came from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from catalog.formats.cells import cell_of
from catalog.formats.mods import mods_element, signature
from catalog.formats.mods_reader import LABELS, claims_in, identifier_in, source_in, values_in, version_in
from catalog.formats.versions import Changed, Version
from catalog.formats.xml import Element, local_name
from catalog.models import Record
from catalog.records.description import descriptions_of
from catalog.records.editions import seeds_in
from catalog.records.edits import Edit, cleaned, edit_records, label_of
from catalog.records.headings import web_uri
from catalog.records.publication import with_sites
from collection.models import Collection
from collection.sites.seed_keys import seed_key
from collection.timeline import Actor

# These change as the site is captured and opened, so a difference in them is no edit.
_OURS_TO_SAY = ("recordInfo", "originInfo", "accessCondition", "location")


@dataclass
class Update:
    record: Record
    values: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # on what is left out


def update_originals(collection: Collection, returned: Mapping[int, Element], actor: Actor) -> dict[int, Update]:
    """Update the records that any of a batch of elements came from, in a transaction. Return those, by the same key."""
    originals = _originals(collection, returned)
    written = {about.record.pk: mods_element(about) for about in descriptions_of(list(set(originals.values())))}
    updates = {key: _update(record, returned[key], written[record.pk]) for key, record in originals.items()}
    values = {update.record.pk: update.values for update in updates.values() if update.values}
    edit_records(Record.objects.filter(pk__in=values), lambda record: Edit(values[record.pk]), actor)
    return updates


def _originals(collection: Collection, returned: Mapping[int, Element]) -> dict[int, Record]:
    numbers = {key: identifier_in(mods) for key, mods in returned.items()}
    ids = {key: int(number) for key, number in numbers.items() if re.fullmatch("[0-9]{1,18}", number)}
    own = Record.objects.filter(site__collection=collection).select_for_update(of=["self"])
    records = with_sites(own).in_bulk(list(ids.values()))
    return {key: records[pk] for key, pk in ids.items() if pk in records and _is_of(returned[key], records[pk])}


def _is_of(mods: Element, record: Record) -> bool:
    """Return whether it came from the record that has its number. Two archives may both be at localhost."""
    if version := Version(version_in(mods)):
        return version.is_of(record)
    return source_in(mods) == settings.APP_URL and seed_key(record.site.url) in seeds_in(mods)


def _update(record: Record, theirs: Element, ours: Element) -> Update:
    update = Update(record)
    if record.site.merged_into_id:
        update.remarks.append(_("Its site has been merged into another, so nothing is taken from it."))
        return update
    version = Version(version_in(theirs))
    if not version:
        update.remarks.append(_("It does not say which version of our record it is. Export it again, and edit that."))
        return update
    given = values_in(theirs)
    held = values_in(ours)
    for name in Record.DESCRIPTIVE:
        if given.get(name) != held.get(name):
            _take(update, version, name, given.get(name, [] if name in Record.LISTS else ""))
    if unread := _unread(theirs, ours):
        update.remarks.append(_("Gleanery takes only the editor's fields, so these are left out: %s.") % unread)
    if seed_key(record.site.url) not in seeds_in(theirs):
        update.remarks.append(_("The site's address stays %s. A curator can change it.") % record.site.url)
    faulty = {uri for each in theirs.iter("*") if not web_uri(uri := each.get("valueURI", ""))}
    for uri in sorted(faulty - {each.get("valueURI", "") for each in ours.iter("*")}):
        update.remarks.append(_("“%s” is not a web address.") % uri[:200])
    return update


def _take(update: Update, version: Version, name: str, value: Any) -> None:
    changed = version.compare(update.record, name, cell_of(name, value))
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
