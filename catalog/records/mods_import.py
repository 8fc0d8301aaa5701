"""Making sites and draft records from other archives' MODS."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from lxml import etree

from catalog.formats.mods import signature
from catalog.formats.mods_files import records_in, stored
from catalog.formats.mods_reader import (
    addresses_in,
    identifier_in,
    producer_fields_in,
    producer_type_in,
    source_in,
    values_in,
)
from catalog.formats.xml import Element
from catalog.models import ImportedRecord, Record, WaitingImport
from catalog.records.editions import MAX_SEEDS, apply_edits, earlier_edition, replace_edition, seeds_in
from catalog.records.edits import Edit
from catalog.records.headings import one_line
from catalog.records.mods_updates import originals_of, update_originals
from collection.models import Collection, Nomination, ProducerType, Seed, Site
from collection.nominations.decisions import approve
from collection.nominations.proposals import MAX_NAME, Proposal, store
from collection.schema.values import Schema, Values
from collection.sites.seed_keys import clean_seed
from collection.sites.states import deactivate
from collection.timeline import Actor, note
from core.batches import batches

MAX_RECORD_BYTES = 1_000_000

Batch = list[tuple[int, Element]]  # records, each with its position in the file


class Remark(NamedTuple):
    """What became of one record of a file."""

    file: str
    record: int  # in the file, counted from 1
    title: str
    reason: str
    our_record: int | None = None


@dataclass
class Report:
    records: int = 0
    new: int = 0  # sites
    added: int = 0  # to sites that the collection had
    updated: int = 0
    duplicates: int = 0
    rejected: list[Remark] = field(default_factory=list)
    waiting: list[Remark] = field(default_factory=list)  # for a cataloguer to accept
    remarks: list[Remark] = field(default_factory=list)  # on what else was left out

    @classmethod
    def from_json(cls, kept: dict[str, Any]) -> "Report":
        fields = dict(kept)
        for name in ("rejected", "waiting", "remarks"):
            fields[name] = [Remark(*each) for each in kept[name]]
        return cls(**fields)

    def __str__(self) -> str:
        counts = vars(self) | {"rejected": len(self.rejected)}
        read = ngettext("Read %d record:", "Read %d records:", self.records) % self.records
        rest = _(
            "%(new)d new, %(added)d added to sites that the collection had, %(updated)d updated, "
            "%(duplicates)d already imported, %(rejected)d rejected."
        )
        text = f"{read} {rest % counts}"
        if count := len(self.waiting):
            text += " " + ngettext("%d waits to be accepted.", "%d wait to be accepted.", count) % count
        return text


class _Entry(NamedTuple):
    position: int
    mods: Element
    xml: str
    values: dict[str, Any]
    seeds: dict[str, str]  # by key, the main one first

    @property
    def key(self) -> str:
        return next(iter(self.seeds))


def count_records(name: str, file: IO[bytes]) -> int:
    """Count a file's records, or raise ValidationError. Count all files first, so that a bad one changes nothing."""
    try:
        return sum(1 for _mods in records_in(file))
    except ValidationError as error:
        raise ValidationError(f"{name}: {error.message}") from None
    finally:
        file.seek(0)


class Importer:
    """Reads MODS files into a collection. New sites are inactive, since an old record is no request to capture.

    What is meant for a record that has been published waits for a cataloguer, unless `publish` is given. A record
    that the collection itself exported is no import, but an edit: see catalog.records.mods_updates. One that another
    of this archive's collections exported lists its site here.
    """

    def __init__(
        self, collection: Collection, actor: Actor, kind: ProducerType | None = None, *, publish: bool = False
    ) -> None:
        if collection.closed_at:
            raise ValidationError(_("This collection is closed. Reopen it to import records."))
        self.report = Report()
        self._collection = collection
        self._actor = actor
        self._kind = kind
        self._schema = Schema(collection)
        self._name = ""  # of the file that is being read
        self._publish = publish
        self._seen_sites: set[int] = set()  # the sites that this import has had a record for
        self._keys: dict[tuple[str, str], str] = {}  # the address that it gave for each identifier and title

    def read(self, name: str, file: IO[bytes], progress: Callable[[int], None] = lambda done: None) -> None:
        for batch in self.batches_in(name, file):
            self.take(batch)
            progress(self.report.records)

    def batches_in(self, name: str, file: IO[bytes]) -> Iterator[Batch]:
        self._name = one_line(name)
        return batches(enumerate(records_in(file), 1), 200)

    def take(self, batch: Batch) -> None:
        entries = self._entries(batch)
        with transaction.atomic():
            originals = originals_of({entry.position: entry.mods for entry in entries})
            entries = self._update_our_own(entries, originals)
            known = self._by_identifier(entries)
            new_sites = self._add_sites([entry for entry in entries if entry.position not in known], originals)
            self._describe(entries, known, new_sites)
        self.report.records += len(batch)

    def recall(self, batch: Batch) -> None:
        """Go over a batch that an interrupted run has taken, since later records are judged by earlier ones."""
        reported = len(self.report.rejected)
        self._by_identifier(self._entries(batch))
        del self.report.rejected[reported:]

    def _entries(self, batch: Batch) -> list[_Entry]:
        return [entry for position, mods in batch if (entry := self._entry(position, mods))]

    def _update_our_own(self, entries: list[_Entry], originals: dict[int, Record]) -> list[_Entry]:
        """Deal with the entries that this collection exported, and return the others."""
        own = {key: record for key, record in originals.items() if record.site.collection_id == self._collection.pk}
        updates = update_originals(own, {entry.position: entry.mods for entry in entries}, self._actor, self._publish)
        for entry in entries:
            if update := updates.get(entry.position):
                self._seen_sites.add(update.record.site_id)
                # Not the file's title, which may be that of a page that has been erased since.
                about = partial(Remark, self._name, entry.position, update.record.title, our_record=update.record.pk)
                if update.why_waiting:
                    self.report.waiting.append(about(update.why_waiting))
                elif update.values:
                    self.report.updated += 1
                else:
                    self.report.duplicates += 1
                self.report.remarks += map(about, update.remarks)
        return [entry for entry in entries if entry.position not in updates]

    def _entry(self, position: int, mods: Element) -> _Entry | None:
        xml = etree.tostring(mods, encoding="unicode")
        if len(xml.encode()) > MAX_RECORD_BYTES:
            self._reject(position, {}, _("It is larger than %d MB.") % (MAX_RECORD_BYTES // 10**6))
            return None
        values = values_in(mods)
        addresses = addresses_in(mods)
        seeds = seeds_in(mods)
        if seeds:
            return self._unless_contradicted(_Entry(position, mods, xml, values, seeds))
        advice = _("It gives no address for a site. Add one as location/url, with the label “Active site”.")
        self._reject(position, values, _("“%s” is not a web address.") % addresses[0][:200] if addresses else advice)
        return None

    def _unless_contradicted(self, entry: _Entry) -> _Entry | None:
        identifier, title = identifier_in(entry.mods), entry.values.get("title")
        if not (identifier and title) or self._keys.setdefault((identifier, title), entry.key) == entry.key:
            return entry
        reason = _(
            "An earlier record in this import has the same identifier and title, but another address. "
            "If this one is right, import it alone."
        )
        self._reject(entry.position, entry.values, reason)
        return None

    def _by_identifier(self, entries: list[_Entry]) -> dict[int, int]:
        """Return, by position, the sites of the entries that were imported before under another address."""
        site_of = self._sites_at(entry.key for entry in entries)
        self._seen_sites.update(site_of.values())
        unmatched = [entry for entry in entries if entry.key not in site_of]
        identifiers = {identifier_in(entry.mods) for entry in unmatched} - {""}
        held = defaultdict(list)
        for model in (ImportedRecord, WaitingImport):
            rows = model.objects.filter(record__site__collection=self._collection, identifier__in=identifiers)
            for identifier, site_id, xml in rows.values_list("identifier", "record__site", "xml"):
                held[identifier].append((site_id, xml))
        known = {}
        for entry in unmatched:
            editions = held[identifier_in(entry.mods)]
            # Two records of one import are two sites, whatever their identifiers.
            sites = {
                pk for pk, xml in editions if pk not in self._seen_sites and _are_editions(entry.mods, stored(xml))
            }
            if len(sites) == 1:
                self._seen_sites |= sites
                known[entry.position] = sites.pop()
        return known

    def _sites_at(self, keys: Iterable[str]) -> dict[str, int]:
        seeds = self._collection.seeds.values_list("key", "site")
        return {key: site_id for batch in batches(keys) for key, site_id in seeds.filter(key__in=batch)}

    def _add_sites(self, entries: list[_Entry], originals: dict[int, Record]) -> set[int]:
        reason = _("Described in the imported file %(name)s") % {"name": self._name}
        proposals = [
            Proposal(
                next(iter(entry.seeds.values())),
                entry.values["names"][0]["name"][:MAX_NAME] if "names" in entry.values else "",
                *self._type_and_values(entry.mods),
                reason=reason,
                seeds=[Seed(url=url, key=key) for key, url in entry.seeds.items()],
            )
            for entry in entries
        ]
        if made := set(store(self._collection, proposals, self._actor).values()):
            ours = self._sites_at(entry.key for entry in entries if entry.position in originals)
            nominations = Nomination.objects.filter(site__in=made)
            if ours:
                approve(nominations.filter(site__in=ours.values()), self._actor)
            approve(nominations, self._actor, apart=True)  # each of the others brings a record
            deactivate(Site.objects.filter(pk__in=made), self._actor, _("it came from another archive's record"))
        return made

    def _type_and_values(self, mods: Element) -> tuple[ProducerType | None, Values]:
        """Return a new site's producer type, with those of its fields that this collection has terms for."""
        kind = self._kind
        if not kind and (name := producer_type_in(mods)):
            with suppress(ValidationError):
                kind = self._schema.producer_type(name)
        values: Values = {}
        for label, text in producer_fields_in(mods).items():
            if own := kind and self._schema.field(kind, label):
                with suppress(ValidationError):  # the note stays in the imported record
                    values[own] = self._schema.read(own, text)
        return kind, values

    def _describe(self, entries: list[_Entry], known: dict[int, int], new_sites: set[int]) -> None:
        site_of = self._sites_at(entry.key for entry in entries)
        site_ids = [known.get(entry.position) or site_of[entry.key] for entry in entries]
        self._seen_sites.update(site_ids)
        held = Record.objects.filter(site__in=site_ids).select_for_update()
        records = {record.site_id: record for record in held}
        imports = defaultdict(list)
        for imported in ImportedRecord.objects.filter(record__in=records.values()):
            imports[imported.record_id].append(imported)
        listings = set(Site.objects.filter(pk__in=site_ids, listing_of__isnull=False).values_list("pk", flat=True))
        edits: dict[int, Edit] = {}
        taken = []
        for entry, site_id in zip(entries, site_ids, strict=True):
            record = records.get(site_id)
            if site_id in listings:
                self.report.new += site_id in new_sites
                self.report.duplicates += site_id not in new_sites
                reason = _(
                    "Its site is listed here, but its one record is kept in another collection, and stays as it is."
                )
                self.report.remarks.append(Remark(self._name, entry.position, entry.values.get("title", ""), reason))
            elif not record:
                reason = _("Its site has been nominated here, but not approved. Approve it, and import again.")
                self._reject(entry.position, entry.values, reason)
            elif _is_among(entry, imports[record.pk]):
                self.report.duplicates += 1
                self.report.remarks.append(self._remark(entry, record, _("It was imported before.")))
            elif record.state != Record.State.DRAFT and not self._publish:
                self._hold(entry, record)
            else:
                self._take(entry, record, imports[record.pk], edits, site_id in new_sites)
                new_sites.discard(site_id)
                taken.append((entry, record))
        touched = {record.site_id for _entry, record in taken}
        note(touched, self._actor, "record-imported", _("Record imported from %(name)s") % {"name": self._name})
        apply_edits(edits, self._actor)
        self._name_unused_addresses(taken)

    def _hold(self, entry: _Entry, record: Record) -> None:
        if not _is_among(entry, record.waiting_imports.all()):
            _drop_waiting(entry, record)
            record.waiting_imports.create(identifier=identifier_in(entry.mods), xml=entry.xml)
            text = _("A record from %(name)s waits to be accepted") % {"name": self._name}
            note([record.site_id], self._actor, "record-imported", text)
        reason = _("Our record of this site has been published, so this one waits until a cataloguer accepts it.")
        self.report.waiting.append(self._remark(entry, record, reason))

    def _take(
        self, entry: _Entry, record: Record, earlier: list[ImportedRecord], edits: dict[int, Edit], is_new: bool
    ) -> None:
        """Store the entry, and add what it changes to `edits`. It fills only a draft that nobody has worked on."""
        identifier = identifier_in(entry.mods)
        if not is_new:
            _drop_waiting(entry, record)
        if old := earlier_edition(earlier, identifier):
            edit = replace_edition(record, old, entry.xml, self._actor)
            if record.pk not in edits:
                edits[record.pk] = edit
            elif old.is_adopted:  # the edit that `old` itself brought is not made yet
                edits[record.pk] = Edit(entry.values)
            self.report.updated += 1
            return
        is_blank = record.state == Record.State.DRAFT and not record.set_by_hand and not earlier
        earlier.append(record.imports.create(identifier=identifier, xml=entry.xml, is_adopted=is_blank))
        edits.setdefault(record.pk, Edit(entry.values) if is_blank else Edit())
        self.report.new += is_new
        self.report.added += not is_new

    def _name_unused_addresses(self, taken: list[tuple[_Entry, Record]]) -> None:
        site_of = self._sites_at(key for entry, _record in taken for key in entry.seeds)
        for entry, record in taken:
            unused = [url for key, url in entry.seeds.items() if site_of.get(key) != record.site_id]
            unused += _unread_addresses(entry.mods)
            if unused:
                text = _("It is imported, but these addresses are not the site's seeds: %s. A curator can add them.")
                self.report.remarks.append(self._remark(entry, record, text % ", ".join(unused)))

    def _remark(self, entry: _Entry, record: Record, reason: str) -> Remark:
        return Remark(self._name, entry.position, entry.values.get("title", ""), reason, record.pk)

    def _reject(self, position: int, values: dict[str, Any], reason: str) -> None:
        self.report.rejected.append(Remark(self._name, position, values.get("title", ""), reason))


def _is_among(entry: _Entry, held: Iterable[ImportedRecord | WaitingImport]) -> bool:
    content = _content(entry.mods)
    return any(_content(stored(each.xml)) == content for each in held)


def _content(mods: Element) -> list[object]:
    return [signature(element) for element in mods.iterchildren("*")]


def _drop_waiting(entry: _Entry, record: Record) -> None:
    """Delete the waiting imports that this one repeats or supersedes."""
    identifier = identifier_in(entry.mods)
    for waiting in record.waiting_imports.all():
        if (identifier and waiting.identifier == identifier) or _is_among(entry, [waiting]):
            waiting.delete()


def _are_editions(one: Element, other: Element) -> bool:
    """Return whether two records that have one identifier are one record. Any archive may have a record 1."""
    sources = {source_in(one), source_in(other)}
    if "" not in sources:
        return len(sources) == 1
    return not identifier_in(one).isdecimal() or values_in(one).get("title") == values_in(other).get("title")


def _unread_addresses(mods: Element) -> list[str]:
    """Return the addresses that `seeds_in` passes over."""
    addresses = addresses_in(mods)
    unread = []
    for address in addresses[:MAX_SEEDS]:
        try:
            clean_seed(address)
        except ValidationError:
            unread.append(address[:200])
    return unread + addresses[MAX_SEEDS:]
