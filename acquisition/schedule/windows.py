"""Event windows: planning them, and opening and closing them on time."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import CrawlRequest, EventWindow
from acquisition.schedule.requests import approved_ids, mark_stopped, open_requests, start_like, stop_requests
from collection.audit.watching import changing
from collection.buckets import turns_from
from collection.models import Site
from collection.timeline import Actor, note
from core.batches import batches

MAX_LENGTH = timedelta(days=366)
State = EventWindow.State


def turns_of(window: EventWindow) -> Iterator[datetime]:
    return takewhile(lambda turn: turn < window.ends_at, turns_from(window.bucket, window.starts_at))


@transaction.atomic
def save_window(window: EventWindow, actor: Actor) -> EventWindow:
    """Store a new or changed window. Once it is open, only its name and its end can change."""
    earlier = EventWindow.objects.select_for_update().filter(pk=window.pk).first()
    if earlier:
        window.state = earlier.state
        _require_unfinished(earlier)
        fixed = ("bucket_id", "profile", "starts_at") if earlier.state == State.OPEN else ()
        if any(getattr(window, name) != getattr(earlier, name) for name in fixed):
            raise ValidationError(_("The window is open, so only its name, its end and its sites can change."))
    else:
        window.planned_by = actor
    window.full_clean(exclude=["profile"])
    _check_times(window)
    window.save()
    return window


@transaction.atomic
def add_sites(window: EventWindow, sites: QuerySet[Site], actor: Actor) -> int:
    """Add sites to the window and return how many were new. A nominated site takes part once it is approved."""
    window = _locked(window)
    eligible = window.collection.sites.filter(state__in=(Site.State.APPROVED, Site.State.NOMINATED))
    ids = list(eligible.filter(pk__in=sites.values("pk")).exclude(event_windows=window).values_list("pk", flat=True))
    for batch in batches(ids):
        window.sites.add(*batch)
    note(ids, actor, "window-chosen", _("Chosen for the event window “%s”") % window)
    if window.state == State.OPEN:
        start_window_requests(
            window, sorted(set(ids).intersection(approved_ids(window.sites.all()))), actor, timezone.now()
        )
    return len(ids)


@transaction.atomic
def remove_sites(window: EventWindow, sites: QuerySet[Site], actor: Actor) -> int:
    window = _locked(window)
    ids = list(window.sites.filter(pk__in=sites.values("pk")).values_list("pk", flat=True))
    text = _("Taken out of the event window “%s”") % window
    for batch in batches(ids):
        window.sites.remove(*batch)
        mark_stopped(open_requests().filter(window=window, site__in=batch).values_list("pk", flat=True), actor, text)
    note(ids, actor, "window-left", text)
    return len(ids)


@transaction.atomic
def cancel_window(window: EventWindow, actor: Actor) -> None:
    """Delete a planned window. End an open one now, and keep it as history."""
    window = _locked(window)
    if window.state == State.PLANNED:
        text = _("The event window “%s” was cancelled") % window
        note(window.sites.values_list("pk", flat=True), actor, "window-left", text)
        window.delete()
    else:
        stored = EventWindow.objects.filter(pk=window.pk)
        with changing(stored):
            stored.update(state=State.OVER, ends_at=timezone.now())
        stop_requests(window.requests.all(), actor, _("The event window “%s” was ended early") % window)


def open_and_close_windows() -> None:
    now = timezone.now()
    for window in EventWindow.objects.filter(state=State.PLANNED, starts_at__lte=now):
        with transaction.atomic():
            unchanged = EventWindow.objects.filter(pk=window.pk, state=State.PLANNED, starts_at=window.starts_at)
            if unchanged.update(state=State.OPEN):
                window.refresh_from_db()
                start_window_requests(window, approved_ids(window.sites.all()), window.planned_by, window.starts_at)
    for window in EventWindow.objects.filter(state=State.OPEN, ends_at__lte=now):
        with transaction.atomic():
            if EventWindow.objects.filter(pk=window.pk, state=State.OPEN, ends_at__lte=now).update(state=State.OVER):
                requests = dict(open_requests().filter(window=window).values_list("pk", "site"))
                text = _("The event window “%s” ended") % window
                mark_stopped(requests, None, text, at=window.ends_at)
                note(requests.values(), None, "request-stopped", text)


def start_window_requests(window: EventWindow, site_ids: list[int], actor: Actor, since: datetime) -> None:
    pattern = CrawlRequest(
        bucket=window.bucket,
        profile=window.profile,
        origin=CrawlRequest.Origin.WINDOW,
        window=window,
        started_at=since,
        started_by=actor,
    )
    text = _("Put into the bucket “%(bucket)s” for the event window “%(window)s”")
    note(start_like(pattern, site_ids), actor, "request-started", text % {"bucket": window.bucket, "window": window})


def _locked(window: EventWindow) -> EventWindow:
    current = EventWindow.objects.select_for_update().get(pk=window.pk)
    _require_unfinished(current)
    return current


def _require_unfinished(window: EventWindow) -> None:
    if window.state == State.OVER:
        raise ValidationError(_("This event window is over. Plan a new one."))


def _check_times(window: EventWindow) -> None:
    now = timezone.now()
    if window.bucket.collection_id != window.collection_id or not window.bucket.rule:
        raise ValidationError({"bucket": _("Choose one of this collection's buckets that repeat.")})
    if window.ends_at <= window.starts_at:
        raise ValidationError({"ends_at": _("The window must end after it starts.")})
    if window.ends_at <= now:
        raise ValidationError({"ends_at": _("This time has passed.")})
    if window.state == State.PLANNED:
        window.starts_at = max(window.starts_at, now)  # history must not show requests before they were made
    if window.ends_at - window.starts_at > MAX_LENGTH:
        raise ValidationError({"ends_at": _("A window lasts a year at most. For a longer time, use a bucket instead.")})
    if not next(turns_of(window), None):
        raise ValidationError(
            {"bucket": _("This bucket has no crawl between these times. Choose a more frequent one.")}
        )
