"""Storing proposed sites, with their producers, values, contacts and nominations."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.utils.translation import gettext as _

from collection.batches import batches
from collection.models import (
    Bucket,
    Collection,
    Contact,
    FieldValue,
    Nomination,
    Producer,
    ProducerType,
    Seed,
    Site,
)
from collection.profiles import Profile
from collection.seeds import seed_key
from collection.timeline import Actor, note
from collection.values import Values, rows_for

MAX_NAME = 300


@dataclass
class Proposal:
    """What a nominator says of a site, checked but not yet stored."""

    url: str  # from `clean_seed`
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
    producer: Producer | None = None  # one that is stored already, which keeps its name, type and values


def nominate_all(
    collection: Collection, proposals: Sequence[Proposal], actor: Actor, source: str = ""
) -> list[Nomination]:
    """Store the proposals whose sites the collection lacks. `source` names the list that they came from."""
    text = _("Nominated in the list %(source)s") % {"source": source} if source else _("Nominated")
    nominations = []
    for batch in batches(proposals):
        with transaction.atomic():
            Collection.objects.select_for_update().get(pk=collection.pk)  # two imports must not both add a site
            stored = _store(collection, new_among(collection, batch), actor)
            note([nomination.site_id for nomination in stored], actor, "nominated", text)
        nominations += stored
    return nominations


def new_among(collection: Collection, proposals: Sequence[Proposal]) -> list[Proposal]:
    """The first proposal for each site that the collection does not have yet."""
    by_key: dict[str, Proposal] = {}
    for proposal in proposals:
        by_key.setdefault(seed_key(proposal.url), proposal)
    for keys in batches(list(by_key)):
        for key in collection.seeds.filter(key__in=keys).values_list("key", flat=True):
            del by_key[key]
    return list(by_key.values())


def _store(collection: Collection, proposals: list[Proposal], actor: Actor) -> list[Nomination]:
    producers = [p.producer or Producer(collection=collection, name=p.name, type=p.producer_type) for p in proposals]
    known = FieldValue.objects.filter(producer__in=[producer.pk for producer in producers if producer.pk])
    filled = set(known.values_list("producer", "field"))
    Producer.objects.bulk_create(producer for producer in producers if not producer.pk)
    sites = Site.objects.bulk_create(
        Site(
            collection=collection,
            producer=producer,
            url=proposal.url,
            profile=proposal.profile,
            bucket=proposal.bucket,
            tags=proposal.tags,
            high_priority=proposal.high_priority,
            notes=proposal.notes,
        )
        for producer, proposal in zip(producers, proposals, strict=True)
    )
    pairs = list(zip(sites, proposals, strict=True))
    Seed.objects.bulk_create(Seed(site=s, collection=collection, url=s.url, key=seed_key(s.url)) for s in sites)
    values = []
    for site, proposal in pairs:
        rows = [row for row in rows_for(site, proposal.values) if (row.producer_id, row.field_id) not in filled]
        filled.update((row.producer_id, row.field_id) for row in rows if row.producer_id)
        values += rows
        for contact in proposal.contacts:
            contact.producer = site.producer
    FieldValue.objects.bulk_create(values)
    Contact.objects.bulk_create((contact for p in proposals for contact in p.contacts), ignore_conflicts=True)
    return Nomination.objects.bulk_create(
        Nomination(site=site, nominator=actor, reason=proposal.reason) for site, proposal in pairs
    )
