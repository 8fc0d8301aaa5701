"""What a replay address asks for."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from django.http import Http404, HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from access.models.links import PAGE_KEY_DIGITS
from access.policy import previews
from access.policy.unlisted_links import viewer_by_page_key
from access.policy.viewers import Viewer, level_of, viewer_of
from access.replay.links import parse_timestamp, replay_path
from acquisition.models import Repair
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
    repair: Repair | None = None  # if the address and the browser are those of its reviewer
    shared_key: str = ""  # of a page of an unlisted link
    referrer: str = ""  # the archived URL of the page that asks, by the browser's word
    destination: str = ""  # what it is for: a page, or as in the Fetch standard, such as a script or an image

    @property
    def alone(self) -> int | str | None:
        """Return what follows the timestamp in this replay's addresses."""
        return self.repair.key if self.repair else self.shared_key or self.viewer.only_capture

    def path(self, at: datetime, url: str, modifier: str = "") -> str:
        """Return an address that stays within the same capture, if one is being replayed alone."""
        return replay_path(at, url, modifier, self.alone)


def wanted_by(request: HttpRequest, digits: str = "", after_slashes: int = 3) -> Wanted:
    """Read a replay address. `digits` are its timestamp, and the URL follows `after_slashes` slashes of the path."""
    try:
        when = parse_timestamp(digits[:14]) if digits else timezone.now()
    except ValueError:
        raise Http404 from None
    referrer = request.META.get("HTTP_X_PROXY_REFERER", "")
    url = _url_in(request, after_slashes)
    key = digits[14:]
    if len(key) == PAGE_KEY_DIGITS:  # no cookie counts here, so staff see what those with the link see
        sharer = viewer_by_page_key(key, level_of(request))
        if not sharer:
            raise Http404
        return Wanted(sharer, url, when, shared_key=key, referrer=referrer, destination=_destination(request))
    viewer = viewer_of(request)
    repair = _repair_with(key)
    if key:
        viewer = replace(viewer, only_capture=repair.patch.capture_id if repair else int(key))
    own = repair if repair and _is_reviewers(request, viewer, repair) else None
    return Wanted(viewer, url, when, repair=own, referrer=referrer, destination=_destination(request))


def _destination(request: HttpRequest) -> str:
    if stated := request.META.get("HTTP_X_GLEANERY_DESTINATION"):  # by static/worker.js
        return stated
    return "page" if request.META.get("HTTP_ACCEPT", "").startswith("text/html") else ""


def repair_by(request: HttpRequest, key: str) -> Repair | None:
    """Return the repair with this key, if the request comes from its reviewer's browser."""
    repair = _repair_with(key)
    return repair if repair and _is_reviewers(request, viewer_of(request), repair) else None


def _repair_with(key: str) -> Repair | None:
    return Repair.objects.select_related("patch__capture").filter(key=key).first() if key.startswith("0") else None


def _is_reviewers(request: HttpRequest, viewer: Viewer, repair: Repair) -> bool:
    """Return whether the cookie is the repair's. Other captures' scripts send it too, but do not know the key."""
    grant = previews.grant_of(request)
    if not (grant and repair.browser and viewer.preview_site == repair.patch.capture.site_id):
        return False
    return grant.user == repair.patch.requested_by_id and constant_time_compare(grant.repair, repair.browser)


def _url_in(request: HttpRequest, after_slashes: int) -> str:
    """Return the URL from the path as it was sent. Django's path has lost the difference between %2F and /."""
    target = request.META.get("RAW_URI") or request.get_full_path()
    text = _SCHEME.sub(lambda found: (found[1] or "http:") + "//", target.split("/", after_slashes)[-1], count=1)
    if url := resolve("http://invalid/", text):
        return url
    raise Http404
