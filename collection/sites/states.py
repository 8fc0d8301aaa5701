"""Changing a site's state, and locking and announcing any change to sites."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils.translation import gettext as _

from collection.audit.watching import changing
from collection.models import Site
from collection.models.sites import keywords_from
from collection.signals import listings_changed, sites_changed, sites_deactivated, sites_reactivated
from collection.sites.listings import homes_of
from collection.timeline import Actor, note
from core.batches import batches


def set_published(site_ids: Iterable[int], when: datetime | None) -> None:
    """Record when the sites' records were published. None means that they are withdrawn."""
    update(site_ids, published_at=when)


@transaction.atomic
def deactivate(sites: QuerySet[Site], actor: Actor, reason: str = "") -> int:
    """Stop capturing those of the sites that are approved, and return how many. Their captures and records stay."""
    site_ids = locked_ids(sites, state=Site.State.APPROVED)
    update(site_ids, state=Site.State.INACTIVE)
    with_reason = _("Deactivated: %(reason)s") % {"reason": reason} if reason else ""
    note(site_ids, actor, "deactivated", _("Deactivated"), with_reason)
    sites_deactivated.send(Site, site_ids=site_ids, actor=actor)
    return len(site_ids)


@transaction.atomic
def reactivate(sites: QuerySet[Site], actor: Actor) -> int:
    if sites.filter(state=Site.State.INACTIVE, collection__closed_at__isnull=False).exists():
        raise ValidationError(_("This collection is closed, and captures nothing. Reopen it to reactivate a site."))
    site_ids = locked_ids(sites, state=Site.State.INACTIVE)
    update(site_ids, state=Site.State.APPROVED)
    note(site_ids, actor, "reactivated", _("Reactivated"))
    sites_reactivated.send(Site, site_ids=site_ids, actor=actor)
    return len(site_ids)


@transaction.atomic
def set_successor(site: Site, successor: Site | None, actor: Actor) -> None:
    """Say which site carries on from this one. It may be in another collection."""
    lock(site)
    if successor == site.successor:
        return
    if successor:
        _check_succession(site, successor)
        note([successor.pk], actor, "succeeds", _("Succeeds %(site)s") % {"site": _seen_from(successor, site)})
        text = _("Succeeded by %(site)s") % {"site": _seen_from(site, successor)}
    else:
        text = _("Successor unlinked")
    site.successor = successor
    site.save(update_fields=["successor"])
    note([site.pk], actor, "successor", text)
    announce_change([site.pk], actor)


def line_of_successors(site: Site) -> list[Site]:
    line: list[Site] = []
    while site.successor and site.successor not in line:
        site = site.successor
        line.append(site)
    return line


def described(site: Site) -> str:
    return f"{site} ({site.url})" if site.producer.name else site.url


def lock(site: Site) -> None:
    """Reload the site, and lock it until the transaction ends. Raise ValidationError if it has been merged."""
    site.refresh_from_db(from_queryset=Site.objects.select_for_update())
    if site.merged_into:
        message = _("%(site)s has been merged into %(kept)s. Change that site instead.")
        raise ValidationError(message % {"site": site, "kept": described(site.merged_into)})


def locked_ids(sites: QuerySet[Site], **conditions: object) -> list[int]:
    chosen = Site.objects.filter(pk__in=sites.values("pk"), **conditions).exclude(state=Site.State.MERGED)
    return list(chosen.select_for_update().order_by("pk").values_list("pk", flat=True))


def update(site_ids: Iterable[int], **values: object) -> None:
    for batch in batches(site_ids):
        sites = Site.objects.filter(pk__in=batch)
        with changing(sites, values):
            sites.update(**values)


def announce_change(site_ids: list[int], actor: Actor) -> None:
    """Reindex the sites and tell the other apps, after a change to a name, a field's value, a seed or a profile."""
    reindex(site_ids)
    update(site_ids)
    sites_changed.send(Site, site_ids=site_ids, actor=actor)


@receiver(sites_changed)
def _tell_of_listings(site_ids: list[int], actor: Actor, **_details: Any) -> None:
    if homes := homes_of(site_ids):
        listings_changed.send(Site, site_ids=sorted(set(homes.values())), actor=actor)


def reindex(site_ids: Iterable[int]) -> None:
    """Bring what lists sort and search by into line with the sites' names and seeds."""
    for batch in batches(site_ids):
        stale = []
        for site in Site.objects.filter(pk__in=batch).prefetch_related("producer__former_names", "seeds"):
            names = [site.producer, *site.producer.former_names.all(), *site.seeds.all()]
            fresh = site.name_for_sorting(), keywords_from(map(str, names))
            if fresh != (site.sort_name, site.keywords):
                site.sort_name, site.keywords = fresh
                stale.append(site)
        Site.objects.bulk_update(stale, ["sort_name", "keywords"], 200)


def _seen_from(site: Site, other: Site) -> str:
    """Describe `other` for the timeline of `site`, whose readers may have no role in the other's collection."""
    return described(other) if other.collection_id == site.collection_id else _("a site in another collection")


def _check_succession(site: Site, successor: Site) -> None:
    if successor.state in (Site.State.MERGED, Site.State.REJECTED):
        raise ValidationError({"successor": _("A merged or rejected site cannot be a successor.")})
    if site == successor or site in line_of_successors(successor):
        raise ValidationError({"successor": _("A site cannot succeed itself, or a site that came after it.")})
