"""Following what happens to sites, their access and their captures."""

from typing import Any

from django.db import transaction
from django.db.models.signals import m2m_changed
from django.dispatch import receiver

from access.signals import access_changed
from acquisition.captures import blockers
from acquisition.models import Resource
from acquisition.signals import content_erased
from collection.models import Collection, Site
from collection.signals import setup_copied, site_merged, sites_approved, sites_changed
from collection.timeline import Actor
from notification import preferences
from notification.incoming import waiting_replies
from notification.models import Attempt, FoundContact, Incoming, Progress
from notification.responses import blankets, permission_sync

blockers.register(preferences.refused_capture)


@receiver([sites_approved, sites_changed])
def cover_with_blankets(site_ids: list[int], actor: Actor, **kwargs: Any) -> None:
    blankets.apply_blankets(site_ids, actor)


@receiver(access_changed)
def follow_access(site_ids: list[int], actor: Actor, **kwargs: Any) -> None:
    permission_sync.follow_permissions(site_ids, actor)


@receiver(m2m_changed, sender=Incoming.sites.through)
def hold_for_reply(instance: Incoming, action: str, reverse: bool, pk_set: set[int], **kwargs: Any) -> None:
    if action == "post_add" and not reverse:
        waiting_replies.hold(instance, pk_set)


@receiver(setup_copied)
def copy_setup(source: Collection, collection: Collection, **kwargs: Any) -> None:
    preferences.copy_settings(source, collection)


@receiver(site_merged)
@transaction.atomic
def move_correspondence(merged: Site, kept: Site, actor: Actor, **kwargs: Any) -> None:
    """Move messages and answers to the kept site, so that a link sent for the merged one answers for it."""
    merged.notice_attempts.filter(notice__in=Attempt.objects.filter(site=kept).values("notice")).delete()
    merged.notice_attempts.update(site=kept)
    merged.decisions.update(site=kept)
    kept.incoming.add(*merged.incoming.values_list("pk", flat=True))
    merged.incoming.clear()
    merged.found_contacts.exclude(address__in=kept.found_contacts.values("address")).update(site=kept)
    permission_sync.merge_progress(merged, kept, actor)


@receiver(content_erased)
def forget_found_contacts(resources: list[Resource], capture_ids: set[int], **kwargs: Any) -> None:
    sites = Site.objects.filter(captures__in=capture_ids)
    FoundContact.objects.filter(site__in=sites, page__in={resource.url for resource in resources}).delete()
    Progress.objects.filter(site__in=sites).update(searched_at=None)
