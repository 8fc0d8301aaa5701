"""/web/TIMESTAMPid_/URL: an archived response, unchanged but for its Content-Encoding.

The service worker asks for the same under another modifier, and gets it as a browser would have understood it.
"""

import logging
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from access.replay import embeds, films, for_worker, headers, memento, misses, parameters, pictures, repairs, responses
from access.replay.languages import for_reader
from access.replay.lookup import is_good, nearest, with_files
from access.replay.referrers import as_its_page_wrote_it
from access.replay.request import Wanted, wanted_by
from access.replay.responses import NOT_CACHED, page, redirect
from acquisition.content import Archived
from acquisition.models import Resource
from core.web.ranges import wanted_range
from core.web.streaming import PausableResponse
from crawler.content.bodies import is_whole_file
from crawler.content.feeds import is_feed
from crawler.links import MAX_PARSED_BYTES, film_format
from crawler.request_bodies import fields_of
from crawler.surt import request_digest
from crawler.warc.reader import DamagedRecordError

FOR_WORKER = "rec_"  # the modifier with which wabac.js asks: static/frame.js names it too
IS_FEED = "X-Gleanery-Feed"  # a header, on which static/worker.js shows a reader the feed's list
READ_AHEAD = 256 * 1024  # so that damage to all but long files is known before the reply begins
SKIPPED_AHEAD = 128  # blocks that lie before the wanted part

log = logging.getLogger(__name__)


def raw(request: HttpRequest, digits: str, modifier: str) -> HttpResponseBase:
    wanted = replace(wanted_by(request, digits), is_verbatim=modifier != FOR_WORKER)
    if request.method not in ("GET", "HEAD"):
        sent = request.META.get("CONTENT_TYPE", ""), request.body
        fields = tuple(fields_of(*sent))
        wanted = replace(wanted, method=request.method or "", request_digest=request_digest(*sent), fields=fields)
    may_be_player = not wanted.is_verbatim and wanted.method == "GET" and _is_page(request)
    if may_be_player and (own_page := embeds.without_player(wanted)):
        wanted = own_page
        may_be_player = False
    # An archived service worker would take over from ours.
    resource = None if "HTTP_SERVICE_WORKER" in request.META else nearest(wanted)
    if may_be_player and (player := for_reader(request, lambda: embeds.player(wanted, resource))):
        player["Content-Security-Policy"] = responses.RAW
        return player
    if not (wanted.is_verbatim or (resource and is_good(resource))) and (meant := as_its_page_wrote_it(wanted)):
        return redirect(wanted.path(wanted.when, meant, modifier))
    if wanted.repair and "HTTP_SERVICE_WORKER" not in request.META and repairs.lacks(wanted, resource):
        obtained = repairs.obtain(request, wanted)
        if isinstance(obtained, HttpResponse):
            return obtained
        resource = obtained or resource
    if not wanted.is_verbatim and (not resource or resource.status == 429 or resource.status >= 500):
        resource = pictures.at_another_size(wanted) or resource
    if not wanted.repair and (not resource or resource.status >= 400):  # a repair keeps a list of its own
        misses.record(wanted.viewer, wanted.url, wanted.referrer, _is_page(request))
    response = _answer(request, wanted, resource, modifier) if resource else _missing(request, wanted)
    response["Content-Security-Policy"] = responses.RAW
    response["Cache-Control"] = NOT_CACHED
    if wanted.shared_key:
        response["X-Robots-Tag"] = "noindex, nofollow"
    if modifier == FOR_WORKER and response.status_code > 400 and response.status_code != 404:
        # wabac.js would put an error page of its own in place of this one. It takes the status from this header.
        response["X-Redirect-Status"] = response.status_code
        response.status_code = 200
    return response


def _is_page(request: HttpRequest) -> bool:
    return request.META.get("HTTP_ACCEPT", "").startswith("text/html")


def _missing(request: HttpRequest, wanted: Wanted) -> HttpResponse:
    return _own_page(request, wanted, "access/replay/missing_inside.html", 404)


def _own_page(request: HttpRequest, wanted: Wanted, template: str, status: int) -> HttpResponse:
    """Return a page of ours in place of a record. Programs and archived scripts always get the same one."""
    respond = partial(page, template, {"url": wanted.url}, status)
    return for_reader(request, respond) if _is_page(request) and not wanted.is_verbatim else respond()


def _answer(request: HttpRequest, wanted: Wanted, resource: Resource, modifier: str) -> HttpResponseBase:
    if "html" in resource.mime and _ends_in_slash(resource.url) != _ends_in_slash(wanted.url):
        return redirect(wanted.path(resource.at, resource.url, modifier))  # or its relative links would go astray
    response: HttpResponseBase
    if resource.redirect:
        response = redirect(wanted.path(resource.at, resource.redirect, modifier))
    else:
        try:
            response = _body(request, wanted, with_files(resource) if resource.pk else resource)
        except OSError as error:
            log.error("%s cannot be read from %s: %r", resource.url, resource.file.name, error)
            return _own_page(request, wanted, "access/replay/damaged.html", 503)
    if not wanted.is_verbatim and isinstance(response, HttpResponse) and response.status_code == 200:
        _renumber(response, wanted)
        if resource.pk:  # what a repair has just fetched has no renditions yet
            response.content = films.narrowed(response.content, resource, wanted)
        response["Content-Length"] = len(response.content)
    memento.mark(response, resource, modifier)
    if not wanted.is_verbatim:
        del response["Link"]  # a script would take it for the site's
    return response


def _renumber(response: HttpResponse, wanted: Wanted) -> None:
    if numbers := parameters.counters(parameters.query_of(wanted.url)) | parameters.counters(list(wanted.fields)):
        response.content = parameters.renumbered(response.content, numbers)


def _ends_in_slash(url: str) -> bool:
    return url.partition("?")[0].endswith("/") or url.count("/") < 3


def _body(request: HttpRequest, wanted: Wanted, resource: Resource) -> HttpResponseBase:
    archived = Archived(resource)
    with ExitStack() as on_failure:
        on_failure.callback(archived.close)
        size = None if archived.is_packed() else resource.size
        on_failure.pop_all()
    # An earlier release indexed such a record as a 206.
    is_all = resource.status in (200, 206) and is_whole_file(archived.header("Content-Range"), resource.size)
    status = 200 if is_all else resource.status
    part = wanted_range(request.META.get("HTTP_RANGE", ""), size) if size and status == 200 else None
    if part is not None and not part:
        archived.close()
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    blocks = _read(archived, part)
    start, is_whole = _read_ahead(blocks)
    if is_whole and size and len(start) < len(part or range(size)):
        raise DamagedRecordError(resource.file.name)  # it ends early
    stated_type = content_type = archived.header("Content-Type")
    if not (wanted.is_verbatim or part or status == 206):
        content_type, start, is_whole = for_worker.prepared(
            for_worker.Body(stated_type, start, is_whole), blocks, wanted
        )
    response: HttpResponseBase = HttpResponse(start) if is_whole else PausableResponse(_joined([start], blocks))
    response.status_code = status if 200 <= status < 600 and status != 304 else 502
    headers.describe(response, archived)
    if content_type != stated_type:
        response["Content-Type"] = content_type
    if is_all:
        del response["Content-Range"]
    if not wanted.is_verbatim or wanted.destination == "data":  # the worker asks for a range by the plain address
        headers.enclose(response, archived, wanted, resource)
    if status == 200 and not part and is_feed(start):
        response[IS_FEED] = "1"
    if is_whole or size:
        response["Content-Length"] = len(start) if is_whole else len(part or range(size or 0))
    if size and status == 200:
        response["Accept-Ranges"] = "bytes"
    if part:
        response.status_code = 206
        response["Content-Range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    return response


def _read(archived: Archived, part: range | None) -> Generator[bytes]:
    with closing(archived):
        yield from archived.part(part) if part else archived


def _joined(start: list[bytes], rest: Generator[bytes]) -> Iterator[bytes]:
    """Yield the start, which is let go at once, and then the rest."""
    with closing(rest):
        yield start.pop()
        yield from rest


def _read_ahead(blocks: Iterator[bytes]) -> tuple[bytes, bool]:
    """Return the first blocks, and whether they are all. A film's manifest is read whole."""
    start = bytearray()
    for number, block in enumerate(blocks):
        start += block
        if not start and number > SKIPPED_AHEAD:  # the film has no map yet, and no page may wait while it is read
            return b"", False
        if len(start) > READ_AHEAD and (len(start) > MAX_PARSED_BYTES or not film_format(bytes(start[:4096]))):
            return bytes(start), False
    return bytes(start), True
