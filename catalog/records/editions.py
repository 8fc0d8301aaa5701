"""Other archives' records of one of our sites: accepting one, replacing it with a later edition, and undoing that."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from catalog.formats.mods_files import stored
from catalog.formats.mods_reader import addresses_in, values_in
from catalog.formats.xml import Element
from catalog.models import ImportedRecord, Record, WaitingImport
from catalog.records.derived_fields import Composer, locked
from catalog.records.edits import Edit, edit_records, marks_of
from catalog.records.refresh import recompose
from collection.models import Seed, Site
from collection.sites.seed_keys import clean_seed, seed_key
from collection.sites.seeds import add_seed, make_main, remove_seed
from collection.timeline import Actor, note

MAX_SEEDS = 20


def seeds_in(mods: Element) -> dict[str, str]:
    """Return the usable addresses of the site that it describes, by key, the main one first."""
    seeds: dict[str, str] = {}
    for address in addresses_in(mods)[:MAX_SEEDS]:
        with suppress(ValidationError):
            url = clean_seed(address)
            seeds.setdefault(seed_key(url), url)
    return seeds


def earlier_edition(imports: Iterable[ImportedRecord], identifier: str) -> ImportedRecord | None:
    return next((each for each in imports if identifier and each.identifier == identifier), None)


def edit_for(record: Record, old: ImportedRecord, values: dict[str, Any]) -> Edit:
    """Return what another edition changes: the fields that no cataloguer has changed since `old` filled them."""
    if not old.is_adopted:
        return Edit()
    before = values_in(stored(old.xml))
    free = [
        name
        for name in Record.DESCRIPTIVE
        if (getattr(record, name) == before[name] if name in before else name not in record.set_by_hand)
    ]
    return Edit({name: values[name] for name in free if name in values}, [name for name in free if name not in values])


def corrected_address(site: Site, old: ImportedRecord, mods: Element) -> str:
    """Return the address that another edition gives the site, if any. One that staff or captures rely on stays."""
    seeds = seeds_in(mods)
    old_key = next(iter(seeds_in(stored(old.xml))), "")
    key = next(iter(seeds), old_key)
    if key == old_key or old_key != seed_key(site.url):
        return ""
    if not old.is_adopted or site.state != Site.State.INACTIVE or site.captures.exists():
        return ""
    is_taken = Seed.objects.filter(collection=site.collection_id, key=key).exclude(site=site).exists()
    return "" if is_taken else seeds[key]


def replace_edition(record: Record, old: ImportedRecord, xml: str, actor: Actor) -> Edit:
    """Store another edition in place of `old`, and return the edit that `apply_edits` must then make."""
    mods = stored(xml)
    edit = edit_for(record, old, values_in(mods))
    if url := corrected_address(record.site, old, mods):
        _readdress(record.site, url, seeds_in(mods), actor)
    old.earlier_xml = old.xml
    old.xml = xml
    old.save(update_fields=["xml", "earlier_xml"])
    return edit


def apply_edits(edits: Mapping[int, Edit], actor: Actor) -> None:
    """Edit at most a batch of records whose imports have changed, and work out afresh what they take from those."""
    chosen = Record.objects.filter(pk__in=edits)
    edit_records(chosen, lambda record: edits[record.pk], actor)
    recompose(chosen, Composer())


def still_due(record: Record, waiting: WaitingImport) -> dict[str, Any]:
    """Return the waiting values for those fields that have not changed since the import."""
    marks = marks_of(record)
    return {name: edit["value"] for name, edit in waiting.edits.items() if edit["was"] == marks[name]}


@transaction.atomic
def accept(record: Record, waiting_id: int, actor: Actor) -> None:
    """Make a waiting import part of the record, and so as public as the record is."""
    (record,) = locked(Record.objects.filter(pk=record.pk))
    waiting = _take_waiting(record, waiting_id)
    edit = Edit()
    if waiting.edits:
        edit = Edit(still_due(record, waiting))
    elif old := earlier_edition(record.imports.all(), waiting.identifier):
        edit = replace_edition(record, old, waiting.xml, actor)
    else:
        record.imports.create(identifier=waiting.identifier, xml=waiting.xml)
    apply_edits({record.pk: edit}, actor)
    note([record.site_id], actor, "record-imported", _("Imported record accepted"))


@transaction.atomic
def discard(record: Record, waiting_id: int, actor: Actor) -> None:
    _take_waiting(record, waiting_id)
    note([record.site_id], actor, "record-imported", _("Imported record discarded"))


@transaction.atomic
def undo_import(record: Record, imported_id: int, actor: Actor) -> None:
    """Go back to the edition before or, with none, remove the imported record. Cataloguers' own changes stay."""
    (record,) = locked(Record.objects.filter(pk=record.pk))
    imported = record.imports.filter(pk=imported_id).first()
    if not imported:
        raise ValidationError(_("This record has no such import. It may have been undone already."))
    if imported.earlier_xml:
        edit = replace_edition(record, imported, imported.earlier_xml, actor)
        record.imports.filter(pk=imported_id).update(earlier_xml="")
    else:
        edit = edit_for(record, imported, {})
        imported.delete()
    apply_edits({record.pk: edit}, actor)
    note([record.site_id], actor, "record-imported", _("Import undone"))


def inherit_imports(old: Record, kept: Record) -> None:
    """Move a merged record's imports to the kept one. Those that were not public wait there, unless it is a draft."""
    if old.state != Record.State.PUBLISHED and kept.state != Record.State.DRAFT:
        for each in old.imports.all():
            kept.waiting_imports.create(identifier=each.identifier, xml=each.xml)
        old.imports.all().delete()
    old.imports.update(record=kept, is_adopted=False)
    old.waiting_imports.update(record=kept)


ACTIONS = {"accept": accept, "discard": discard, "undo": undo_import}


def _take_waiting(record: Record, waiting_id: int) -> WaitingImport:
    waiting = record.waiting_imports.select_for_update().filter(pk=waiting_id).first()
    if not waiting:
        raise ValidationError(_("That imported record is no longer waiting. It was dealt with or replaced."))
    waiting.delete()
    return waiting


def _readdress(site: Site, url: str, listed: Mapping[str, str], actor: Actor) -> None:
    wrong = site.seeds.get(key=seed_key(site.url))
    right = site.seeds.current().filter(key=seed_key(url)).first() or add_seed(site, url, actor)
    make_main(right, actor)
    if wrong.key not in listed:
        remove_seed(wrong, actor)
    site.refresh_from_db()
