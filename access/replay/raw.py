"""/web/TIMESTAMPid_/URL: an archived response, unchanged but for its Content-Encoding."""

from datetime import UTC
from email.utils import format_datetime

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from access.addresses import replay_path
from access.replay import policies
from access.replay.lookup import nearest, wanted_time, wanted_url
from access.replay.pages import missing
from acquisition.models import Resource
from acquisition.records import Archived

# Every other archived header is left out: it would speak for the replay host (Set-Cookie, Strict-Transport-Security).
_KEPT_HEADERS = ("Content-Type", "Content-Disposition", "Content-Language", "Last-Modified")


def raw(request: HttpRequest, digits: str) -> HttpResponseBase:
    url, when = wanted_url(request), wanted_time(digits)
    resource = nearest(request, url, when)
    response = _response(resource) if resource else missing(request, url, "access/missing_inside.html")
    response["Content-Security-Policy"] = policies.RAW
    response["Cache-Control"] = "private, no-cache"  # a change of access takes effect at once
    if resource:
        response["Memento-Datetime"] = format_datetime(resource.at.astimezone(UTC), usegmt=True)
    return response


def _response(resource: Resource) -> HttpResponseBase:
    if resource.redirect:
        return HttpResponse(status=302, headers={"Location": replay_path(resource.at, resource.redirect, "id_")})
    archived = Archived(resource)
    response = StreamingHttpResponse(archived, status=resource.status if 200 <= resource.status < 600 else 502)
    del response["Content-Type"]
    for name in _KEPT_HEADERS:
        if (value := " ".join(archived.header(name).split())) and value.isprintable():
            response[name] = value
    if not archived.encoding:
        response["Content-Length"] = resource.size
    return response
