"""Replay while Repair is on: what the capture lacks is asked of the crawler, and shown when it has come.

No thread waits for it. The reply says that it is coming, and the service worker asks again (static/worker.js).
"""

import json
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from django.http import HttpRequest, HttpResponse

from access.replay import parameters
from access.replay.lookup import is_good, posted_alike
from access.replay.request import Wanted, repair_by
from access.replay.responses import page
from acquisition.index.error_pages import is_named_as_file, is_page
from acquisition.models import RepairItem, Resource
from acquisition.repairs import items
from collection.permissions import Ability, collections_for
from crawler.asks import Kind, sendable_headers
from crawler.urls import resolve

COMING = "X-Repair-Coming"


def lacks(wanted: Wanted, resource: Resource | None) -> bool:
    """Return whether the capture has no true answer. Replay would otherwise make do with another request's."""
    if not (resource and is_good(resource)):
        return True
    if wanted.method != "GET":
        return not posted_alike(wanted)
    return is_page(resource) and is_named_as_file(wanted.url)


def obtained(wanted: Wanted) -> Resource | None:
    """Return what the repair has already fetched."""
    return items.resource_of(wanted.repair, items.find(wanted.repair, *_digests(wanted))) if wanted.repair else None


def obtain(request: HttpRequest, wanted: Wanted) -> Resource | HttpResponse | None:
    """Return what the repair has fetched, or a reply which says that it is coming, or None if it will not come."""
    repair = wanted.repair
    if not repair:
        return None
    item = items.find(repair, *_digests(wanted))
    if repair.is_on and item:
        items.retry_if_due(item)
    elif repair.is_on and _may_still_review(wanted):
        item = items.ask_for(_item_for(request, wanted))
    if item and item.state in RepairItem.UNDER_WAY and repair.patch.is_under_way:
        return HttpResponse(status=404, headers={COMING: "yes", "Cache-Control": "no-store"})
    return items.resource_of(repair, item)


def counter(request: HttpRequest, key: str) -> HttpResponse:
    return page("access/replay/repair_counter.html", {"repair": repair_by(request, key)})


def _may_still_review(wanted: Wanted) -> bool:
    assert wanted.repair
    user = wanted.repair.patch.requested_by
    return bool(user and collections_for(user, Ability.REVIEW).filter(sites=wanted.viewer.preview_site).exists())


def _digests(wanted: Wanted) -> tuple[str, str]:
    """Return the digest of the request, and one that leaves out its counters and tokens."""
    fields = list(wanted.fields)
    body = parameters.steady(fields) if parameters.passing(fields) else wanted.request_digest
    query = parameters.query_of(wanted.url)
    address = (urlsplit(wanted.url)[:3], parameters.steady(query)) if parameters.passing(query) else wanted.url
    if address != wanted.url and not parameters.steady(query):
        address = wanted.url.partition("?")[0]
    own = items.digest_of(wanted.method, wanted.url, wanted.request_digest)
    return own, items.digest_of(wanted.method, address, body)


def _item_for(request: HttpRequest, wanted: Wanted) -> RepairItem:
    """Describe a request. Its headers are those that the worker names, since a proxy of ours may have added others."""
    assert wanted.repair
    told = _told_by_worker(request)
    kind = told.get("kind")
    if kind not in list(Kind):
        kind = Kind.PAGE if request.META.get("HTTP_ACCEPT", "").startswith("text/html") else Kind.DATA
    headers = sendable_headers(told.get("headers")) if kind == Kind.DATA else {}
    if wanted.method != "GET":
        headers |= sendable_headers({"content-type": request.META.get("CONTENT_TYPE", "")})
    referrer = request.META.get("HTTP_X_PROXY_REFERER", "")
    digest, likeness = _digests(wanted)
    return RepairItem(
        repair=wanted.repair,
        url=wanted.url,
        page=resolve(referrer, referrer) or wanted.repair.patch.capture.entry_url,
        kind=str(kind),
        method=wanted.method[:10],
        headers=headers,
        body=b"" if wanted.method == "GET" else request.body,
        digest=digest,
        likeness=likeness,
    )


def _told_by_worker(request: HttpRequest) -> dict[str, object]:
    with suppress(ValueError, RecursionError):
        told = json.loads(unquote(request.META.get("HTTP_X_REPAIR_REQUEST", "")))
        if isinstance(told, dict):
            return told
    return {}
