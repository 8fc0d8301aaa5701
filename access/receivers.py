"""Keeping the spans and entry pages true as sites, captures and policies change."""

from typing import Any

from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from access import agents, permissions, spans
from access.models import EntryPage, Span
from access.signals import access_changed
from acquisition import vetoes
from acquisition.agents import limits
from acquisition.models import Capture
from acquisition.signals import captures_deleted_or_restored, captures_finished
from collection.models import Collection, Site
from collection.signals import site_merged, sites_changed
from collection.timeline import Actor
from crawler.keys import url_key

vetoes.register(permissions.awaiting_permission_to_capture)
limits.register(limits.Closures(agents.refused, agents.taken_down, agents.seeds_listed))


@receiver(sites_changed)
@transaction.atomic
def follow_seeds(site_ids: list[int], **kwargs: Any) -> None:
    spans.refresh_sites(site_ids)


@receiver(post_save, sender=Collection)
@transaction.atomic
def follow_policy(instance: Collection, created: bool, **kwargs: Any) -> None:
    if not created:
        spans.refresh_sites(
            list(Span.objects.filter(site__collection=instance).values_list("site", flat=True).distinct())
        )


@receiver(site_merged)
@transaction.atomic
def keep_the_stricter(merged: Site, kept: Site, actor: Actor, **kwargs: Any) -> None:
    permissions.merge_permissions(merged, kept, actor)


@receiver(captures_finished)
@transaction.atomic
def note_entry_pages(captures: list[Capture], **kwargs: Any) -> None:
    entered = [capture for capture in captures if capture.entry_url]
    pages = [EntryPage(capture=capture, key=url_key(capture.entry_url)) for capture in entered]
    EntryPage.objects.bulk_create(pages, update_conflicts=True, unique_fields=["capture"], update_fields=["key"])
    spans.refresh_sites({capture.site_id for capture in entered})  # their seeds may lead somewhere new


@receiver(captures_deleted_or_restored)
def follow_deletions(captures: list[Capture], actor: Actor, **kwargs: Any) -> None:
    access_changed.send(Capture, site_ids=list({capture.site_id for capture in captures}), actor=actor)
