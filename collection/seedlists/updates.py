"""Update mode: what rows change in the sites and producers that are stored. An empty cell changes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from collection.models import Contact, Field, FieldValue, Producer, ProducerType, Seed, Site
from collection.profiles import Profile
from collection.profiles.descriptions import describe
from collection.schema.values import Values
from collection.seedlists.cells import seeds_text, shown, tidy
from collection.seedlists.entries import Entry, place_of
from collection.sites.edits import LABELS, Details, edit
from collection.sites.namesakes import producer_key
from collection.sites.producers import site_ids_of
from collection.sites.seeds import add_seed, date_seed
from collection.timeline import Actor, note
from core.db.id_lists import among
from core.text import folded


class Target(NamedTuple):
    entry: Entry
    producer_id: int
    site_id: int | None
    is_repeat: bool = False  # an earlier row has spoken for the site, so this one adds only seeds and contacts


@dataclass
class Update:
    owner: Site | Producer
    details: Details = field(default_factory=dict)
    values: Values = field(default_factory=dict)
    seeds: list[Seed] = field(default_factory=list)
    contacts: list[Contact] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # each change in words
    labels: list[str] = field(default_factory=list)  # of what is changed, which tell nothing of the stored values

    def tell(self, label: object, old: str, new: str) -> None:
        self.labels.append(str(label))
        self.lines.append(f"{label}: {old} → {new}" if old else f"{label}: {new}")

    @transaction.atomic
    def apply(self, actor: Actor) -> None:
        owner = self.owner
        if self.details or self.values:
            edit(owner, self.details, self.values, actor)
        for seed in self.seeds:
            if seed.pk:
                date_seed(Seed.objects.get(pk=seed.pk), seed.starts_on, seed.ends_on, actor)
            elif isinstance(owner, Site):
                add_seed(owner, seed.url, actor, seed.starts_on, seed.ends_on)
        if self.contacts:
            Contact.objects.bulk_create(self.contacts, ignore_conflicts=True)
            producer = owner.producer if isinstance(owner, Site) else owner
            note(site_ids_of(producer), actor, "contacts", _("Contacts added from a list"))


class Comparer:
    """Compares rows with what is stored. Give it a list's targets in order, a batch at a time."""

    def __init__(self) -> None:
        self._seed_keys: set[str] = set()  # those that the rows so far add
        self._said: dict[tuple[int, object], tuple[str, Entry]] = {}  # of each producer, by the rows so far
        self._contacts: set[tuple[int, str, str]] = set()

    def compare(self, targets: list[Target]) -> Iterator[Update | ValidationError]:
        site_ids = [target.site_id for target in targets if target.site_id]
        producer_ids = [target.producer_id for target in targets]
        sites = {site.pk: site for site in Site.objects.select_related("bucket").filter(pk__in=among(site_ids))}
        producers = {producer.pk: producer for producer in Producer.objects.filter(pk__in=among(producer_ids))}
        types = ProducerType.objects.in_bulk({producer.type_id for producer in producers.values()})
        for producer in producers.values():
            producer.type = types.get(producer.type_id)  # a join would build the type again for each of them
        self._values: dict[tuple[int | None, int | None], dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        rows = FieldValue.objects.filter(Q(site__in=site_ids) | Q(producer__in=producer_ids)).order_by("pk")
        values = rows.values_list("site", "producer", "field", "term__label", "text")
        for of_site, of_producer, own, term, text in values:
            self._values[of_site, of_producer][own].append(term or text)
        contacts = Contact.objects.filter(producer__in=producer_ids).values_list("producer", "kind", "address")
        self._contacts.update((pk, kind, address.lower()) for pk, kind, address in contacts)
        with_seeds = [target.site_id for target in targets if target.entry.proposal.seeds]
        seeds = {(seed.site_id, seed.key): seed for seed in Seed.objects.filter(site__in=with_seeds)}
        for entry, producer_id, site_id, is_repeat in targets:
            producer = producers[producer_id]
            site = sites[site_id] if site_id else None
            update = Update(site or producer)
            try:
                if not is_repeat:
                    self._compare_producer(update, entry, producer)
                if site:
                    site.producer = producer
                    if not is_repeat:
                        self._compare_site(update, entry, site)
                    self._compare_seeds(update, entry, site, seeds)
                self._compare_contacts(update, entry, producer)
                yield update
            except ValidationError as error:
                yield error

    def _compare_producer(self, update: Update, entry: Entry, producer: Producer) -> None:
        proposal = entry.proposal
        stored = self._values[None, producer.pk]
        name = proposal.name if update.owner != producer else ""  # without a site, it was found by its name
        for key, old, new in (("name", tidy(producer.name), name), ("type", producer.type, proposal.producer_type)):
            if new and self._is_first(entry, producer, key, LABELS[key], str(new)) and new != old:
                update.details[key] = new
                update.tell(LABELS[key], str(old or ""), str(new))
        if "type" in update.details:
            update.lines += _changes_in_access(producer, update.details["type"])
        if "type" in update.details and stored:
            update.lines.append(_("The old type's fields are emptied"))
        for own, values in proposal.values.items():
            if own.about == Field.About.PRODUCER and self._is_first(entry, producer, own, own.label, _words(values)):
                self._compare_values(update, own, values, stored[own.pk])

    def _compare_site(self, update: Update, entry: Entry, site: Site) -> None:
        proposal = entry.proposal
        for own, values in proposal.values.items():
            if own.about == Field.About.SITE:
                self._compare_values(update, own, values, self._values[site.pk, None][own.pk])
        given = {key: getattr(proposal, key) or None for key in ("tags", "notes", "bucket", "profile")}
        if entry.shape and site.profile:  # its rules and limits stay
            given["profile"] = replace(site.profile, **entry.shape)
        for key, new in (given | {"high_priority": entry.priority}).items():
            old = getattr(site, key)
            if new is not None and _comparable(new) != _comparable(old):
                update.details[key] = new
                update.tell(LABELS[key], _words(old), _words(new))

    def _compare_seeds(self, update: Update, entry: Entry, site: Site, seeds: dict[tuple[int, str], Seed]) -> None:
        for seed in entry.proposal.seeds:
            known = seeds.get((site.pk, seed.key))
            dates = (seed.starts_on, seed.ends_on)
            if known and any(dates) and dates != (known.starts_on, known.ends_on):
                seed.pk = known.pk
            elif known or seed.key in self._seed_keys:
                continue
            self._seed_keys.add(seed.key)
            update.seeds.append(seed)
            update.tell(_("Seed"), "", seeds_text([seed]))

    def _compare_values(self, update: Update, own: Field, values: list[Any], stored: list[str]) -> None:
        if [str(value) for value in values] != stored and _words(values) != _words(stored):
            update.values[own] = values
            update.tell(own.label, shown(_words(stored)), shown(_words(values)))

    def _compare_contacts(self, update: Update, entry: Entry, producer: Producer) -> None:
        for contact in entry.proposal.contacts:
            key = (producer.pk, contact.kind, contact.address.lower())
            if key not in self._contacts:
                self._contacts.add(key)
                contact.producer = producer
                update.contacts.append(contact)
                update.tell(_("New contact"), "", shown(contact.address))

    def _is_first(self, entry: Entry, producer: Producer, key: object, label: object, text: str) -> bool:
        """Return whether no earlier row has said this of the producer. Raise ValidationError if one said otherwise."""
        earlier, other = self._said.setdefault((producer.pk, key), (text, entry))
        if earlier != text and _plain(earlier, key) != _plain(text, key):
            details = {"row": place_of(other.sheet, other.row), "label": label, "text": shown(earlier)}
            raise ValidationError(_("Row %(row)s has the same producer, but its %(label)s is “%(text)s”.") % details)
        return other is entry


def _changes_in_access(producer: Producer, kind: ProducerType) -> list[str]:
    """Name the sites whose access changes. Until a collection is launched, a producer type's launch decides it."""
    if bool(kind.launched_at) == bool(producer.type and producer.type.launched_at):
        return []
    published = producer.sites.filter(collection__launched_at=None).exclude(published_at=None)
    opened = _("%s becomes public, because the new type is launched")
    message = opened if kind.launched_at else _("%s stops being public")
    return [message % url for url in published.values_list("url", flat=True)]


def _plain(text: str, key: object) -> str:
    return producer_key(text) if key == "name" else folded(text)


def _comparable(value: object) -> object:
    if isinstance(value, list):
        return set(value)
    return value.strip().splitlines() if isinstance(value, str) else value


def _words(value: object) -> str:
    if isinstance(value, Profile):
        return describe(value).removesuffix(".")
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    return "; ".join(sorted(map(str, value))) if isinstance(value, list) else shown(str(value or ""))
