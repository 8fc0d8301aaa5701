from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from access.models import Takedown
from access.signals import access_changed
from access.takedowns import covered_by, quotable
from acquisition.models import Capture, Resource
from acquisition.renderings import may_be_rendered
from acquisition.signals import content_erased
from catalog.fulltext.indexing import forget
from catalog.fulltext.tasks import drop_deleted_text, index_text
from catalog.idlists import among, ids_of
from catalog.models import Copy, Text
from collection.models import Site
from collection.nudges import nudge
from collection.signals import site_merged


@receiver(content_erased)
def forget_erased(resources: list[Resource], capture_ids: set[int], **kwargs: Any) -> None:
    """What a browser showed of other pages may quote the erased content, so those pages are read again."""
    _unindex([*(resource.pk for resource in resources), *_rendered_in(Capture.objects.filter(pk__in=capture_ids))])


@receiver(access_changed, sender=Takedown)
def follow_takedown(takedown: Takedown, **kwargs: Any) -> None:
    """While data or a script is taken down, its capture's pages are indexed as they were sent, not as shown."""
    if ids := _rendered_in(Capture.objects.filter(pk__in=quotable(covered_by(takedown)).values("capture"))):
        _unindex(ids)
        nudge(index_text, min(ids) - 1)


@receiver(site_merged)
def follow_merge(merged: Site, kept: Site, **kwargs: Any) -> None:
    Text.objects.filter(site=merged).update(site=kept)


def _rendered_in(captures: QuerySet[Capture]) -> list[int]:
    rendered = [capture.pk for capture in captures.only("crawl_settings") if may_be_rendered(capture)]
    return ids_of(Resource.objects.filter(capture__in=among(rendered)))


def _unindex(resource_ids: list[int]) -> None:
    copies = Copy.objects.filter(pk__in=among(resource_ids))
    texts = Text.objects.filter(pk__in=among(ids_of(copies.exclude(text=None), "text")))
    copies.delete()
    if forget(texts):
        nudge(drop_deleted_text)
