"""Changes to sites."""

from collections.abc import Iterable
from datetime import datetime

from django.utils import timezone

from collection.batches import batches
from collection.models import Site


def set_published(site_ids: Iterable[int], when: datetime | None) -> None:
    """For the catalogue to call when it publishes or withdraws records."""
    for batch in batches(site_ids):
        Site.objects.filter(pk__in=batch).update(published_at=when, updated_at=timezone.now())
