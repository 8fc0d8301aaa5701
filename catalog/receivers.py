from typing import Any

from django.dispatch import receiver

from acquisition.models import Capture
from acquisition.signals import capture_finished
from catalog.drafting import draft_records
from catalog.models import Record
from catalog.tasks import refresh_records
from collection.nudges import nudge
from collection.signals import sites_approved


@receiver(sites_approved)
def draft_on_approval(site_ids: list[int], **kwargs: Any) -> None:
    draft_records(site_ids)


@receiver(capture_finished)
def refresh_after_capture(capture: Capture, **kwargs: Any) -> None:
    if Record.objects.filter(site=capture.site_id, stale=False).update(stale=True):
        nudge(refresh_records)
