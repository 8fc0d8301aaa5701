"""What a site's last capture learnt of which pages are worth rendering."""

from collections.abc import Iterable
from contextlib import suppress

from django.db.models import Max

from acquisition.models import Capture
from crawler.outcome import read_outcome


def lessons_for(site_ids: Iterable[int]) -> dict[int, dict[str, int]]:
    """Return the lessons by site. Without them a capture only makes a few more trials, so a lost file is no error."""
    crawled = Capture.objects.filter(site__in=site_ids, state=Capture.State.FINISHED, is_test=False, attempt__gt=0)
    last = crawled.values("site").annotate(last=Max("pk")).values("last")
    lessons = {}
    for capture in Capture.objects.filter(pk__in=last).only("site", "attempt"):
        with suppress(OSError, ValueError):
            if ended := read_outcome(capture.folder):
                lessons[capture.site_id] = ended[0].lessons
    return lessons
