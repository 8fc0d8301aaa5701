from typing import Any

from django.dispatch import receiver

import dashboard.audit.watched  # noqa: F401
from collection.models import Collection, Site
from collection.signals import site_merged, site_moved
from dashboard.models import Tally


@receiver(site_moved)
def count_files_afresh(site: Site, source: Collection, **kwargs: Any) -> None:
    """A large collection's tally adds only new files, so both collections would go on without the move."""
    Tally.objects.filter(collection__in=[site.collection_id, source.pk]).update(last_file=0)


@receiver(site_merged)
def follow_twins(merged: Site, kept: Site, **kwargs: Any) -> None:
    if merged.collection_id != kept.collection_id:
        count_files_afresh(kept, merged.collection)
