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
from collection.signals import setup_copied, site_merged, site_moved, sites_approved, sites_changed
from collection.timeline import Actor
from notification import preferences
from notification.incoming import waiting_replies
from notification.models import Attempt, FoundContact, Incoming, Notice, Progress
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
    if merged.collection_id != kept.collection_id:
        _hand_over(kept)


@receiver(site_moved)
def follow_move(site: Site, **kwargs: Any) -> None:
    _hand_over(site)


def _hand_over(site: Site) -> None:
    """Give the site's collection the messages about this site alone. An answer no longer hangs on another's blanket."""
    about_others = Attempt.objects.filter(notice__attempts__site=site).exclude(site=site).values("notice")
    notices = Notice.objects.filter(attempts__site=site).exclude(pk__in=about_others)
    unsent = (Notice.State.DRAFT, Notice.State.QUEUED)  # they are their round's, and its collection's words
    notices.exclude(state__in=unsent).update(collection=site.collection_id)
    shared = Incoming.sites.through.objects.filter(incoming__sites=site).exclude(site=site).values("incoming")
    site.incoming.exclude(pk__in=shared).update(collection=site.collection_id)
    Progress.objects.filter(site=site).exclude(blanket__collection=site.collection_id).update(blanket=None)


@receiver(content_erased)
def forget_found_contacts(resources: list[Resource], capture_ids: set[int], **kwargs: Any) -> None:
    sites = Site.objects.filter(captures__in=capture_ids)
    FoundContact.objects.filter(site__in=sites, page__in={resource.url for resource in resources}).delete()
    Progress.objects.filter(site__in=sites).update(searched_at=None)
