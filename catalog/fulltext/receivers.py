from typing import Any

from django.dispatch import receiver

from acquisition.models import Resource
from acquisition.signals import content_erased
from catalog.fulltext.indexing import forget
from catalog.fulltext.tasks import drop_deleted_text
from catalog.idlists import among, ids_of
from catalog.models import Copy, Text
from collection.models import Site
from collection.nudges import nudge
from collection.signals import site_merged


@receiver(content_erased)
def forget_erased(resources: list[Resource], **kwargs: Any) -> None:
    copies = Copy.objects.filter(pk__in=[resource.pk for resource in resources])
    texts = Text.objects.filter(pk__in=among(ids_of(copies.exclude(text=None), "text")))
    copies.delete()
    if forget(texts):
        nudge(drop_deleted_text)


@receiver(site_merged)
def follow_merge(merged: Site, kept: Site, **kwargs: Any) -> None:
    Text.objects.filter(site=merged).update(site=kept)
