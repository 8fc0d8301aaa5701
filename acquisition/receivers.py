"""A merged site's captures go to the site that is kept."""

from typing import Any

from django.dispatch import receiver

from acquisition.models import Capture
from collection.models import Site
from collection.signals import site_merged


@receiver(site_merged)
def move_captures(merged: Site, kept: Site, **kwargs: Any) -> None:
    Capture.objects.filter(site=merged).update(site=kept)
