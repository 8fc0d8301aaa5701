"""Keeping each site's Permission true to what reached its owner, and to what did not."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from django.db import transaction
from django.db.models import F, Min, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from access.models import Level, Permission
from access.policy import permissions
from access.policy.rules import today
from collection.models import Collection, Site
from collection.timeline import Actor, note
from core.batches import batches
from notification.models import ASKING, Attempt, Notice, NoticeSettings, Progress
from notification.preferences import settings_of
from notification.responses import outcomes

LastResort = NoticeSettings.LastResort
_LEVELS = {LastResort.READING_ROOM.value: Level.READING_ROOM, LastResort.CLOSE.value: Level.STAFF}
_REASON = "Every attempt to reach the owner failed"  # untranslated, since it tells our override from a curator's


def ensure_progress(site_ids: Iterable[int]) -> None:
    Progress.objects.bulk_create((Progress(site_id=pk) for pk in site_ids), ignore_conflicts=True)


@transaction.atomic
def follow_notices(site_ids: Iterable[int], actor: Actor) -> None:
    """Date each site's notice from its first message that has not bounced. Leave a date that staff entered."""
    for batch in batches(site_ids):
        ensure_progress(batch)
        arrived = outcomes.attempts_in(Notice.State.SENT).filter(site__in=batch)
        first = dict(arrived.order_by().values_list("site").annotate(Min("notice__sent_at")))
        _lift_last_resort(list(first), actor)
        moves: dict[date | None, list[int]] = defaultdict(list)
        held = Progress.objects.filter(site__in=batch).exclude(last_resort=LastResort.NOTICE)
        for pk, ours, recorded in held.values_list("site", "noticed_on", "site__permission__noticed_on"):
            day = timezone.localdate(first[pk], timezone.get_default_timezone()) if pk in first else None
            if recorded in (None, ours) and day != recorded:
                moves[day].append(pk)
        for day, ids in moves.items():
            Progress.objects.filter(site__in=ids).update(noticed_on=day)
            permissions.record_notice(ids, day, actor)


@transaction.atomic
def exhaust(collection: Collection, site_ids: Iterable[int], actor: Actor, text: str) -> int:
    """Record that nothing more can be tried, and apply the collection's last resort to the unreached sites."""
    count = 0
    for batch in batches(site_ids):
        ensure_progress(batch)
        fresh = outcomes.unreached(collection.sites.filter(pk__in=batch, notice_progress__exhausted_at=None))
        ids = list(fresh.values_list("pk", flat=True))
        Progress.objects.filter(site__in=ids).update(exhausted_at=timezone.now())
        note(ids, actor, "unreachable", text)
        _apply_last_resort(settings_of(collection).last_resort, ids, actor)
        count += len(ids)
    return count


@transaction.atomic
def change_last_resort(collection: Collection, actor: Actor) -> None:
    """Apply the collection's new last resort to the sites whose attempts have failed already."""
    exhausted = Progress.objects.filter(site__collection=collection).exclude(exhausted_at=None)
    for batch in batches(list(exhausted.values_list("site", flat=True))):
        _undo(batch, actor)
        _apply_last_resort(settings_of(collection).last_resort, batch, actor)


def follow_permissions(site_ids: Iterable[int], actor: Actor) -> None:
    """End the last resort of sites that have an answer or notice from anywhere. Above all, a refusal must win."""
    if not Progress.objects.exclude(exhausted_at=None).exists():
        return
    by_staff = Q(site__permission__noticed_on__isnull=False) & (
        Q(noticed_on=None) | ~Q(noticed_on=F("site__permission__noticed_on"))
    )
    for batch in batches(site_ids):
        settled = Progress.objects.filter(Q(site__permission__answer__gt="") | by_staff, site__in=batch)
        _lift_last_resort(list(settled.exclude(exhausted_at=None).values_list("site", flat=True)), actor)


def take_back_counted_notice(site_ids: Sequence[int], actor: Actor) -> None:
    """Stop counting these sites' failed attempts as notice. A site that they closed stays closed."""
    counted = Progress.objects.filter(site__in=site_ids, last_resort__in=["", LastResort.NOTICE])
    _lift_last_resort(list(counted.values_list("site", flat=True)), actor)


def merge_progress(merged: Site, kept: Site, actor: Actor) -> None:
    """Note the later of two notice dates, which the kept site gets, so that a bounce can still take it back."""
    _lift_last_resort([merged.pk], actor)
    dates = Progress.objects.filter(site__in=[merged, kept]).values_list("noticed_on", flat=True)
    if latest := max(filter(None, dates), default=None):
        ensure_progress([kept.pk])
        Progress.objects.filter(site=kept).update(noticed_on=latest)
    for language in Progress.objects.filter(site=merged).exclude(language="").values_list("language", flat=True):
        ensure_progress([kept.pk])
        Progress.objects.filter(site=kept, language="").update(language=language)
    if Attempt.objects.filter(site=kept, notice__state=Notice.State.SENT, notice__kind__in=ASKING).exists():
        _lift_last_resort([kept.pk], actor)


def _apply_last_resort(choice: str, site_ids: Sequence[int], actor: Actor) -> None:
    ours = Progress.objects.filter(site__in=site_ids)
    if choice == LastResort.NOTICE:
        ours.update(last_resort=choice, noticed_on=today())
        note(site_ids, actor, "unreachable", _("This collection counts the failed attempts as notice"))
        permissions.record_notice(site_ids, today(), actor, first_only=True)
    elif choice in _LEVELS:
        free = list(ours.filter(site__permission__override=None).values_list("site", flat=True))
        ours.filter(site__in=free).update(last_resort=choice)
        permissions.set_override(free, _LEVELS[choice], _REASON, actor)


def _lift_last_resort(site_ids: Sequence[int], actor: Actor) -> None:
    if site_ids and Progress.objects.filter(site__in=site_ids).exclude(exhausted_at=None).update(exhausted_at=None):
        _undo(site_ids, actor)


def _undo(site_ids: Sequence[int], actor: Actor) -> None:
    ours = Progress.objects.filter(site__in=site_ids).exclude(last_resort="")
    counted = ours.filter(last_resort=LastResort.NOTICE, noticed_on=F("site__permission__noticed_on"))
    noticed = list(counted.values_list("site", flat=True))
    overrides = Permission.objects.filter(site__in=site_ids, override_reason=_REASON)
    overridden = list(overrides.values_list("site", flat=True))
    ours.update(last_resort="")
    permissions.record_notice(noticed, None, actor)
    Progress.objects.filter(site__in=noticed).update(noticed_on=None)
    permissions.set_override(overridden, None, "", actor)
