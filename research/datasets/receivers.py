"""A dataset must outlive neither an erasure nor the access to what it holds."""

from functools import partial
from typing import Any

from django.db import transaction
from django.dispatch import receiver
from django.utils.translation import gettext as _

from access.signals import access_changed
from acquisition.building import remove_unowned
from acquisition.models import Capture, Resource
from acquisition.models.builds import datasets_folder
from acquisition.signals import content_erased, resources_changed
from catalog.signals import publication_changed
from collection.signals import listings_changed, site_merged, site_moved
from collection.sites.listings import collections_with
from core.jobs import enqueue_on_commit
from research.models import CaptureLinks, Dataset, LinkPicture


@receiver(content_erased)
def withdraw_erased(capture_ids: set[int], **kwargs: Any) -> None:
    _forget_erased(capture_ids)
    # Until the commit, a worker can still read the content.
    transaction.on_commit(partial(_forget_erased, set(capture_ids)), robust=True)
    transaction.on_commit(partial(remove_unowned, datasets_folder(), Dataset), robust=True)


def _forget_erased(capture_ids: set[int]) -> None:
    from research.datasets import orders

    orders.withdraw_made_from(capture_ids, _("Some of it has been erased since it was made."))
    _forget_links(capture_ids)


@receiver(resources_changed)
def follow_resources(resource_ids: list[int], **kwargs: Any) -> None:
    """A revisit may have lost its original, because that is closed."""
    from research.datasets import orders

    capture_ids = set(Resource.objects.filter(pk__in=resource_ids).values_list("capture", flat=True))
    orders.withdraw_made_from(capture_ids, _("Some of its pages have been changed since it was made."))
    if CaptureLinks.objects.filter(capture__in=capture_ids).exists():
        _forget_links(capture_ids)


def _forget_links(capture_ids: set[int]) -> None:
    CaptureLinks.objects.filter(capture__in=capture_ids).delete()
    collections = collections_with(Capture.objects.filter(pk__in=capture_ids).values("site"))
    LinkPicture.objects.filter(collection__in=collections).delete()


@receiver([access_changed, publication_changed, site_merged, site_moved, listings_changed])
def review_datasets(**kwargs: Any) -> None:
    """Have the files of withdrawn datasets removed soon. Every page and download is checked anyway."""
    if Dataset.objects.filter(state=Dataset.State.FINISHED).exists():
        enqueue_on_commit("research.datasets.tasks.tidy_datasets")
