"""From a replay address to the resource that answers it."""

import re
from datetime import datetime

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.utils import timezone

from access.addresses import parse_timestamp
from access.decision import visible_resources
from access.previews import viewer_of
from acquisition.models import Resource
from crawler.keys import url_key
from crawler.urls import resolve

NEIGHBOURS = 20  # on each side of the wanted time
_SCHEME = re.compile(r"^(https?:)?/*", re.IGNORECASE)  # a proxy may have merged its slashes


def wanted_url(request: HttpRequest, after_slashes: int = 3) -> str:
    """From the path as it was sent: Django's has lost the difference between %2F and /."""
    target = request.META.get("RAW_URI") or request.get_full_path()
    text = _SCHEME.sub(lambda found: (found[1] or "http:") + "//", target.split("/", after_slashes)[-1], count=1)
    if url := resolve("http://invalid/", text):
        return url
    raise Http404


def wanted_time(digits: str) -> datetime:
    try:
        return parse_timestamp(digits) if digits else timezone.now()
    except ValueError:
        raise Http404 from None


def versions(request: HttpRequest, url: str) -> QuerySet[Resource]:
    return visible_resources(viewer_of(request)).filter(key=url_key(url))


def nearest(request: HttpRequest, url: str, when: datetime) -> Resource | None:
    """A page rather than an error, this very URL rather than one like it, and then the nearest in time.

    Never a redirect to the URL itself, which would lead round in a circle.
    """
    rows = versions(request, url).select_related("file", "original__file")
    around = [
        *rows.filter(at__gte=when).order_by("at")[:NEIGHBOURS],
        *rows.filter(at__lt=when).order_by("-at")[:NEIGHBOURS],
    ]

    def distance(row: Resource) -> tuple[object, ...]:
        return row.status >= 400, row.url != url, abs(row.at.replace(microsecond=0) - when), -row.pk

    return min((row for row in around if row.redirect != url), key=distance, default=None)
