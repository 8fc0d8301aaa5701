"""Withholding a capture, with the news that the apps above need in order to stop showing its words."""

from django.db import transaction

from access.signals import access_changed
from acquisition import withholding
from acquisition.models import Capture
from collection.timeline import Actor


@transaction.atomic
def set_withheld(capture: Capture, withheld: bool, reason: str, actor: Actor) -> bool:
    """False if that changes nothing."""
    if changed := withholding.set_withheld(capture, withheld, reason, actor):
        access_changed.send(Capture, site_ids=[capture.site_id], actor=actor)
    return changed
