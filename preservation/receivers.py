"""Keeps erasures in force. A package on the server must not outlive an erasure, nor a partner's its access."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils.translation import gettext as _

from access.policy.surt_ranges import reach_further
from access.replay.pictures import register_bar
from access.signals import access_changed
from acquisition.building import withdraw
from acquisition.models import Capture, WarcImport
from acquisition.repairs import closed
from acquisition.signals import (
    capture_divided,
    capture_patched,
    captures_finished,
    content_erased,
    files_changed,
    import_finished,
)
from catalog.signals import publication_changed
from collection.models import (
    ApiToken,
    Collection,
    GroupRole,
    Identity,
    Invitation,
    Role,
    SecondFactor,
    SignInPolicy,
    Site,
)
from collection.signals import listings_changed, site_merged, site_moved, sites_changed
from collection.sites.listings import collections_with
from core.batches import batches
from core.jobs import enqueue_on_commit
from preservation.closures.ledger import note_change
from preservation.erasure.coverage import erasure_test, is_named_in_an_order
from preservation.erasure.index_removal import keep_out
from preservation.erasure.unindexed import hide_late_renderings
from preservation.models import Erasure
from preservation.models.packages import Package, PageMap
from preservation.tasks import carry_out_erasures, look_after_stores

register_bar(is_named_in_an_order)
closed.register(erasure_test)


@receiver(captures_finished)
def apply_erasures(captures: list[Capture], **kwargs: Any) -> None:
    """Apply erasures in the transaction that ends the captures, so that what they cover can never be seen."""
    for some in batches((capture for capture in captures if not capture.is_imported), 200):
        _apply_to(Q(capture__in=some))


@receiver(capture_patched)
def apply_erasures_to_patch(capture: Capture, **kwargs: Any) -> None:
    _apply_to(Q(capture=capture))


@receiver(import_finished)
def apply_erasures_to_import(source: WarcImport, **kwargs: Any) -> None:
    _apply_to(Q(file__source=source))
    for erasure in Erasure.objects.filter(lifted_at=None):  # a file may hold more than the index has taken
        hide_late_renderings(erasure, source)
        erasure.unsearched_files.add(*source.files.all())
        enqueue_on_commit(carry_out_erasures)


def _apply_to(scope: Q) -> None:
    if keep_out(scope):
        enqueue_on_commit(carry_out_erasures)


@receiver(files_changed)
def follow_files(**kwargs: Any) -> None:
    enqueue_on_commit(look_after_stores)


@receiver(content_erased)
def withdraw_erased(capture_ids: set[int], **kwargs: Any) -> None:
    """Withdraw all of the collection's packages: a revisit may have carried the content into another site's."""
    collections = collections_with(Capture.objects.filter(pk__in=capture_ids).values("site"))
    reason = _("Content was erased from the collection after it was made. Build it again.")
    withdraw(Package.objects.filter(collection__in=collections), reason)
    PageMap.objects.filter(capture__in=capture_ids).delete()


@receiver(capture_divided)
def withdraw_divided(capture_ids: set[int], **kwargs: Any) -> None:
    collections = collections_with(Capture.objects.filter(pk__in=capture_ids).values("site"))
    reason = _("Imported files were sorted among the sites again after it was made. Build it again.")
    withdraw(Package.objects.filter(collection__in=collections, clearance__isnull=False), reason)
    PageMap.objects.filter(capture__in=capture_ids).delete()
    note_change()


@receiver([access_changed, listings_changed])
def review_partners_packages(**kwargs: Any) -> None:
    """Have partners' packages reviewed, to free the disk and keep the lists true. Every download is checked anyway."""
    if Package.objects.filter(state=Package.State.FINISHED, clearance__isnull=False).exists():
        enqueue_on_commit("preservation.packages.tasks.tidy_packages")


@receiver([access_changed, publication_changed, site_merged])
@receiver(post_delete, sender=ApiToken)
@receiver(post_delete, sender=Role)
@receiver(post_delete, sender=GroupRole)
@receiver(post_delete, sender=Identity)
@receiver([post_save, post_delete], sender=Invitation)
@receiver([post_save, post_delete], sender=SecondFactor)
@receiver(post_save, sender=SignInPolicy)
def ask_for_snapshot(**kwargs: Any) -> None:
    note_change()


@receiver(post_save, sender=User)
def follow_account(created: bool, update_fields: frozenset[str] | None, **kwargs: Any) -> None:
    if not created and update_fields != frozenset(["last_login"]):
        note_change()


@receiver(sites_changed)
def follow_closing_seeds(site_ids: list[int], **kwargs: Any) -> None:
    if reach_further(site_ids):
        note_change()


@receiver(site_merged)
def follow_site(merged: Site, kept: Site, **kwargs: Any) -> None:
    Package.objects.filter(site=merged, collection=merged.collection_id).update(collection=kept.collection_id)
    Package.objects.filter(site=merged).update(site=kept)
    if merged.collection_id != kept.collection_id:
        _withdraw_whole(merged.collection)


@receiver(site_moved)
def follow_move(site: Site, source: Collection, **kwargs: Any) -> None:
    Package.objects.filter(Q(site=site) | Q(capture__site=site), collection=source).update(
        collection=site.collection_id
    )
    _withdraw_whole(source)


def _withdraw_whole(source: Collection) -> None:
    """Withdraw the packages of a collection that a site has left, which an erasure in its new home would not reach."""
    packages = Package.objects.filter(site=None, collection=source)
    withdraw(packages, _("A site in it has moved to another collection since it was made. Build it again."))
