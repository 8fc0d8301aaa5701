"""The replay host's own pages: the frame with its banner, the list of dates, and "not archived"."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from access import previews
from access.addresses import replay_path, timestamp
from access.decision import PUBLIC, visible_captures
from access.replay import policies
from access.replay.lookup import nearest, versions, wanted_time, wanted_url

MOST_DATES = 2000


def to_application(request: HttpRequest) -> HttpResponse:
    return _redirect(settings.APP_URL + "/")


def begin_preview(request: HttpRequest) -> HttpResponse:
    if not (granted := previews.redeem(request.GET.get("ticket", ""))):
        return _page("access/stale_preview.html", {}, 403)
    site_id, destination = granted
    response = _redirect(destination)
    previews.open_site(response, site_id, secure=settings.REPLAY_URL.startswith("https://"))
    return response


def frame(request: HttpRequest, digits: str) -> HttpResponse:
    url = wanted_url(request)
    if not (resource := nearest(request, url, wanted_time(digits))):
        return missing(request, url)
    site = resource.capture.site
    is_public = visible_captures(PUBLIC).filter(pk=resource.capture_id).exists()
    # The record is the catalogue's, a row above: link to it by name.
    about = reverse("catalog:record_of_site" if is_public else "site", args=[site.pk], urlconf=settings.ROOT_URLCONF)
    context = {"url": url, "at": resource.at, "timestamp": timestamp(resource.at), "site": site}
    return _page("access/frame.html", context | {"is_public": is_public, "about": settings.APP_URL + about})


def to_frame(request: HttpRequest, digits: str) -> HttpResponse:
    """An address for the service worker, from a browser that does not have the worker yet."""
    return _redirect(replay_path(wanted_time(digits), wanted_url(request)))


def latest(request: HttpRequest) -> HttpResponse:
    url = wanted_url(request, after_slashes=2)
    resource = nearest(request, url, timezone.now())
    return _redirect(replay_path(resource.at, resource.url)) if resource else missing(request, url)


def calendar(request: HttpRequest) -> HttpResponse:
    url = wanted_url(request)
    rows = versions(request, url).order_by("-at").values_list("capture", "at", "url")[:MOST_DATES]
    dates = {capture: (at, replay_path(at, found)) for capture, at, found in rows}
    return _page("access/calendar.html", {"url": url, "dates": dates.values()}) if dates else missing(request, url)


def missing(request: HttpRequest, url: str, template: str = "access/missing.html") -> HttpResponse:
    """The same for what was never captured as for what is withheld."""
    return _page(template, {"url": url}, 404)


def nothing_here(request: HttpRequest, exception: Exception) -> HttpResponse:
    return missing(request, "")


def _page(template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    text = render_to_string(template, context | {"institution": settings.INSTITUTION, "app_url": settings.APP_URL})
    headers = {"Content-Security-Policy": policies.CONTAINED, "Cache-Control": "private, no-cache"}
    return HttpResponse(text, status=status, headers=headers)


def _redirect(location: str) -> HttpResponse:
    return HttpResponse(status=302, headers={"Location": location})  # Django's own would encode the URL again
