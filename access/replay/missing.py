"""The page for what is not in the archive. It is the same for what was never captured as for what is closed."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse

from access.policy.unlisted_links import neighbours_of
from access.problem_reports import report_link
from access.replay.links import replay_path
from access.replay.lookup import dead_end, nearest, versions
from access.replay.referrers import referring_resource
from access.replay.request import Wanted
from access.replay.responses import page, redirect
from crawler.urls import origin_of, target_of

DATES_OFFERED = 3  # on each side of the wanted time
MAX_STEPS_UP = 6


def missing(wanted: Wanted) -> HttpResponse:
    context = offers(wanted)
    return redirect(context["onward"]) if context.get("onward") else page("access/replay/missing.html", context, 404)


def nothing_here(request: HttpRequest, exception: Exception) -> HttpResponse:
    return page("access/replay/missing.html", {}, 404)


def offers(wanted: Wanted) -> dict[str, Any]:
    """Return other dates of the page itself, or else of the nearest page above it, and a way to report it."""
    if wanted.shared_key:
        return {"url": wanted.url, "is_shared": True, "onward": _onward(wanted)}
    context: dict[str, Any] = {"url": wanted.url, "alone": wanted.viewer.only_capture}
    anywhere = replace(wanted, viewer=replace(wanted.viewer, only_capture=None))
    for url in _upwards(wanted.url):
        found = nearest(replace(anywhere, url=url))
        if found and not dead_end(anywhere, found):
            rows = versions(anywhere.viewer, found.url).filter(status__lt=400).values_list("at", "url")
            earlier = rows.filter(at__lt=wanted.when).order_by("-at")[:DATES_OFFERED]
            later = rows.filter(at__gte=wanted.when).order_by("at")[:DATES_OFFERED]
            if dates := {replay_path(at, own): at for at, own in sorted([*earlier, *later])}:
                report = report_link(found.capture_id, wanted.url)
                return context | {"offered": url, "dates": dates, "report": report}
    if leading_here := referring_resource(wanted):
        context["report"] = report_link(leading_here.capture_id, wanted.url)
    return context


def _onward(wanted: Wanted) -> str:
    """Return the address of a page that an unlisted link has in another of its captures, or ""."""
    keys = neighbours_of(wanted.shared_key)
    others = replace(wanted, viewer=replace(wanted.viewer, only_capture=None, shared=frozenset(keys)))
    found = nearest(others) if keys else None
    if not found or found.capture_id not in keys or dead_end(others, found):
        return ""
    return replay_path(found.at, wanted.url, alone=keys[found.capture_id])


def _upwards(url: str) -> list[str]:
    steps = target_of(url).partition("?")[0].strip("/").split("/")
    folders = ["".join(f"/{step}" for step in steps[:depth]) for depth in range(min(len(steps), MAX_STEPS_UP), 0, -1)]
    return list(dict.fromkeys([url, *(origin_of(url) + folder for folder in folders), origin_of(url) + "/"]))
