from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from access.signals import access_changed
from access.spans import reach_further
from acquisition.models import Capture
from acquisition.signals import captures_finished
from catalog.drafting import draft_records, follow_access
from catalog.models import Record
from catalog.signals import records_changed
from catalog.tasks import refresh_records
from collection.batches import batches
from collection.models import Site
from collection.nudges import nudge
from collection.signals import site_merged, sites_approved, sites_changed


@receiver(sites_approved)
def draft_on_approval(site_ids: list[int], **kwargs: Any) -> None:
    draft_records(site_ids)


@receiver(captures_finished)
def refresh_after_captures(captures: list[Capture], **kwargs: Any) -> None:
    refresh_after_change([capture.site_id for capture in captures])


@receiver(site_merged)
def refresh_after_merge(merged: Site, kept: Site, **kwargs: Any) -> None:
    refresh_after_access_change([merged.pk])
    refresh_after_change([kept.pk])
    records_changed.send(Record, record_ids=list(Record.objects.filter(site=merged).values_list("pk", flat=True)))


@receiver(access_changed)
def refresh_after_access_change(site_ids: list[int], **kwargs: Any) -> None:
    concerned = [Q()] if reach_further(site_ids) else [Q(site__in=batch) for batch in batches(site_ids)]
    if sum(follow_access(Record.objects.filter(each)) for each in concerned):
        nudge(refresh_records)


@receiver(sites_changed)
def refresh_after_change(site_ids: list[int], **kwargs: Any) -> None:
    is_asked_for = Record.objects.filter(stale=True).exists()  # one task serves them all, or else the sweep does
    marked = sum(Record.objects.filter(site__in=batch).update(stale=True) for batch in batches(site_ids))
    if marked and not is_asked_for:
        nudge(refresh_records)
