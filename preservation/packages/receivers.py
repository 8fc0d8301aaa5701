"""A package that is kept on the server must not outlive an erasure, nor a partner's its access."""

from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext as _

from access.signals import access_changed
from acquisition.models import Capture
from acquisition.signals import content_erased
from collection.models import Site
from collection.signals import site_merged
from core.jobs import enqueue_on_commit
from preservation.models.packages import Package, PageMap


@receiver(content_erased)
def withdraw_erased(capture_ids: set[int], **kwargs: Any) -> None:
    """All of the collection's, since a revisit may have carried the content into another site's package."""
    from preservation.packages.orders import withdraw

    collections = Capture.objects.filter(pk__in=capture_ids).values("site__collection")
    reason = _("Content was erased from the collection after it was made. Build it again.")
    withdraw(Package.objects.filter(collection__in=collections), reason)
    PageMap.objects.filter(capture__in=capture_ids).delete()


@receiver(access_changed)
def review_partners_packages(**kwargs: Any) -> None:
    """This only frees the disk and keeps the lists true: every download is checked anyway."""
    if Package.objects.filter(state=Package.State.FINISHED, for_partners=True).exists():
        enqueue_on_commit("preservation.packages.tasks.tidy_packages")


@receiver(site_merged)
def follow_site(merged: Site, kept: Site, **kwargs: Any) -> None:
    Package.objects.filter(site=merged).update(site=kept)
