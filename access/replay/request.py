"""What a replay address asks for."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from django.http import Http404, HttpRequest
from django.utils import timezone

from access.policy.viewers import Viewer, viewer_of
from access.replay.links import parse_timestamp, replay_path
from crawler.urls import resolve

_SCHEME = re.compile(r"^(https?:)?/*", re.IGNORECASE)  # a proxy may have merged its slashes


@dataclass(frozen=True)
class Wanted:
    viewer: Viewer
    url: str
    when: datetime
    method: str = "GET"
    request_digest: str = ""
    fields: tuple[tuple[str, str], ...] = ()  # of its body
    is_verbatim: bool = False  # a program cites a record by its time, and must get that very one

    def path(self, at: datetime, url: str, modifier: str = "") -> str:
        """Return an address that stays within the same capture, if one is being replayed alone."""
        return replay_path(at, url, modifier, self.viewer.only_capture)


def wanted_by(request: HttpRequest, digits: str = "", after_slashes: int = 3) -> Wanted:
    """Read a replay address. `digits` are its timestamp, and the URL follows `after_slashes` slashes of the path."""
    try:
        when = parse_timestamp(digits[:14]) if digits else timezone.now()
    except ValueError:
        raise Http404 from None
    viewer = viewer_of(request)
    if digits[14:]:
        viewer = replace(viewer, only_capture=int(digits[14:]))
    return Wanted(viewer, _url_in(request, after_slashes), when)


def _url_in(request: HttpRequest, after_slashes: int) -> str:
    """Return the URL from the path as it was sent. Django's path has lost the difference between %2F and /."""
    target = request.META.get("RAW_URI") or request.get_full_path()
    text = _SCHEME.sub(lambda found: (found[1] or "http:") + "//", target.split("/", after_slashes)[-1], count=1)
    if url := resolve("http://invalid/", text):
        return url
    raise Http404
