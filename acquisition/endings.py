"""What the timeline says when a capture ends."""

from datetime import timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import Capture
from collection.models import Event
from collection.timeline import note

_RESULTS = ("capture-finished", "capture-failed")
QUIET_FOR = timedelta(days=1)


def note_ending(capture: Capture) -> None:
    """Of a test or a stopped capture, the timeline has the decision already."""
    kind = f"capture-{capture.state}"
    if capture.is_test or kind not in _RESULTS or not (capture.requested_by_id or _is_news(capture.site_id, kind)):
        return
    if capture.state == Capture.State.FINISHED:
        text = ngettext("Captured: %s URL", "Captured: %s URLs", capture.url_count) % f"{capture.url_count:,}"
    else:
        text = _("Capture failed: %(why)s") % {"why": capture.message}
    note([capture.site_id], None, kind, text)


def _is_news(site_id: int, kind: str) -> bool:
    """Routine captures would bury the decisions. So only a change is noted, and in each direction once a day."""
    latest = list(Event.objects.filter(site=site_id, kind__in=_RESULTS).values_list("kind", "at")[:2])
    if latest and latest[0][0] == kind:
        return False
    return not any(earlier == kind and at > timezone.now() - QUIET_FOR for earlier, at in latest)
