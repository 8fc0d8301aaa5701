"""Nominating sites, and deciding on nominations."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.batches import batches
from collection.models import Collection, FieldValue, Nomination, Producer, ProducerType, Seed, Site
from collection.seeds import seed_key
from collection.signals import sites_approved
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


def nominate(collection: Collection, proposal: Proposal, actor: Actor) -> Nomination:
    """Raises ValidationError, for the field `url`, if the collection has the site."""
    if stored := nominate_all(collection, [proposal], actor):
        return stored[0]
    site = collection.seeds.get(key=seed_key(proposal.url)).site
    message = _("This collection already has this site: %(site)s (%(state)s).")
    raise ValidationError({"url": message % {"site": site, "state": site.get_state_display().lower()}})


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


@transaction.atomic
def approve(nominations: QuerySet[Nomination], actor: Actor) -> int:
    """Returns how many were approved: those that had been decided are left alone."""
    site_ids = _decide(nominations, Nomination.State.APPROVED, Site.State.APPROVED, "")
    note(site_ids, actor, "approved", _("Approved"))
    sites_approved.send(Site, site_ids=site_ids, actor=actor)
    return len(site_ids)


@transaction.atomic
def reject(nominations: QuerySet[Nomination], actor: Actor, reason: str) -> int:
    if not reason.strip():
        raise ValidationError({"reason": _("Give a reason for rejecting.")})
    site_ids = _decide(nominations, Nomination.State.REJECTED, Site.State.REJECTED, reason)
    note(site_ids, actor, "rejected", _("Rejected: %(reason)s") % {"reason": reason})
    return len(site_ids)


def _store(collection: Collection, proposals: list[Proposal], actor: Actor) -> list[Nomination]:
    producers = Producer.objects.bulk_create(
        Producer(collection=collection, name=proposal.name, type=proposal.producer_type) for proposal in proposals
    )
    sites = Site.objects.bulk_create(
        Site(collection=collection, producer=producer, url=proposal.url)
        for producer, proposal in zip(producers, proposals, strict=True)
    )
    pairs = list(zip(sites, proposals, strict=True))
    Seed.objects.bulk_create(Seed(site=s, collection=collection, url=s.url, key=seed_key(s.url)) for s in sites)
    FieldValue.objects.bulk_create(row for site, proposal in pairs for row in rows_for(site, proposal.values))
    return Nomination.objects.bulk_create(
        Nomination(site=site, nominator=actor, reason=proposal.reason) for site, proposal in pairs
    )


def _decide(nominations: QuerySet[Nomination], state: str, site_state: str, answer: str) -> list[int]:
    pending = Nomination.objects.filter(pk__in=nominations.values("pk"), state=Nomination.State.PENDING)
    site_of = dict(pending.select_for_update().order_by("pk").values_list("pk", "site_id"))
    now = timezone.now()
    for batch in batches(site_of):
        Nomination.objects.filter(pk__in=batch).update(state=state, answer=answer, decided_at=now)
        Site.objects.filter(pk__in=[site_of[pk] for pk in batch]).update(state=site_state, updated_at=now)
    return list(site_of.values())
