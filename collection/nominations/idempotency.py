"""Nominating so that a program can safely send the same again, as it must after a lost reply."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction

from collection.models import Collection, Nomination, Site
from collection.nominations.decisions import nominate_again
from collection.nominations.proposals import Proposal, match_producers, store
from core.batches import batches

_IN_FULL = Nomination.objects.select_related("site__producer__type").prefetch_related("messages").order_by("pk")


class Nominated(NamedTuple):
    nomination: Nomination | None  # None if the collection lacks the site, and is closed
    is_new: bool


@transaction.atomic
def nominate_once(collection: Collection, proposals: Sequence[Proposal], actor: User) -> list[Nominated]:
    """Return, for each proposal, a new nomination or else the existing one, which is left as it is.

    Another person's rejected nomination does not stand in the way: the site goes back to the queue.
    """
    collection = Collection.objects.select_for_update().get(pk=collection.pk)  # a repeat waits for the first try
    found = _existing(collection, {proposal.key for proposal in proposals}, actor)
    new: set[str] = set()
    if not collection.closed_at:
        for batch in batches(proposal for proposal in proposals if proposal.key not in found):
            match_producers(collection, batch)
            new.update(store(collection, batch, actor))
        for proposal in proposals:
            if _is_anothers_rejected(found.get(proposal.key), actor) and nominate_again(collection, proposal, actor):
                new.add(proposal.key)
        found |= _existing(collection, new, actor)
    results = []
    for proposal in proposals:
        if nomination := found.get(proposal.key):
            nomination.site.collection = collection
        results.append(Nominated(nomination, proposal.key in new))
        new.discard(proposal.key)
    return results


def _is_anothers_rejected(nomination: Nomination | None, actor: User) -> bool:
    return bool(nomination and nomination.nominator_id != actor.pk and nomination.site.state == Site.State.REJECTED)


def _existing(collection: Collection, keys: set[str], actor: User) -> dict[str, Nomination]:
    """Return nominations by seed key. The actor's own wins, even if staff corrected its address or merged its site."""
    found: dict[str, Nomination] = {}
    for batch in batches(keys):
        site_of = dict(collection.seeds.filter(key__in=batch).values_list("key", "site"))
        of_site: dict[int, Nomination] = {}
        for each in _IN_FULL.filter(site__in=set(site_of.values())):
            earlier = of_site.get(each.site_id)
            if not earlier or earlier.nominator_id != actor.pk or each.nominator_id == actor.pk:
                of_site[each.site_id] = each
        found |= {key: of_site[site] for key, site in site_of.items() if site in of_site}
        if rest := [key for key in batch if key not in found or found[key].nominator_id != actor.pk]:
            own = _IN_FULL.filter(nominator=actor, site__collection=collection, seed_key__in=rest)
            found |= {each.seed_key: each for each in own}
    return found
