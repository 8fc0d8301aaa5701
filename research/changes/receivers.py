from typing import Any

from django.db.models import Q
from django.db.models.signals import pre_delete
from django.dispatch import receiver

from access.signals import access_changed
from acquisition.models import Capture, Resource, WarcImport
from acquisition.signals import (
    capture_divided,
    capture_patched,
    captures_deleted_or_restored,
    content_erased,
    import_finished,
    resources_changed,
)
from collection.models import Site
from collection.signals import site_merged, site_moved
from core.db.id_lists import among, ids_of
from core.jobs import enqueue_on_commit
from research.changes.tasks import work_out_changes
from research.changes.versions import drop, make_due
from research.models import Change, StaleSite, Version


@receiver([content_erased, capture_divided])
def forget_erased(resources: list[Resource], capture_ids: set[int], **kwargs: Any) -> None:
    """Forget erased pages, and what a browser showed in their captures, which may quote them."""
    erased = Q(pk__in=among(resource.pk for resource in resources))
    drop(Version.objects.filter(erased | Q(is_rendered=True), capture__in=among(capture_ids)))
    make_due(capture_ids)
    enqueue_on_commit(work_out_changes)


@receiver(resources_changed)
def follow_resources(resource_ids: list[int], **kwargs: Any) -> None:
    drop(Version.objects.filter(pk__in=resource_ids))
    make_due(ids_of(Resource.objects.filter(pk__in=resource_ids), "capture"))


@receiver(capture_patched)
def follow_patch(capture: Capture, **kwargs: Any) -> None:
    make_due([capture.pk])
    enqueue_on_commit(work_out_changes)


@receiver(import_finished)
def follow_import(source: WarcImport, **kwargs: Any) -> None:
    make_due(ids_of(source.captures.all()))  # it may have added to a capture
    enqueue_on_commit(work_out_changes)


@receiver([access_changed, captures_deleted_or_restored, site_merged])
def bridge_gaps(**kwargs: Any) -> None:
    enqueue_on_commit(work_out_changes)


@receiver(pre_delete, sender=Capture)
def bridge_discarded(instance: Capture, **kwargs: Any) -> None:
    """Have a discarded test's neighbours compared. Its own versions have gone with its resources."""
    if instance.state == Capture.State.FINISHED:
        StaleSite.objects.create(site_id=instance.site_id, since=instance.at)


@receiver(site_moved)
def follow_move(site: Site, **kwargs: Any) -> None:
    Change.objects.filter(site=site).update(collection=site.collection_id)
