"""The addresses of a page's history, and of its comparisons."""

from datetime import datetime
from urllib.parse import urlencode

from django.conf import settings
from django.urls import reverse

from access.policy.decision import Viewer
from access.replay.links import replay_path, replay_url, timestamp
from acquisition.models import Capture
from research.models import Change, Version


def history_path(url: str, site: int) -> str:
    return f"{reverse('research:page_history')}?{urlencode({'url': url, 'site': site})}"


def comparison_path(url: str, site: int, old: datetime, new: datetime) -> str:
    query = {"url": url, "site": site, "old": timestamp(old), "new": timestamp(new)}
    return f"{reverse('research:comparison')}?{urlencode(query)}"


def path_of(change: Change) -> str:
    return comparison_path(change.url, change.site_id, change.old_at, change.at)


def replay_link(version: Version, viewer: Viewer) -> str:
    if viewer.launched_collection:
        return replay_url(Capture(pk=version.capture_id), viewer, version.url)
    return settings.REPLAY_URL + replay_path(version.at, version.url)
