"""Storing proposed sites, with their producers, values, contacts and nominations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import (
    Bucket,
    Collection,
    Contact,
    Field,
    FieldValue,
    Nomination,
    Producer,
    ProducerType,
    Seed,
    Site,
    Term,
)
from collection.models.producers import MAX_NAME as MAX_NAME
from collection.nominations.held_contacts import Held, as_held
from collection.profiles import Profile
from collection.profiles.defaults import announce_setup_change
from collection.schema.values import Values
from collection.sites.namesakes import Namesakes
from collection.sites.seed_keys import seed_key
from collection.sites.states import reindex
from collection.timeline import Actor, note
from core.batches import batches
from core.db.triggers import stamping_once
from core.db.writers import insert, insert_rows


@dataclass
class Proposal:
    """What a nominator says of a site, checked but not yet stored."""

    url: str  # from `clean_seed`; `store` takes an empty one for a producer that has no site
    name: str = ""
    producer_type: ProducerType | None = None
    values: Values = field(default_factory=dict)
    reason: str = ""
    profile: Profile | None = None
    bucket: Bucket | None = None
    contacts: list[Contact] = field(default_factory=list)  # unsaved, and without their producer
    tags: list[str] = field(default_factory=list)
    high_priority: bool = False
    notes: str = ""
    # One that is stored already, or that several proposals share. It gains only the type and values that it lacks.
    producer: Producer | None = None
    seeds: list[Seed] = field(default_factory=list)  # unsaved, with their keys, `url` first; if it has others or dates
    is_new_producer: bool = False  # the nominator says that it is none of its namesakes

    @cached_property
    def key(self) -> str:
        return seed_key(self.url) if self.url else ""


def nominate_all(
    collection: Collection, proposals: Sequence[Proposal], actor: Actor, source: str = ""
) -> list[Nomination]:
    """Store the proposals whose sites the collection lacks. `source` names the list that they came from."""
    nominations: list[Nomination] = []
    for batch in batches(proposals):
        match_producers(collection, batch)
        sites = store(collection, batch, actor, source).values()
        nominations += Nomination.objects.filter(site__in=sites).select_related("site__producer").order_by("pk")
    return nominations


def match_producers(collection: Collection, proposals: Sequence[Proposal]) -> None:
    """Give each proposal that names a known producer that producer, so that no second one is made."""
    unsettled = [proposal for proposal in proposals if not (proposal.producer or proposal.is_new_producer)]
    namesakes = Namesakes(collection, [proposal.name for proposal in unsettled])
    for proposal in unsettled:
        proposal.producer = namesakes.find(proposal.name, proposal.producer_type, proposal.values)


@stamping_once()
def store(collection: Collection, proposals: Sequence[Proposal], actor: Actor, source: str = "") -> dict[str, int]:
    """Do as `nominate_all` for one batch whose producers are settled. Return the new sites' ids, by seed key."""
    Collection.objects.select_for_update().get(pk=collection.pk)  # two imports must not both add a site
    proposals = _without_duplicates(collection, proposals)
    older = _sites_of_producers(proposals)
    held = _contacts_to_hold(proposals)
    made = list(zip(proposals, _store_producers(collection, proposals), strict=True))
    with_sites = [(proposal, producer) for proposal, producer in made if proposal.url]
    sites = _store_sites(collection, with_sites, held, actor)
    _store_values(made, sites)
    _store_contacts([(proposal, producer) for proposal, producer in made if proposal.key not in held])
    if older:
        announce_setup_change(older, actor)
    text = _("Nominated in the list %(source)s") % {"source": source} if source else _("Nominated")
    note(sites.values(), actor, "nominated", text)
    return sites


def _without_duplicates(collection: Collection, proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return the first proposal for each site that the collection lacks, and every proposal that has no site."""
    taken = _taken(collection, [proposal.key for proposal in proposals if proposal.url])
    kept = []
    for proposal in proposals:
        if not proposal.url or proposal.key not in taken:
            kept.append(proposal)
            taken.add(proposal.key)
    return kept


def _taken(collection: Collection, keys: list[str]) -> set[str]:
    seeds = collection.seeds.order_by().values_list("key", flat=True)
    return {key for batch in batches(keys) for key in seeds.filter(key__in=batch)}


def _sites_of_producers(proposals: Sequence[Proposal]) -> list[int]:
    """Return the ids of stored sites that may share in a type or a value that their producer lacked."""
    known = [each.producer.pk for each in proposals if each.producer and (each.producer_type or each.values)]
    return list(Site.objects.filter(producer__in=list(filter(None, known))).values_list("pk", flat=True))


def _contacts_to_hold(proposals: Sequence[Proposal]) -> dict[str, Held]:
    """Return, by seed key, the contacts that are proposed for producers which are stored already."""
    return {each.key: as_held(each.contacts) for each in proposals if each.url and each.producer and each.producer.pk}


def _store_producers(collection: Collection, proposals: Sequence[Proposal]) -> list[Producer]:
    producers = []
    for proposal in proposals:
        producer = proposal.producer or Producer(collection_id=collection.pk, name=proposal.name)
        if proposal.producer_type and not producer.type_id:
            producer.type_id = proposal.producer_type.pk
            if producer.pk:
                Producer.objects.filter(pk=producer.pk, type=None).update(type=producer.type_id)
        producers.append(producer)
    insert(list({id(producer): producer for producer in producers if not producer.pk}.values()))
    return producers


def _store_sites(
    collection: Collection, made: list[tuple[Proposal, Producer]], held: dict[str, Held], actor: Actor
) -> dict[str, int]:
    now = timezone.now()
    sites = [
        Site(
            collection_id=collection.pk,
            producer=producer,
            url=proposal.url,
            profile=proposal.profile,
            bucket_id=proposal.bucket.pk if proposal.bucket else None,
            tags=proposal.tags,
            high_priority=proposal.high_priority,
            notes=proposal.notes,
            created_at=now,
        )
        for proposal, producer in made
    ]
    insert(sites)
    site_of = {proposal.key: site.pk for (proposal, _producer), site in zip(made, sites, strict=True)}
    proposals = [proposal for proposal, _producer in made]
    taken = _taken(collection, [seed.key for proposal in proposals for seed in proposal.seeds]) | set(site_of)
    seeds: list[tuple[object, ...]] = []
    for proposal in proposals:
        if not proposal.seeds:
            seeds.append((site_of[proposal.key], proposal.url, proposal.key, None, None))
        for seed in proposal.seeds:
            if seed.key == proposal.key or seed.key not in taken:  # a seed belongs to one site
                seeds.append((site_of[proposal.key], seed.url, seed.key, seed.starts_on, seed.ends_on))
                taken.add(seed.key)
    insert_rows(Seed(collection=collection), ("site", "url", "key", "starts_on", "ends_on"), seeds)
    reasons = [
        (site_of[proposal.key], proposal.key, proposal.reason, held.get(proposal.key, [])) for proposal in proposals
    ]
    insert_rows(Nomination(nominator=actor), ("site", "seed_key", "reason", "held_contacts"), reasons)
    reindex(site_of[proposal.key] for proposal in proposals if len(proposal.seeds) > 1)
    return site_of


def _store_values(made: list[tuple[Proposal, Producer]], sites: dict[str, int]) -> None:
    known = FieldValue.objects.filter(producer__in=[producer.pk for proposal, producer in made if proposal.values])
    filled = set(known.values_list("producer", "field"))
    values = []
    for proposal, producer in made:
        for own, chosen in proposal.values.items():
            owner = (sites.get(proposal.key), None) if own.about == Field.About.SITE else (None, producer.pk)
            if any(owner) and (owner[1], own.pk) not in filled:
                values += [(own.pk, *owner, *((v.pk, "") if isinstance(v, Term) else (None, v))) for v in chosen]
                if owner[1]:
                    filled.add((producer.pk, own.pk))
    insert_rows(FieldValue(), ("field", "site", "producer", "term", "text"), values)


def _store_contacts(made: list[tuple[Proposal, Producer]]) -> None:
    for proposal, producer in made:
        for contact in proposal.contacts:
            contact.producer_id = producer.pk
    contacts = [contact for proposal, _producer in made for contact in proposal.contacts]
    Contact.objects.bulk_create(contacts, ignore_conflicts=True)
