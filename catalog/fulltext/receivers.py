from typing import Any

from django.dispatch import receiver

from access.models import Span, Takedown
from access.signals import access_changed
from acquisition.models import Resource
from acquisition.signals import capture_divided, content_erased, resources_changed
from catalog.fulltext.index import triggers
from catalog.fulltext.indexer import (
    drop_renderings,
    pack_copies,
    pages_of,
    queue_missed,
    readable,
    restore_renderings,
    unindex,
)
from catalog.fulltext.quotations import quoting_within, rendered
from catalog.fulltext.tasks import drop_deleted_text, index_text, read_again, review_quotations
from catalog.models import Text, TextCopy, Unrendered
from collection.models import Site
from collection.signals import site_merged, site_moved, sites_changed
from core.db.id_lists import among
from core.jobs import enqueue_on_commit


def follow_migrations(**signal: Any) -> None:
    """Pack the copies as part of an upgrade. In a large archive, no search has time to read them from the tables."""
    if triggers.install() and TextCopy.objects.exists():
        pack_copies()


@receiver([content_erased, capture_divided])
def forget_erased(resources: list[Resource], capture_ids: set[int], **kwargs: Any) -> None:
    """Forget erased text, and have rendered pages read again, since what a browser showed may quote it."""
    erased = Resource.objects.filter(pk__in=among([resource.pk for resource in resources]))
    if unindex(erased) + unindex(pages_of(rendered(capture_ids))):
        enqueue_on_commit(drop_deleted_text)


@receiver(resources_changed)
def follow_resources(resource_ids: list[int], **kwargs: Any) -> None:
    if unindex(Resource.objects.filter(pk__in=resource_ids)):
        enqueue_on_commit(drop_deleted_text)
        enqueue_on_commit(index_text)
    queue_missed(readable().filter(pk__in=resource_ids))


@receiver(access_changed)
def follow_access(site_ids: list[int], takedown: Takedown | None = None, **kwargs: Any) -> None:
    """Drop at once the rendered text that may quote what has closed. Text that is free again comes back later."""
    if takedown and Takedown.objects.filter(pk=takedown.pk).exclude(lifted_at=None).exists():
        reopened = quoting_within(takedown.spans.all())  # it still has them
        restore_renderings(reopened)
        read_again(reopened)
        return
    spans = takedown.spans.all() if takedown else Span.objects.filter(site__in=among(site_ids))
    read_again(drop_renderings(quoting_within(spans)))
    if not takedown and Unrendered.objects.exists():
        enqueue_on_commit(review_quotations)


@receiver(sites_changed)
def follow_seeds(site_ids: list[int], **kwargs: Any) -> None:
    if Span.objects.filter(site__in=among(site_ids)).exists():
        enqueue_on_commit(review_quotations)


@receiver(site_merged)
def follow_merge(merged: Site, kept: Site, **kwargs: Any) -> None:
    Text.objects.filter(site=merged).update(site=kept, collection=kept.collection_id)
    follow_seeds([merged.pk, kept.pk])


@receiver(site_moved)
def follow_move(site: Site, **kwargs: Any) -> None:
    Text.objects.filter(site=site).update(collection=site.collection_id)
