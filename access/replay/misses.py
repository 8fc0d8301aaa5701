"""What was missing while staff replayed one capture alone."""

import hashlib

from django.db.models import F
from django.utils import timezone

from access.models import Miss
from access.policy.viewers import Viewer
from acquisition.models import Capture
from core.text import printable
from crawler.urls import MAX_URL_LENGTH

MAX_PER_CAPTURE = 5000  # an archived script can ask for new addresses without end


def record(viewer: Viewer, url: str, referrer: str, is_page: bool) -> None:
    """Record a miss, but only if the viewer is one of the staff, replaying a capture alone."""
    if not (viewer.only_capture and viewer.preview_site):
        return
    if Capture.objects.filter(pk=viewer.only_capture, site=viewer.preview_site).exists():
        record_miss(viewer.only_capture, url, referrer, is_page=is_page)


def record_miss(capture_id: int, url: str, referrer: str = "", *, is_page: bool = False) -> None:
    url_hash = hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest()
    known = Miss.objects.filter(capture=capture_id)
    if known.filter(url_hash=url_hash).update(count=F("count") + 1, seen_at=timezone.now()):
        return
    if known.count() < MAX_PER_CAPTURE:
        referrer = printable(referrer)[:MAX_URL_LENGTH] if referrer.startswith(("http://", "https://")) else ""
        miss = Miss(capture_id=capture_id, url=url, url_hash=url_hash, referrer=referrer, is_page=is_page)
        Miss.objects.bulk_create([miss], ignore_conflicts=True)  # another thread may be recording it too
