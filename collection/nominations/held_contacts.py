"""Contacts that come with a nomination for a known producer, and wait for the decision.

A contact is sent the owner's link for all of its producer's sites, so nobody becomes one by merely being nominated.
"""

from collections.abc import Iterable

from django.db.models import Q
from django.utils.translation import gettext as _

from collection.models import Contact, Nomination, Producer, Site
from core.batches import batches

Held = list[dict[str, str]]


def as_held(contacts: Iterable[Contact]) -> Held:
    return [{name: str(getattr(each, name)) for name in ("kind", "address", "name", "source")} for each in contacts]


def add_lacking(producer: Producer, held: Held) -> list[Contact]:
    """Give the producer the contacts that it lacks in any letter case, and return them."""
    had = {(kind, address.lower()) for kind, address in producer.contacts.values_list("kind", "address")}
    offered = {(each["kind"], each["address"].lower()): each for each in held}
    return [producer.contacts.create(**each) for key, each in offered.items() if key not in had]


def hand_over(nomination_ids: Iterable[int]) -> None:
    """Give the contacts of these approved nominations to their producers."""
    for batch in batches(nomination_ids):
        holding = Nomination.objects.filter(pk__in=batch).exclude(held_contacts=[])
        for nomination in holding.select_related("site__producer"):
            add_lacking(nomination.site.producer, nomination.held_contacts)
        holding.update(held_contacts=[])


def take_back(nomination_ids: Iterable[int]) -> None:
    """Hold again the contacts of rejected nominations that made a producer which has since gained other sites."""
    waiting = Site.objects.filter(state=Site.State.NOMINATED).values("producer")
    shared = Nomination.objects.filter(site__producer__listed=False, site__producer__in=waiting)
    for batch in batches(nomination_ids):
        for nomination in shared.filter(pk__in=batch).select_related("site__producer"):
            site = nomination.site
            others = site.producer.sites.exclude(pk=site.pk)
            if others.filter(Q(pk__lt=site.pk) | Q(state__in=Site.COLLECTED)).exists():
                continue  # they may have come with another nomination
            brought = site.producer.contacts.filter(source=_("Nomination"))
            nomination.held_contacts += as_held(brought)
            nomination.save(update_fields=["held_contacts"])
            brought.delete()
