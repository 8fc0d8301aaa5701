"""Keeping the spans and entry pages true as sites, captures and policies change."""

from typing import Any

from django.db import connection, transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from access import agents, entry_pages, permissions, spans
from access.models import EntryPage, Span
from access.signals import access_changed
from acquisition import vetoes
from acquisition.agents import limits
from acquisition.models import Capture, Resource
from acquisition.signals import capture_patched, captures_deleted_or_restored, captures_finished, content_erased
from collection.models import Collection, Site
from collection.signals import site_merged, sites_changed
from collection.timeline import Actor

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
    entry_pages.record(captures)
    spans.refresh_sites({capture.site_id for capture in captures if capture.entry_url})  # a seed may lead somewhere new


@receiver(capture_patched)
def follow_patch(capture: Capture, **kwargs: Any) -> None:
    entry_pages.refresh(EntryPage.objects.filter(capture=capture))


@receiver(content_erased)
def follow_erasure(resources: list[Resource], capture_ids: set[int], **kwargs: Any) -> None:
    entry_pages.refresh(EntryPage.objects.filter(capture__in=capture_ids), [resource.pk for resource in resources])


@receiver(captures_deleted_or_restored)
def follow_deletions(captures: list[Capture], actor: Actor, **kwargs: Any) -> None:
    access_changed.send(Capture, site_ids=list({capture.site_id for capture in captures}), actor=actor)


def follow_migrations(plan: Any = None, **kwargs: Any) -> None:
    """Derive the spans and stand-ins that an upgraded archive lacks. A migration cannot, as it takes today's code."""
    from django.db.migrations.executor import MigrationExecutor  # slow to load

    if plan is None:  # the tables are new
        return
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    with transaction.atomic():
        spans.add_missing()
        entry_pages.refresh(EntryPage.objects.filter(capture__state=Capture.State.FINISHED))
