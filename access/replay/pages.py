"""The frame around an archived page, its banner, and the ways in."""

from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.views.static import serve

from access import usage_stats
from access.models import Level
from access.policy import previews
from access.policy.decision import PUBLIC, listed, visible_resources
from access.problem_reports import report_link
from access.replay import embeds, memento, misses, repairs, responses
from access.replay.links import parse_timestamp, replay_path, timestamp, typed_url
from access.replay.lookup import dead_end, nearest, versions
from access.replay.missing import missing, offers
from access.replay.request import Wanted, wanted_by
from access.replay.responses import history_link, on_application, page, redirect
from acquisition.models import Capture, Resource
from acquisition.repairs import switch
from collection.models import Site


def to_application(request: HttpRequest) -> HttpResponse:
    return redirect(settings.APP_URL + "/")


def look_up(request: HttpRequest) -> HttpResponse:
    text = request.GET.get("url", "")
    error = ""
    if text:
        try:
            return redirect(f"/web/*/{typed_url(text)}")
        except ValidationError as problem:
            error = problem.messages[0]
    return page("access/replay/look_up.html", {"url": text, "error": error}, 400 if error else 200)


def begin_preview(request: HttpRequest) -> HttpResponse:
    granted = previews.redeem(request.GET.get("ticket", ""))
    grant = granted and _with_repair(request, granted[0])
    if not (granted and grant):
        return page("access/replay/stale_preview.html", {}, 403)
    response = redirect(granted[1])
    previews.set_grant(response, grant)
    return response


def _with_repair(request: HttpRequest, grant: previews.Grant) -> previews.Grant | None:
    """Use up a repair's ticket, which works once. Another preview of the site leaves the browser its repair."""
    if grant.repair:
        secret = switch.redeem(grant.repair)
        return grant._replace(repair=secret) if secret else None
    earlier = previews.grant_of(request)
    return grant._replace(repair=earlier.repair) if earlier and earlier.user == grant.user else grant


def end_preview(request: HttpRequest, digits: str) -> HttpResponse:
    """End the preview, and go on to the same page as everyone else at this computer would get it."""
    wanted = wanted_by(request, digits, after_slashes=4)
    response = redirect(replay_path(wanted.when, wanted.url))
    previews.drop_grant(response)
    return response


def frame(request: HttpRequest, digits: str) -> HttpResponse:
    wanted = wanted_by(request, digits)
    response = _frame(request, wanted, digits)
    if wanted.shared_key:  # this also hides the address from other captures' scripts, in the tab's history
        response["Referrer-Policy"] = "no-referrer"
    return response


def _frame(request: HttpRequest, wanted: Wanted, digits: str) -> HttpResponse:
    resource = _page_for(wanted)
    if not resource:
        return missing(wanted)
    if target := _missing_target(wanted, resource):
        misses.record(wanted.viewer, target.url, wanted.url, is_page=True)
        return missing(target)
    response = page("access/replay/frame.html", _shown(request, wanted, resource, digits))
    memento.mark(response, resource)
    return response


def banner(request: HttpRequest, digits: str) -> HttpResponse:
    """Return a banner, for the frame page to show when the reader has followed a link."""
    wanted = wanted_by(request, digits, after_slashes=5)
    resource = _page_for(wanted)
    target = _missing_target(wanted, resource) if resource else None
    asked = request.headers.get("X-Gleanery-Asked") or digits  # a redirect has the time of its own capture
    context = _shown(request, wanted, resource, asked) if resource and not target else offers(target or wanted)
    return page("access/replay/banner.html", context)


def to_frame(request: HttpRequest, digits: str) -> HttpResponse:
    """Redirect to the frame from a service worker's address, opened in its own tab or before the worker runs."""
    wanted = wanted_by(request, digits)
    return redirect(wanted.path(wanted.when, wanted.url))


def _page_for(wanted: Wanted) -> Resource | None:
    """Return the page that a banner is about. While Repair is on, that may be one which has yet to be fetched."""
    resource = nearest(wanted) or repairs.obtained(wanted)
    if not resource and wanted.repair and wanted.repair.is_on:
        return Resource(capture=wanted.repair.patch.capture, url=wanted.url, at=wanted.when)
    return resource


def _missing_target(wanted: Wanted, resource: Resource) -> Wanted | None:
    """Return the request to which a redirect leads, if replay has nothing for it. A repair may yet fetch that."""
    url = "" if wanted.repair else dead_end(wanted, resource)
    target = replace(wanted, url=url, referrer=wanted.url)
    return target if url and not embeds.player(target, None) else None


def _shown(request: HttpRequest, wanted: Wanted, resource: Resource, asked: str) -> dict[str, Any]:
    """Return the banner's context, and count the use: each page that a reader sees gets one banner."""
    context = _banner(wanted, resource)
    context["asked"] = asked[:14]
    context["asked_for"] = _other_day(asked[:14], resource)
    if not resource.redirect:  # the page that it leads to gets another
        usage_stats.count(request, wanted.viewer, usage_stats.Kind.REPLAYED_PAGE, context["site"])
    return context


def _other_day(digits: str, resource: Resource) -> date | None:
    """Return the day that a timestamp asks for, unless the banner shows that day."""
    try:
        asked = parse_timestamp(digits)
        day = timezone.localdate(asked) if len(digits) > 8 else asked.date()  # a day without a time has no zone
    except (ValueError, OverflowError):
        return None
    return day if digits and day != timezone.localdate(resource.at) else None


def _banner(wanted: Wanted, resource: Resource) -> dict[str, Any]:
    viewer = wanted.viewer
    site = Capture.objects.select_related("site__producer").get(pk=resource.capture_id).site
    as_staff = viewer.preview_site == site.pk
    has_record = Site.objects.filter(listed(viewer), pk=site.pk).exists()
    is_public = viewer == PUBLIC or visible_resources(PUBLIC).filter(pk=resource.pk).exists()
    return {
        "url": wanted.url,
        "at": resource.at,
        "timestamp": timestamp(resource.at, wanted.alone),
        "here": replay_path(resource.at, wanted.url),
        "site": site,
        "as_staff": as_staff,
        "as_launched": viewer.launched_site and Level(viewer.level).label.lower(),
        "is_public": is_public,
        "alone": viewer.only_capture,
        "is_shared": bool(wanted.shared_key),
        "cite": not viewer.only_capture and f"/cite/{timestamp(resource.at)}/{wanted.url}",
        "repair": wanted.repair,
        "repair_page": as_staff and viewer.only_capture and on_application("qa:repair", resource.capture_id),
        "neighbours": not wanted.shared_key and _neighbours(wanted, resource),
        "record": has_record and on_application("catalog:record_of_site", site.pk),
        "history": not as_staff and history_link(resource, site.pk),
        "misses": as_staff and on_application("access:capture_misses", resource.capture_id),
        "site_page": as_staff and on_application("site", site.pk),
        "report": report_link(resource.capture_id, wanted.url),
    }


def _neighbours(wanted: Wanted, resource: Resource) -> dict[str, Any]:
    """Return the previous and the next capture that has a good copy of the page."""
    alone = wanted.viewer.only_capture
    rows = versions(replace(wanted.viewer, only_capture=None), resource.url).filter(status__range=(200, 299))
    rows = rows.exclude(capture=resource.capture_id)
    second = resource.at.replace(microsecond=0)
    start, end = (resource.at, resource.at) if alone else (second, second + timedelta(seconds=1))
    sides = {"previous": rows.filter(at__lt=start).order_by("-at"), "next": rows.filter(at__gte=end).order_by("at")}
    return {
        side: {"at": at, "href": replay_path(at, url, alone=alone and capture)}
        for side, found in sides.items()
        for at, url, capture in found.values_list("at", "url", "capture")[:1]
    }


_FILES = {
    "sw.js": "worker.js",
    "wabac.js": "vendor/wabac-sw.js",
    "feed.js": "feed.js",
    "frame.js": "frame.js",
    "pdfs.js": "pdfs.js",
    "record.js": "record.js",
    "repair.js": "repair.js",
    "modules.js": "modules.js",
    "wombat-mends.js": "wombat-mends.js",
    "gleanery.css": "gleanery.css",
    "icon.svg": "icon.svg",
}


def asset(request: HttpRequest, name: str) -> HttpResponseBase:
    found = finders.find(_FILES[name]) if name in _FILES else None
    if not found:
        raise Http404
    path = Path(found)
    response = serve(request, path.name, document_root=str(path.parent))
    response["Content-Security-Policy"] = responses.CONTAINED
    response["Cache-Control"] = "no-cache"
    return response
