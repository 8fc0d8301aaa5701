"""Memento (RFC 7089): the TimeGate, the TimeMap, and the headers of a memento."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from itertools import islice

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from access.policy.sifting import visible_in_order
from access.replay import responses
from access.replay.links import replay_path, timestamp
from access.replay.lookup import is_good, leads_to_itself, nearest
from access.replay.missing import missing
from access.replay.request import Wanted, wanted_by
from access.replay.responses import NOT_CACHED, for_header, redirect
from acquisition.index.copies import FIELDS, superseded
from acquisition.models import Resource
from core.db.id_lists import among
from crawler.surt import url_key

LINK_FORMAT = "application/link-format"
MAX_COPIES = 10_000  # in one TimeMap or calendar: over a year of hourly captures
# By default nginx answers 502 to a reply whose headers pass 4 KB. The rest is for those that are added after Link.
HEADER_BYTES = 3600


def mark(response: HttpResponseBase, resource: Resource, modifier: str = "") -> None:
    response["Memento-Datetime"] = _http_date(resource.at)
    _set_links(response, [*_about(resource.url), _memento(resource.at, resource.url, "memento", modifier)])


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
    response = redirect(settings.REPLAY_URL + replay_path(resource.at, resource.url))
    return _negotiated(response, wanted.url, _memento(resource.at, resource.url, "memento"))


def timemap(request: HttpRequest, digits: str = "") -> HttpResponse:
    """List a page's copies, the oldest first. A long list comes in parts, and `digits` are where a later one begins."""
    wanted = wanted_by(request, digits, after_slashes=5 if digits else 4)
    rows, rest = copies_of(wanted, since=wanted.when if digits else None)
    found = mementos(rows)
    if not (found or rest):
        return missing(wanted)
    headers = {"Cache-Control": NOT_CACHED, "Content-Security-Policy": responses.RAW}
    links = _links(wanted.url, found, digits, rest)
    return HttpResponse(",\n".join(links) + "\n", content_type=LINK_FORMAT, headers=headers)


def copies_of(
    wanted: Wanted, *, since: datetime | None = None, until: datetime | None = None
) -> tuple[list[Resource], datetime | None]:
    """Return a page's visible copies, oldest first, and the second at which to go on if there are too many.

    They are the first from `since`, or else the last up to the end of the second `until`. A file that thousands of
    sites load has millions.
    """
    rows = Resource.objects.filter(key=url_key(wanted.url), method="GET", is_orphan=False)
    if since:
        rows = rows.filter(at__gte=since)
    if until:
        rows = rows.filter(at__lte=until.replace(microsecond=999_999))
    order = ("-at", "-pk") if until else ("at", "pk")
    found = list(islice(visible_in_order(wanted.viewer, rows, order, MAX_COPIES + 1), MAX_COPIES + 1))
    seconds = [at.replace(microsecond=0) for at, _pk in found]
    rest = None
    if len(found) > MAX_COPIES:
        rest = seconds[-1]
        if rest == seconds[0]:  # all in one second, which shows as one copy
            rest += timedelta(seconds=-1 if until else 1)
    ids = [pk for (_at, pk), second in zip(found, seconds, strict=True) if second != rest]
    chosen = Resource.objects.filter(pk__in=among(ids)).only("key", "redirect", *FIELDS)
    return list(chosen.order_by("at", "pk")), rest


def mementos(rows: list[Resource]) -> list[tuple[datetime, str]]:
    """Return the time and URL of each copy to show, oldest first. Errors count only where there is nothing else."""
    earlier = superseded(rows)
    good: dict[datetime, str] = {}
    errors: dict[datetime, str] = {}
    for row in rows:
        if row.pk not in earlier and not leads_to_itself(row):
            copies = good if is_good(row) else errors
            copies[row.at.replace(microsecond=0)] = row.url
    return list((good or errors).items())


def _links(url: str, found: list[tuple[datetime, str]], digits: str, rest: datetime | None) -> Iterator[str]:
    """Yield a TimeMap's links. Its parts are linked as in section 5.1.1 of the RFC."""
    yield from _about(url)[:2]
    span = f'; from="{_http_date(found[0][0])}"; until="{_http_date(found[-1][0])}"' if found else ""
    yield f'<{_timemap_url(url, digits)}>; rel="self"; type="{LINK_FORMAT}"{span}'
    if rest:
        yield f'<{_timemap_url(url, timestamp(rest))}>; rel="timemap"; type="{LINK_FORMAT}"; from="{_http_date(rest)}"'
    for number, (at, own) in enumerate(found, 1):
        ends = {"first": number == 1 and not digits, "last": number == len(found) and not rest}
        relations = [name for name, is_so in ends.items() if is_so]
        yield _memento(at, own, " ".join([*relations, "memento"]))


def _negotiated(response: HttpResponse, url: str, *further: str) -> HttpResponse:
    original, _gate, timemap = _about(url)
    response["Vary"] = "accept-datetime"
    _set_links(response, [original, timemap, *further])
    return response


def _set_links(response: HttpResponseBase, links: list[str]) -> None:
    """Send as many of the first links as a proxy has room for. Each repeats the URL, which can be long."""
    room = HEADER_BYTES - len(response.serialize_headers())
    while links and len(", ".join(links)) > room:
        links = links[:-1]
    if links:
        response["Link"] = ", ".join(links)


def _about(url: str) -> list[str]:
    return [
        f'<{for_header(url)}>; rel="original"',
        f'<{settings.REPLAY_URL}/web/{for_header(url)}>; rel="timegate"',
        f'<{_timemap_url(url)}>; rel="timemap"; type="{LINK_FORMAT}"',
    ]


def _timemap_url(url: str, digits: str = "") -> str:
    part = f"from/{digits}" if digits else "link"
    return f"{settings.REPLAY_URL}/web/timemap/{part}/{for_header(url)}"


def _memento(at: datetime, url: str, relation: str, modifier: str = "") -> str:
    address = settings.REPLAY_URL + for_header(replay_path(at, url, modifier))
    return f'<{address}>; rel="{relation}"; datetime="{_http_date(at)}"'


def _http_date(at: datetime) -> str:
    return format_datetime(at.astimezone(UTC), usegmt=True)
