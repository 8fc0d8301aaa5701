"""Nominating sites, and deciding on nominations."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.batches import batches
from collection.models import Collection, Nomination, Site
from collection.proposals import Proposal, nominate_all
from collection.seeds import seed_key
from collection.signals import sites_approved
from collection.timeline import Actor, note


def nominate(collection: Collection, proposal: Proposal, actor: Actor) -> Nomination:
    """Raises ValidationError, for the field `url`, if the collection has the site."""
    if stored := nominate_all(collection, [proposal], actor):
        return stored[0]
    site = collection.seeds.get(key=seed_key(proposal.url)).site
    message = _("This collection already has this site: %(site)s (%(state)s).")
    raise ValidationError({"url": message % {"site": site, "state": site.get_state_display().lower()}})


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


def _decide(nominations: QuerySet[Nomination], state: str, site_state: str, answer: str) -> list[int]:
    pending = Nomination.objects.filter(pk__in=nominations.values("pk"), state=Nomination.State.PENDING)
    site_of = dict(pending.select_for_update().order_by("pk").values_list("pk", "site_id"))
    now = timezone.now()
    for batch in batches(site_of):
        Nomination.objects.filter(pk__in=batch).update(state=state, answer=answer, decided_at=now)
        Site.objects.filter(pk__in=[site_of[pk] for pk in batch]).update(state=site_state, updated_at=now)
    return list(site_of.values())
