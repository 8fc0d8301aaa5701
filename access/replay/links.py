"""Addresses on the replay host."""

import re
from datetime import UTC, datetime
from urllib.parse import urlencode

from django.conf import settings
from django.urls import reverse

from access.policy.viewers import Viewer
from acquisition.models import Capture
from collection.sites.seed_keys import clean_seed
from crawler.urls import MAX_SEED_LENGTH, resolve, route_of, without_route

_EARLIEST = "00000101000000"
_REPLAY_PREFIX = re.compile(r"^(https?://)?[^/]*/web/(\d+([a-z]+_)?/|\d*(\*|%2[Aa])/|(?=https?:))")


def timestamp(at: datetime, alone: int | str | None = None) -> str:
    """Return 14 digits. The id of a capture that is replayed `alone` follows them, and so travels with every link.

    The key of a repair, or of a page of an unlisted link, can stand in for the id.
    """
    return f"{at.astimezone(UTC):%Y%m%d%H%M%S}".zfill(14) + str(alone or "")


def parse_timestamp(digits: str) -> datetime:
    """Parse up to 14 digits; fewer mean the start of the year, month or day. Raises ValueError."""
    return datetime.strptime(digits + _EARLIEST[len(digits) :], "%Y%m%d%H%M%S").replace(tzinfo=UTC)


def replay_path(at: datetime, url: str, modifier: str = "", alone: int | str | None = None) -> str:
    return f"/web/{timestamp(at, alone)}{modifier}/{url}"


def entry_path(capture: Capture, url: str = "", *, alone: bool = False, key: str = "") -> str:
    """Return the path of a page in the capture. The front page is opened at the seed's #/route."""
    if url in ("", capture.entry_url):
        url = capture.entry_url + route_of(capture.seed_url)
    return replay_path(capture.at, url, alone=key or (capture.pk if alone else None))


def replay_url(capture: Capture, viewer: Viewer | None = None, url: str = "") -> str:
    """Return the address of the capture's front page, or of `url` in it.

    For someone who previews as the public, it leads through the page that opens the site for them.
    """
    if viewer and viewer.launched_collection:
        query = {"as": "public"} if url in ("", capture.entry_url) else {"as": "public", "url": url}
        return reverse("access:preview", args=[capture.pk]) + "?" + urlencode(query)
    return settings.REPLAY_URL + entry_path(capture, url)


def calendar_link(capture: Capture, viewer: Viewer, url: str = "") -> str:
    """Return the address of the same page's calendar, reached as `replay_url` reaches the page itself."""
    if viewer.launched_collection:
        return replay_url(capture, viewer, url) + "&calendar"
    return calendar_url(url or capture.entry_url)


def calendar_url(url: str) -> str:
    return f"{settings.REPLAY_URL}/web/*/{url}"


def typed_url(text: str) -> str:
    """Return the URL that a person means, who may have pasted a replay address. Raises ValidationError."""
    text = text.strip()
    replay_host = settings.REPLAY_URL.partition("://")[2]
    if text.removeprefix("https://").removeprefix("http://").startswith((replay_host, "/web/")):
        text = _REPLAY_PREFIX.sub("", text)
    if len(text) > MAX_SEED_LENGTH:  # too long for a seed, but not for a resource
        return resolve(text, text) or clean_seed(text)
    return without_route(clean_seed(text))
