"""What the timeline says when a capture ends."""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import Capture
from collection.models import Event
from collection.timeline import note

_KINDS: dict[str, str] = {Capture.State.FINISHED: "capture-finished", Capture.State.FAILED: "capture-failed"}
QUIET_FOR = timedelta(days=1)


def note_endings(captures: list[Capture]) -> None:
    """Note ended captures on the timeline. Tests, and captures stopped with nothing, have their entry already."""
    noted = Event.objects.filter(site__in=[capture.site_id for capture in captures], kind__in=_KINDS.values())
    last_noted: defaultdict[int, dict[str, datetime]] = defaultdict(dict)
    for site_id, kind, at in noted.order_by().values_list("site", "kind").annotate(last=Max("at")):
        last_noted[site_id][kind] = at
    sites = defaultdict(list)
    for capture in captures:
        kind = _KINDS.get(capture.state)
        if capture.is_test or not kind:
            continue
        if capture.requested_by_id or _is_news(kind, last_noted[capture.site_id]):
            sites[kind, _text(capture)].append(capture.site_id)
    for (kind, text), site_ids in sites.items():
        note(site_ids, None, kind, text)


def _is_news(kind: str, last_noted: dict[str, datetime]) -> bool:
    """Return whether the result changed, at most once a day in each direction. Routine entries would bury decisions."""
    at = last_noted.get(kind)
    return not at or (at < max(last_noted.values()) and at < timezone.now() - QUIET_FOR)


def _text(capture: Capture) -> str:
    if capture.state == Capture.State.FINISHED:
        return ngettext("Captured: %s URL", "Captured: %s URLs", capture.url_count) % f"{capture.url_count:,}"
    return _("Capture failed: %(why)s") % {"why": capture.message}
