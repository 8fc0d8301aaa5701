"""Making sites and draft records from other archives' MODS."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from lxml import etree

from catalog.editing import Edit, edit_records
from catalog.formats.mods_files import records_in, stored
from catalog.formats.mods_reading import addresses_in, identifier_in, values_in
from catalog.formats.xml import Element
from catalog.headings import one_line
from catalog.models import ImportedRecord, Record
from catalog.mods import signature
from collection.batches import batches
from collection.models import Collection, Nomination, ProducerType, Seed, Site
from collection.nominations import approve
from collection.proposals import MAX_NAME, Proposal, store
from collection.seeds import clean_seed, seed_key
from collection.sites import deactivate
from collection.timeline import Actor, note

MAX_RECORD_BYTES = 1_000_000
MAX_UPLOAD_BYTES = 25_000_000
MAX_SEEDS = 20


class Rejection(NamedTuple):
    file: str
    record: int  # its place in the file, from 1
    title: str
    reason: str


@dataclass
class Report:
    records: int = 0
    new: int = 0  # sites
    added: int = 0  # to sites that the collection had
    updated: int = 0
    duplicates: int = 0
    rejected: list[Rejection] = field(default_factory=list)

    def __str__(self) -> str:
        counts = vars(self) | {"rejected": len(self.rejected)}
        read = ngettext("Read %d record:", "Read %d records:", self.records) % self.records
        rest = _(
            "%(new)d new, %(added)d added to sites that the collection had, %(updated)d updated, "
            "%(duplicates)d already imported, %(rejected)d rejected."
        )
        return f"{read} {rest % counts}"


class _Entry(NamedTuple):
    place: int
    mods: Element
    xml: str
    values: dict[str, Any]
    seeds: dict[str, str]  # by key, the main one first


def check_upload(files: Iterable[Any]) -> None:
    if sum(file.size for file in files) > MAX_UPLOAD_BYTES:
        message = _("Upload at most %d MB at a time. For more, an administrator can run “gleanery import_mods”.")
        raise ValidationError(message % (MAX_UPLOAD_BYTES // 10**6))


def count_records(name: str, file: IO[bytes]) -> int:
    """Raises ValidationError, which names the file. Call it for each file first, so that a bad one changes nothing."""
    try:
        return sum(1 for _mods in records_in(file))
    except ValidationError as error:
        raise ValidationError(f"{name}: {error.message}") from None
    finally:
        file.seek(0)


def import_uploads(collection: Collection, files: Sequence[Any], actor: Actor, kind: ProducerType | None) -> Report:
    check_upload(files)
    for file in files:
        count_records(file.name, file)
    importer = Importer(collection, actor, kind)
    for file in files:
        importer.read(file.name, file)
    return importer.report


class Importer:
    """New sites are inactive: a record of a site's past is no request to capture it now."""

    def __init__(self, collection: Collection, actor: Actor, kind: ProducerType | None = None) -> None:
        if collection.closed_at:
            raise ValidationError(_("This collection is closed. Reopen it to import records."))
        self.report = Report()
        self._collection, self._actor, self._kind, self._name = collection, actor, kind, ""

    def read(self, name: str, file: IO[bytes], progress: Callable[[int], None] = lambda done: None) -> None:
        self._name = one_line(name)
        for batch in batches(enumerate(records_in(file), 1), 200):
            entries = [entry for place, mods in batch if (entry := self._entry(place, mods))]
            with transaction.atomic():
                self._describe(entries, self._add_sites(entries))
            self.report.records += len(batch)
            progress(self.report.records)

    def _entry(self, place: int, mods: Element) -> _Entry | None:
        xml = etree.tostring(mods, encoding="unicode")
        if len(xml.encode()) > MAX_RECORD_BYTES:
            self._reject(place, {}, _("It is larger than %d MB.") % (MAX_RECORD_BYTES // 10**6))
            return None
        values, addresses = values_in(mods), addresses_in(mods)[:MAX_SEEDS]
        seeds: dict[str, str] = {}
        for address in addresses:
            with suppress(ValidationError):
                seeds.setdefault(seed_key(url := clean_seed(address)), url)
        if seeds:
            return _Entry(place, mods, xml, values, seeds)
        advice = _("It gives no address for a site. Add one as location/url, with the label “Active site”.")
        self._reject(place, values, _("“%s” is not a web address.") % addresses[0][:200] if addresses else advice)
        return None

    def _add_sites(self, entries: list[_Entry]) -> set[int]:
        reason = _("Described in the imported file %(name)s") % {"name": self._name}
        proposals = [
            Proposal(
                next(iter(entry.seeds.values())),
                entry.values["names"][0]["name"][:MAX_NAME] if "names" in entry.values else "",
                self._kind,
                reason=reason,
                seeds=[Seed(url=url, key=key) for key, url in entry.seeds.items()],
            )
            for entry in entries
        ]
        if made := set(store(self._collection, proposals, self._actor).values()):
            approve(Nomination.objects.filter(site__in=made), self._actor)
            deactivate(Site.objects.filter(pk__in=made), self._actor, _("it came from another archive's record"))
        return made

    def _describe(self, entries: list[_Entry], new_sites: set[int]) -> None:
        keys = [next(iter(entry.seeds)) for entry in entries]
        site_of = dict(self._collection.seeds.filter(key__in=keys).values_list("key", "site"))
        held = Record.objects.filter(site__in=site_of.values()).select_for_update()
        records = {record.site_id: record for record in held}
        imports = defaultdict(list)
        for imported in ImportedRecord.objects.filter(record__in=records.values()):
            imports[imported.record_id].append(imported)
        edits: dict[int, Edit] = {}
        touched = set()
        for entry, key in zip(entries, keys, strict=True):
            if not (record := records.get(site_of[key])):
                reason = _("Its site has been nominated here, but not approved. Approve it, and import again.")
                self._reject(entry.place, entry.values, reason)
            elif self._take(entry, record, imports[record.pk], edits, record.site_id in new_sites):
                touched.add(record.site_id)
                new_sites.discard(record.site_id)
        note(touched, self._actor, "record-imported", _("Record imported from %(name)s") % {"name": self._name})
        edit_records(Record.objects.filter(pk__in=edits), lambda record: edits[record.pk], self._actor)
        Record.objects.filter(site__in=touched).update(updated_at=timezone.now())

    def _take(
        self, entry: _Entry, record: Record, earlier: list[ImportedRecord], edits: dict[int, Edit], is_new: bool
    ) -> bool:
        """False for one that is held already. It fills only a draft that nobody has worked on."""
        identifier, content = identifier_in(entry.mods), _content(entry.mods)
        if any(_content(stored(each.xml)) == content for each in earlier):
            self.report.duplicates += 1
            return False
        if old := next((each for each in earlier if identifier and each.identifier == identifier), None):
            if old.is_adopted:
                edits[record.pk] = Edit(entry.values) if record.pk in edits else _update(record, old, entry.values)
            old.xml = entry.xml
            old.save(update_fields=["xml"])
            self.report.updated += 1
            return True
        is_blank = record.state == Record.State.DRAFT and not record.edited and not earlier
        earlier.append(record.imports.create(identifier=identifier, xml=entry.xml, is_adopted=is_blank))
        if is_blank:
            edits[record.pk] = Edit(entry.values)
        self.report.new += is_new
        self.report.added += not is_new
        return True

    def _reject(self, place: int, values: dict[str, Any], reason: str) -> None:
        self.report.rejected.append(Rejection(self._name, place, values.get("title", ""), reason))


def _content(mods: Element) -> list[object]:
    return [signature(element) for element in mods.iterchildren("*")]


def _update(record: Record, old: ImportedRecord, values: dict[str, Any]) -> Edit:
    """A later edition changes only the fields that no cataloguer has changed since the one before."""
    before = values_in(stored(old.xml))
    free = [
        name
        for name in Record.DESCRIPTIVE
        if (getattr(record, name) == before[name] if name in before else name not in record.edited)
    ]
    return Edit({name: values[name] for name in free if name in values}, [name for name in free if name not in values])
