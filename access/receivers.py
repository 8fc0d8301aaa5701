"""Keeping the spans and entry pages true as sites, captures and policies change."""

from typing import Any

from django.db import connection, transaction
from django.db.models import F, Q
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils.translation import gettext as _

from access.models import EntryPage, Permission, PolicyDetails, Span, Takedown, Thumbnail
from access.policy import (
    agent_limits,
    entry_pages,
    late_lists,
    permissions,
    revisits,
    rules,
    staff_only,
    surt_ranges,
    takedowns,
    withholding,
)
from access.signals import access_changed
from access.thumbnails import browser_jobs, images
from acquisition.agents import limits
from acquisition.captures import blockers, closed_records
from acquisition.index.revisits import register_bar
from acquisition.models import Capture, Reference, Resource, WarcImport
from acquisition.repairs import closed
from acquisition.signals import (
    capture_divided,
    capture_patched,
    captures_deleted_or_restored,
    captures_finished,
    content_erased,
    import_finished,
    resources_changed,
)
from collection.models import Collection, Site
from collection.signals import (
    list_imported,
    setup_copied,
    site_merged,
    site_merging,
    site_moved,
    sites_changed,
    sites_made_private,
)
from collection.timeline import Actor
from core.batches import batches
from core.jobs import enqueue_on_commit
from crawler.surt import url_key

blockers.register(permissions.awaiting_permission_to_capture)
closed_records.register(rules.taken_down)
register_bar(revisits.would_open)
closed.register(agent_limits.takedown_test)
limits.register(limits.Closures(agent_limits.refused, agent_limits.taken_down, agent_limits.seeds_listed))


@receiver(sites_changed)
@transaction.atomic
def follow_seeds(site_ids: list[int], **kwargs: Any) -> None:
    surt_ranges.refresh_sites(site_ids)


@receiver(sites_made_private)
def close_private_sites(site_ids: list[int], source: str, actor: Actor, **kwargs: Any) -> None:
    permissions.close_as_private(site_ids, source, actor)
    late_lists.hold_for_private_seeds(site_ids, actor)


@receiver(list_imported)
def sort_earlier_imports(collection: Collection, actor: Actor, **kwargs: Any) -> None:
    late_lists.follow_list(collection, actor)


@receiver(post_save, sender=Collection)
@transaction.atomic
def follow_policy(instance: Collection, created: bool, **kwargs: Any) -> None:
    if not created:
        sites = Span.objects.filter(site__collection=instance).values_list("site", flat=True)
        surt_ranges.refresh_sites(list(sites.distinct()))


@receiver(site_merged)
@transaction.atomic
def keep_the_stricter(merged: Site, kept: Site, actor: Actor, **kwargs: Any) -> None:
    permissions.merge_permissions(merged, kept, actor)
    review_revisits([kept.pk])


@receiver(site_merging)
def keep_pages_unlisted(merged: Site, kept: Site, actor: Actor, **kwargs: Any) -> None:
    """Single pages open only with the site that was made of them, so those that it never published stay unlisted."""
    if not merged.published_at:
        staff_only.unlist_pages(merged.captures.all(), kept.pk, actor)


@receiver(site_merged)
def move_shared_pages(merged: Site, kept: Site, **kwargs: Any) -> None:
    merged.shared_pages.update(site=kept)


@receiver(site_moved)
def follow_move(site: Site, source: Collection, left: Site, actor: Actor, **kwargs: Any) -> None:
    """Keep what closed the site's listing, and hand over the takedowns that are about this site alone."""
    if Permission.objects.filter(site=left).exists():
        permissions.merge_permissions(left, site, actor)
        Permission.objects.filter(site=left).delete()
    owned = list(surt_ranges.owned_by(site))
    named = source.takedowns.exclude(extent=Takedown.Extent.DOMAIN).values_list("pk", "url")
    ids = [pk for pk, url in named if any(keys.holds(url_key(url)) for keys in owned)]
    Takedown.objects.filter(pk__in=ids).update(collection=site.collection)


@receiver(captures_finished)
@transaction.atomic
def note_entry_pages(captures: list[Capture], **kwargs: Any) -> None:
    entry_pages.record(captures)
    surt_ranges.refresh_sites({each.site_id for each in captures if each.entry_url})  # a seed may lead somewhere new


@receiver(captures_finished)
def close_films(captures: list[Capture], **kwargs: Any) -> None:
    for some in batches(captures):
        takedowns.cover_new_films(Q(capture__in=some))


@receiver(import_finished)
def follow_import(source: WarcImport, **kwargs: Any) -> None:
    takedowns.cover_new_films(Q(file__source=source))
    withholding.hold_or_note_open_captures(source)
    late_lists.follow_import(source)
    revisits.review_for([])  # its captures are finished now, and may be open


@receiver([access_changed, sites_changed])
def review_revisits(site_ids: list[int], **kwargs: Any) -> None:
    if Reference.objects.filter(named__isnull=False).exists():
        revisits.review_for(list(site_ids))
        if kwargs.get("takedown"):  # one that is being lifted still has its spans
            enqueue_on_commit("access.tasks.review_revisits")


@receiver(capture_patched)
def follow_patch(capture: Capture, **kwargs: Any) -> None:
    takedowns.cover_new_films(Q(capture=capture))
    entry_pages.refresh(EntryPage.objects.filter(capture=capture))


@receiver(capture_patched)
def close_after_patch(capture: Capture, has_grown: bool = True, **kwargs: Any) -> None:
    if capture.signed_in and has_grown:
        staff_only.close_capture(capture, _("A patch added to it, which no curator has seen."), None)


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
        surt_ranges.add_missing()
        entry_pages.refresh(EntryPage.objects.filter(capture__state=Capture.State.FINISHED))


@receiver(setup_copied)
def copy_policy_details(source: Collection, collection: Collection, **kwargs: Any) -> None:
    """Copy the policy's details. A fixed embargo stays behind, like the collection's other dates."""
    if details := PolicyDetails.objects.filter(collection=source).first():
        details.collection = collection
        details.embargo_until = None
        details.save(force_insert=True)


browser_jobs.register(Thumbnail, images.make, first=True)  # readers see them, and they are quick


@receiver(captures_finished)
def ask_for_thumbnails(captures: list[Capture], **kwargs: Any) -> None:
    finished = [capture.pk for capture in captures if capture.state == Capture.State.FINISHED and not capture.is_test]
    browser_jobs.ask_for(Thumbnail, finished)


@receiver(capture_patched)
def remake_after_patch(capture: Capture, **kwargs: Any) -> None:
    ask_for_thumbnails([capture])


@receiver(resources_changed)
def remake_after_change(resource_ids: list[int], **kwargs: Any) -> None:
    made = Thumbnail.objects.values_list("pk", flat=True)
    fronts = Resource.objects.filter(pk__in=resource_ids, url=F("capture__entry_url")).values_list("capture", flat=True)
    stale = {*made.filter(parts__resource__in=resource_ids), *made.filter(pk__in=fronts)}
    Thumbnail.objects.filter(pk__in=stale).update(image=None)
    browser_jobs.ask_for(Thumbnail, stale)


@receiver([content_erased, capture_divided])
def erase(capture_ids: set[int], **kwargs: Any) -> None:
    made = Thumbnail.objects.filter(pk__in=capture_ids)
    made.update(image=None)
    browser_jobs.ask_for(Thumbnail, list(made.values_list("pk", flat=True)), later=True)
