from typing import Any

from django.dispatch import receiver

from acquisition.models import Capture, Resource
from acquisition.renderings import may_be_rendered
from acquisition.signals import content_erased
from catalog.fulltext.indexing import forget
from catalog.fulltext.tasks import drop_deleted_text
from catalog.idlists import among, ids_of
from catalog.models import Copy, Text
from collection.models import Site
from collection.nudges import nudge
from collection.signals import site_merged


@receiver(content_erased)
def forget_erased(resources: list[Resource], capture_ids: set[int], **kwargs: Any) -> None:
    """What a browser showed of other pages may quote the erased content, so those pages are read again."""
    captures = Capture.objects.filter(pk__in=capture_ids).only("crawl_settings")
    rendered = Resource.objects.filter(capture__in=[capture for capture in captures if may_be_rendered(capture)])
    copies = Copy.objects.filter(pk__in=among([*(resource.pk for resource in resources), *ids_of(rendered)]))
    texts = Text.objects.filter(pk__in=among(ids_of(copies.exclude(text=None), "text")))
    copies.delete()
    if forget(texts):
        nudge(drop_deleted_text)


@receiver(site_merged)
def follow_merge(merged: Site, kept: Site, **kwargs: Any) -> None:
    Text.objects.filter(site=merged).update(site=kept)
