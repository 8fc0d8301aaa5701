"""Keeping captures, crawl requests and alerts in step with what happens to sites and captures."""

from contextlib import suppress
from typing import Any

from celery.signals import beat_init, worker_init
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_out
from django.db import transaction
from django.db.models import Q
from django.dispatch import receiver
from django.utils.translation import gettext

from acquisition.captures import sign_ins
from acquisition.captures.on_demand import capture_now
from acquisition.index import revisits
from acquisition.index.seek_maps import map_long_records
from acquisition.models import Alert, Capture, ImportedRendering, Repair, Resource
from acquisition.repairs import memory, switch
from acquisition.schedule import alert_mail, alerts, outcomes, request_sync
from acquisition.signals import capture_patched, captures_finished, content_erased
from acquisition.worker.shared_cache import shared_cache
from collection import signals
from collection.models import Site
from collection.timeline import Actor

_FOLLOWERS = {
    signals.sites_approved: request_sync.follow_approval,
    signals.sites_rescheduled: request_sync.follow_frequency,
    signals.sites_deactivated: request_sync.follow_deactivation,
    signals.sites_reactivated: request_sync.follow_reactivation,
}


@receiver(list(_FOLLOWERS))
def follow_sites(signal: Any, site_ids: list[int], actor: Actor, **_: Any) -> None:
    _FOLLOWERS[signal](list(site_ids), actor)


@receiver(signals.captures_wanted)
def capture_added(site_ids: list[int], actor: Actor, **_: Any) -> None:
    capture_now(Site.objects.filter(pk__in=site_ids), actor)


@receiver(signals.site_merged)
def follow_merge(merged: Site, kept: Site, actor: Actor, **_: Any) -> None:
    Capture.objects.filter(site=merged).update(site=kept)
    request_sync.follow_merge(merged, kept, actor)
    memory.follow_merge(merged, kept)


@receiver(signals.places_swapped)
def follow_swap(one: Site, other: Site, **_: Any) -> None:
    request_sync.swap_requests(one, other)


@receiver(signals.site_moved)
def follow_move(site: Site, left: Site, keep_listed: bool, actor: Actor, **_: Any) -> None:
    Capture.objects.filter(site=left).update(site=site)  # its listing's tests
    for row in (site, left):
        Alert.objects.filter(site=row).update(collection=row.collection)
    request_sync.follow_move(site, left, keep_listed, actor)


@receiver(captures_finished)
def follow_captures(captures: list[Capture], **_: Any) -> None:
    for capture in captures:
        sign_ins.follow_outcome(capture, capture.folder)
    real = [capture for capture in captures if not capture.is_test]
    outcomes.settle(real)
    alerts.follow_captures(real)
    memory.follow_captures(real)


@receiver(captures_finished)
def map_finished(captures: list[Capture], **_: Any) -> None:
    """Map films at once and not in a job, since the command that made the captures may leave no worker running."""
    scope = Q(capture__in=[capture.pk for capture in captures])
    transaction.on_commit(lambda: map_long_records(scope), robust=True)


@receiver(capture_patched)
def map_patched(capture: Capture, **_: Any) -> None:
    map_finished([capture])


@beat_init.connect
@worker_init.connect
def start_watching(**_: Any) -> None:
    alert_mail.start_watching()


@receiver(content_erased)
def empty_shared_cache(**_: Any) -> None:
    with suppress(OSError):  # the erasure tries again, and does not finish until it succeeds
        shared_cache().clear()


@receiver(content_erased)
def forget_erased_requests(resources: list[Resource], capture_ids: set[int], **_: Any) -> None:
    memory.follow_erasure(resources, capture_ids)


@receiver(content_erased)
def forget_what_shows_erased(resources: list[Resource], capture_ids: set[int], **_: Any) -> None:
    """Any of a capture's renderings may show what was erased from it. The erasure goes on to cut their records."""
    ImportedRendering.objects.filter(page__capture__in=capture_ids).delete()
    revisits.follow_erasure(resources)


@receiver(user_logged_out)
def switch_repairs_off(user: User | None, **_: Any) -> None:
    if user:
        why = gettext("It was switched off, because the reviewer signed out.")
        switch.switch_off(Repair.objects.on().filter(patch__requested_by=user), why)
