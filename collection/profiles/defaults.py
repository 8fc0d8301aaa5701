"""Telling sites that the set-up which they follow has changed."""

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from collection.models import Collection, ProducerType, Site
from collection.profiles.descriptions import describe
from collection.signals import sites_changed, sites_rescheduled
from collection.sites.states import update
from collection.timeline import Actor, note


def check_default_bucket(owner: Collection | ProducerType, collection: Collection) -> None:
    if owner.default_bucket and owner.default_bucket.collection_id != collection.pk:
        raise ValidationError({"default_bucket": _("Choose one of this collection's own frequencies.")})


def pass_on_defaults(before: Collection | ProducerType, owner: Collection | ProducerType, actor: Actor) -> None:
    """Tell the sites that follow a default that it has changed. `owner` has been saved, and `before` is how it was."""
    if before.default_profile != owner.default_profile:
        site_ids = list(_following(owner, "profile").values_list("pk", flat=True))
        text = _("The default profile of “%(owner)s”, which it follows, was changed.") % {"owner": owner}
        private_text = ""
        if owner.default_profile:
            private_text = f"{text} {describe(owner.default_profile, with_reason=True)}"
            text = f"{text} {describe(owner.default_profile)}"
        note(site_ids, actor, "profile", text, private_text)
        announce_setup_change(site_ids, actor)
    if before.default_bucket_id != owner.default_bucket_id:
        reschedule(_following(owner, "bucket"), actor)


def announce_setup_change(site_ids: list[int], actor: Actor) -> None:
    """Announce a change that left the sites' names and seeds as they were, and so needs no reindexing."""
    update(site_ids)
    sites_changed.send(Site, site_ids=site_ids, actor=actor)


def reschedule(sites: QuerySet[Site], actor: Actor) -> None:
    if site_ids := list(sites.filter(state=Site.State.APPROVED).values_list("pk", flat=True)):
        sites_rescheduled.send(Site, site_ids=site_ids, actor=actor)


def _following(owner: Collection | ProducerType, setting: str) -> QuerySet[Site]:
    sites = Site.objects.filter(**{f"{setting}__isnull": True}).exclude(state=Site.State.MERGED)
    if isinstance(owner, ProducerType):
        return sites.filter(producer__type=owner)
    return sites.filter(collection=owner, **{f"producer__type__default_{setting}__isnull": True})
