from typing import Any

from django.dispatch import receiver

from acquisition.models import Capture
from acquisition.signals import capture_finished
from catalog.drafting import draft_records
from catalog.models import Record
from catalog.tasks import refresh_records
from collection.batches import batches
from collection.models import Site
from collection.nudges import nudge
from collection.signals import site_merged, sites_approved, sites_changed


@receiver(sites_approved)
def draft_on_approval(site_ids: list[int], **kwargs: Any) -> None:
    draft_records(site_ids)


@receiver(capture_finished)
def refresh_after_capture(capture: Capture, **kwargs: Any) -> None:
    refresh_after_change([capture.site_id])


@receiver(site_merged)
def refresh_after_merge(kept: Site, **kwargs: Any) -> None:
    refresh_after_change([kept.pk])


@receiver(sites_changed)
def refresh_after_change(site_ids: list[int], **kwargs: Any) -> None:
    is_asked_for = Record.objects.filter(stale=True).exists()  # one task serves them all, or else the sweep does
    marked = sum(Record.objects.filter(site__in=batch).update(stale=True) for batch in batches(site_ids))
    if marked and not is_asked_for:
        nudge(refresh_records)
