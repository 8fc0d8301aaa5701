"""Storing what lists say of sites: descriptions for their records, and that they are private."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.db import transaction
from django.utils.translation import gettext as _

from collection.models import ListedDetails, Producer, Site
from collection.models.descriptions import Elements
from collection.signals import sites_described, sites_made_private
from collection.sites.states import announce_change
from collection.timeline import Actor, note
from core.batches import batches
from core.db.writers import update


@dataclass(slots=True)
class Said:
    """What a list adds to a site's details."""

    elements: Elements = field(default_factory=dict)  # each replaces the stored one
    is_private: bool = False
    has_seed_type: bool = False
    name: str = ""  # for a producer that has none

    def __bool__(self) -> bool:
        return bool(self.elements or self.is_private or self.has_seed_type or self.name)


@transaction.atomic
def store_details(said: Mapping[int, Said], actor: Actor, source: str) -> None:
    """Store details for at most a batch of sites, by id, and have the other apps act on them."""
    ListedDetails.objects.bulk_create([ListedDetails(site_id=pk) for pk in said], ignore_conflicts=True)
    rows = list(ListedDetails.objects.select_for_update().filter(site__in=said).order_by("pk"))
    for row in rows:
        own = said[row.site_id]
        row.elements |= own.elements
        row.is_private |= own.is_private
        row.has_seed_type |= own.has_seed_type
    update(rows, {"elements", "is_private", "has_seed_type"})
    if names := {pk: own.name for pk, own in said.items() if own.name}:
        _name_producers(names, actor)
    if private := [pk for pk, own in said.items() if own.is_private]:
        sites_made_private.send(Site, site_ids=private, actor=actor, source=source)
    if described := [pk for pk, own in said.items() if own.elements]:
        note(described, actor, "described", _("Described in the list %(source)s") % {"source": source})
        sites_described.send(Site, site_ids=described, actor=actor)


def _name_producers(names: Mapping[int, str], actor: Actor) -> None:
    nameless = Site.objects.filter(pk__in=names, producer__name="").select_related("producer")
    producers: dict[int, Producer] = {}
    for site in nameless:
        producer = producers.setdefault(site.producer_id, site.producer)
        producer.name = names[site.pk]
        producer.sort_name = producer.name_for_sorting()
    update(list(producers.values()), {"name", "sort_name"})
    announce_change(list(Site.objects.filter(producer__in=producers).values_list("pk", flat=True)), actor)


def mark_private(site_ids: list[int]) -> None:
    """Note that these sites are private seeds, without closing them."""
    for batch in batches(site_ids):
        ListedDetails.objects.bulk_create([ListedDetails(site_id=pk) for pk in batch], ignore_conflicts=True)
        ListedDetails.objects.filter(site__in=batch).update(is_private=True)


def inherit_details(merged: Site, kept: Site) -> tuple[list[str], list[str]]:
    """Give `kept` the elements that it lacks, but publish no private words. Return the keys taken, and those left."""
    old = ListedDetails.objects.filter(site=merged).first()
    if not old:
        return [], []
    new = ListedDetails.objects.get_or_create(site=kept)[0]
    may_show = merged.published_at or not kept.published_at
    taken = {key: values for key, values in old.elements.items() if may_show and key not in new.elements}
    new.elements |= taken
    new.is_private |= old.is_private
    new.has_seed_type |= old.has_seed_type
    new.save()
    return list(taken), [key for key, values in old.elements.items() if new.elements.get(key) != values]
