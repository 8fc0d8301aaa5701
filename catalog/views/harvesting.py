"""What machines read: OAI-PMH, the sitemap and the feeds. They see what the public sees, wherever they are."""

from collections.abc import Iterator
from math import ceil

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from access.policy.decision import visible_collections
from access.policy.listings import shown_in
from catalog.formats.xml import Element, add, root, utc, xml_response
from catalog.models import Record
from catalog.oai.verbs import reply_to
from catalog.records.publication import public_records
from collection.models import InformationPage

PER_SITEMAP = 10_000  # the protocol allows 50,000, which would be slow to serve
PER_FEED = 50
_SITEMAP = "http://www.sitemaps.org/schemas/sitemap/0.9"
_ATOM = "http://www.w3.org/2005/Atom"


@login_not_required
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def oai(request: HttpRequest) -> HttpResponse:
    return xml_response(reply_to(request.POST if request.method == "POST" else request.GET), "text/xml")


@login_not_required
def robots(request: HttpRequest) -> HttpResponse:
    """Serve robots.txt. Searches combine without end, so crawlers are sent to the sitemap instead."""
    closed = [f"Disallow: {path}" for path in ("/staff/", "/search/", "/datasets/", "/language", "/collections/*?")]
    lines = ["User-agent: *", *closed, f"Sitemap: {_address('catalog:sitemap')}", ""]
    return HttpResponse("\n".join(lines), content_type="text/plain")


@login_not_required
def sitemap(request: HttpRequest, part: int | None = None) -> HttpResponse:
    """Serve the sitemap: one file or, for a large catalogue, an index of its parts."""
    parts = max(ceil(_public().count() / PER_SITEMAP), 1)
    if part is None and parts > 1:
        index = root(_SITEMAP, "sitemapindex")
        for number in range(1, parts + 1):
            add(add(index, "sitemap"), "loc", _address("catalog:sitemap_part", number))
        return xml_response(index)
    part = 1 if part is None else part
    if not 1 <= part <= parts:
        raise Http404
    urls = root(_SITEMAP, "urlset")
    for address in _other_pages() if part == 1 else ():
        add(add(urls, "url"), "loc", address)
    rows = _public().order_by("pk").values_list("pk", "updated_at")
    before, _id, after = _address("catalog:record", 0).rpartition("0")  # reversing each would take most of the time
    for pk, updated_at in rows[(part - 1) * PER_SITEMAP : part * PER_SITEMAP]:
        url = add(urls, "url")
        add(url, "loc", f"{before}{pk}{after}")
        add(url, "lastmod", utc(updated_at))
    return xml_response(urls)


@login_not_required
def feed(request: HttpRequest, slug: str = "") -> HttpResponse:
    """Serve an Atom feed of the records that most recently became public."""
    records = _public().exclude(public_since=None)
    title = settings.INSTITUTION
    page = _address("catalog:home")
    if slug:
        collection = get_object_or_404(visible_collections(), slug=slug)
        title = collection.title
        records = records.filter(shown_in(collection, via="site__"))
        page = _address("catalog:collection", slug)
    newest = list(records.order_by("-public_since", "-pk")[:PER_FEED])
    atom = root(_ATOM, "feed")
    add(atom, "id", settings.APP_URL + request.path)
    add(atom, "title", _("%s: new records") % title)
    add(atom, "updated", utc(max((record.updated_at for record in newest), default=timezone.now())))
    add(add(atom, "author"), "name", settings.INSTITUTION)
    add(atom, "link", rel="self", href=settings.APP_URL + request.path)
    add(atom, "link", rel="alternate", href=page)
    for record in newest:
        _add_entry(atom, record)
    return xml_response(atom, "application/atom+xml")


def _add_entry(atom: Element, record: Record) -> None:
    entry = add(atom, "entry")
    address = _address("catalog:record", record.pk)
    add(entry, "id", address)
    add(entry, "title", record.title)
    add(entry, "link", rel="alternate", href=address)
    add(entry, "published", utc(record.public_since or record.updated_at))
    add(entry, "updated", utc(record.updated_at))
    for name in record.names:
        add(add(entry, "author"), "name", name["name"])
    for heading in record.subject_headings:
        add(entry, "category", term=heading)
    if record.abstract:
        add(entry, "summary", record.abstract)


def _public() -> QuerySet[Record]:
    return public_records().filter(site__merged_into=None)


def _other_pages() -> Iterator[str]:
    yield _address("catalog:home")
    for slug in visible_collections().values_list("slug", flat=True):
        yield from (_address(name, slug) for name in ("catalog:collection", "catalog:about"))
    pages = InformationPage.objects.filter(collection__in=visible_collections(), is_public=True)
    yield from (_address("catalog:information_page", *slugs) for slugs in pages.values_list("collection__slug", "slug"))


def _address(name: str, *args: object) -> str:
    return settings.APP_URL + reverse(name, args=args)
