"""Memento (RFC 7089): the TimeGate, the TimeMap, and the headers of a memento."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import format_datetime, parsedate_to_datetime

from django.conf import settings
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase

from access.replay import responses
from access.replay.links import replay_path
from access.replay.lookup import is_good, leads_to_itself, nearest, versions
from access.replay.missing import missing
from access.replay.request import Wanted, wanted_by
from access.replay.responses import NOT_CACHED, for_header, redirect
from acquisition.index.copies import FIELDS, superseded
from acquisition.models import Resource

LINK_FORMAT = "application/link-format"


def mark(response: HttpResponseBase, resource: Resource, modifier: str = "") -> None:
    response["Memento-Datetime"] = _http_date(resource.at)
    response["Link"] = ", ".join([*_about(resource.url), _memento(resource.at, resource.url, "memento", modifier)])


def timegate(request: HttpRequest) -> HttpResponse:
    wanted = wanted_by(request, after_slashes=2)
    if asked := request.headers.get("Accept-Datetime"):
        try:
            when = parsedate_to_datetime(asked)
            wanted = replace(wanted, when=when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC))
        except (ValueError, OverflowError):
            text = "Accept-Datetime must be a date such as: Tue, 05 Nov 2002 20:00:00 GMT\n"
            return _negotiated(HttpResponse(text, "text/plain", 400), wanted.url)
    resource = nearest(wanted)
    if not resource:
        return _negotiated(missing(wanted), wanted.url)
    response = _negotiated(redirect(settings.REPLAY_URL + replay_path(resource.at, resource.url)), wanted.url)
    response["Link"] += ", " + _memento(resource.at, resource.url, "memento")
    return response


def timemap(request: HttpRequest) -> HttpResponseBase:
    wanted = wanted_by(request, after_slashes=4)
    found = mementos(wanted)
    if not found:
        return missing(wanted)
    headers = {"Cache-Control": NOT_CACHED, "Content-Security-Policy": responses.RAW}
    return StreamingHttpResponse(_lines(wanted.url, found), content_type=LINK_FORMAT, headers=headers)


def mementos(wanted: Wanted) -> list[tuple[datetime, str]]:
    """Return the time and URL of each copy to show, oldest first. Errors count only where there is nothing else."""
    rows = list(versions(wanted.viewer, wanted.url).order_by("at").only("key", "redirect", *FIELDS))
    earlier = superseded(rows)
    good: dict[datetime, str] = {}
    errors: dict[datetime, str] = {}
    for row in rows:
        if row.pk not in earlier and not leads_to_itself(row):
            copies = good if is_good(row) else errors
            copies[row.at.replace(microsecond=0)] = row.url
    return list((good or errors).items())


def _lines(url: str, found: list[tuple[datetime, str]]) -> Iterator[str]:
    original, gate, _map = _about(url)
    span = f'from="{_http_date(found[0][0])}"; until="{_http_date(found[-1][0])}"'
    yield f'{original},\n{gate},\n<{_timemap_url(url)}>; rel="self"; type="{LINK_FORMAT}"; {span}'
    for number, (at, own) in enumerate(found, 1):
        ends = [name for name, position in (("first", 1), ("last", len(found))) if number == position]
        yield ",\n" + _memento(at, own, " ".join([*ends, "memento"]))
    yield "\n"


def _negotiated(response: HttpResponse, url: str) -> HttpResponse:
    original, _gate, timemap = _about(url)
    response["Vary"] = "accept-datetime"
    response["Link"] = f"{original}, {timemap}"
    return response


def _about(url: str) -> list[str]:
    return [
        f'<{for_header(url)}>; rel="original"',
        f'<{settings.REPLAY_URL}/web/{for_header(url)}>; rel="timegate"',
        f'<{_timemap_url(url)}>; rel="timemap"; type="{LINK_FORMAT}"',
    ]


def _timemap_url(url: str) -> str:
    return f"{settings.REPLAY_URL}/web/timemap/link/{for_header(url)}"


def _memento(at: datetime, url: str, relation: str, modifier: str = "") -> str:
    address = settings.REPLAY_URL + for_header(replay_path(at, url, modifier))
    return f'<{address}>; rel="{relation}"; datetime="{_http_date(at)}"'


def _http_date(at: datetime) -> str:
    return format_datetime(at.astimezone(UTC), usegmt=True)
