"""/cite/TIME/URL: the citation of an archived page, for whoever may replay it."""

from contextlib import suppress
from urllib.parse import unquote, urlsplit
from zlib import crc32

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from access import citations
from access.policy.decision import PUBLIC, visible_resources
from access.replay import responses
from access.replay.links import replay_path, timestamp
from access.replay.lookup import nearest, with_files
from access.replay.missing import missing
from access.replay.request import wanted_by
from acquisition.content import read_body
from acquisition.index.error_pages import is_page
from acquisition.models import Resource
from core.languages.formats import date_format
from core.text import one_line
from crawler.content.html import parse_html
from crawler.content.text import title_of

MAX_HTML_BYTES = 512 << 10  # in which a title is sought
MAX_TITLE = 300


def cite(request: HttpRequest, digits: str) -> HttpResponse:
    """Show the citation of the copy that replay would show."""
    wanted = wanted_by(request, digits)
    resource = nearest(wanted)
    if not resource:
        return missing(wanted)
    stamp = timestamp(resource.at)
    citation = _citation_of(resource)
    context = {
        "citation": citation,
        "downloads": [(each.label, f"/cite/{end}/{stamp}/{resource.url}") for end, each in citations.FORMATS.items()],
        "at": resource.at,
        "asked_for": wanted.when if stamp != digits else None,
        "is_public": visible_resources(PUBLIC).filter(pk=resource.pk).exists(),
    }
    return responses.page("access/replay/cite.html", context)


def citation_file(request: HttpRequest, ending: str, digits: str) -> HttpResponse:
    """Return the citation of the copy of that very second. A file could not say that it cites another."""
    wanted = wanted_by(request, digits, after_slashes=4)
    resource = nearest(wanted)
    if not resource or timestamp(resource.at) != digits:
        return missing(wanted)
    response = citations.download(_citation_of(resource), ending)
    response["Content-Security-Policy"] = responses.RAW
    response["Cache-Control"] = responses.NOT_CACHED
    return response


def _citation_of(resource: Resource) -> citations.Citation:
    at = timezone.localtime(resource.at)
    details = {"url": resource.url, "time": date_format(at, "j F Y, H:i:s T")}
    return citations.Citation(
        key=f"page-{timestamp(at)}-{crc32(resource.url.encode()):08x}",
        title=one_line(_title_of(resource))[:MAX_TITLE] or resource.url,
        url=settings.REPLAY_URL + replay_path(at, resource.url),
        original=resource.url,
        container=str(resource.capture.site),
        note=_("Archived copy of %(url)s, captured %(time)s") % details,
        days=[at.date()],
    )


def _title_of(resource: Resource) -> str:
    """Return a page's title as it was sent, or a file's name. What a browser showed may quote a closed file."""
    if not is_page(resource):
        return unquote(urlsplit(resource.url).path.rpartition("/")[2])
    with suppress(OSError):  # a damaged copy can still be cited by its address
        return title_of(parse_html(*read_body(with_files(resource), MAX_HTML_BYTES)))
    return ""
