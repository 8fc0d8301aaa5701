"""The structure view: a capture's pages, with their embedded files and links."""

from typing import Any

import django_filters
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from access.policy.decision import visible_captures
from access.policy.viewers import staff_viewer
from acquisition.models import Capture
from acquisition.views.captures import capture_for
from acquisition.worker.presence import WORK, idle_queues
from catalog.formats.mods import mods_of_site
from collection.filters import choice_filter
from collection.permissions import Ability
from core.web.listing import Column, Listing
from preservation.mets.capture import capture_mets
from preservation.mets.locations import RecordLocations
from preservation.models.packages import MappedPage
from preservation.packages.selection import Selection
from preservation.structure import page_maps

COLUMNS = [
    Column("page", _("Page"), lambda page: page.title or _("(no title)"), "title", MappedPage.get_absolute_url),
    Column("url", _("URL"), lambda page: page.resource.url, "resource__url", style="url"),
    Column("depth", _("Links from the entry page"), lambda page: page.depth, "position", style="number"),
    Column("requisites", _("Embedded files"), lambda page: page.requisite_count, "requisite_count", style="number"),
    Column("missing", _("Missing"), lambda page: page.missing_count or None, "missing_count", style="number"),
    Column("links", _("Links out"), lambda page: page.link_count, "link_count", style="number"),
    Column("inbound", _("Links in"), lambda page: page.inbound_count, "inbound_count", style="number"),
]
_KINDS = {"incomplete": Q(missing_count__gt=0), "unlinked": Q(depth=None)}


class PageFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(method="by_words", label=_("Title or URL"))
    only = choice_filter(
        _("Pages"),
        [("incomplete", _("With missing embedded files")), ("unlinked", _("Not reachable from the entry page"))],
        method="by_kind",
    )

    def by_words(self, pages: QuerySet[MappedPage], name: str, value: str) -> QuerySet[MappedPage]:
        return pages.filter(Q(title__icontains=value) | Q(resource__url__icontains=value))

    def by_kind(self, pages: QuerySet[MappedPage], name: str, value: str) -> QuerySet[MappedPage]:
        return pages.filter(_KINDS[value])


def finished_capture(request: HttpRequest, pk: int) -> Capture:
    capture = capture_for(request, Ability.VIEW, pk)
    if not visible_captures(staff_viewer(request.user)).filter(pk=pk).exists():
        raise Http404
    return capture


def mets_response(capture: Capture) -> StreamingHttpResponse:
    selection = Selection(capture.site.collection, capture=capture)
    content = capture_mets(selection, capture, mods_of_site(capture.site), RecordLocations())
    headers = {"Content-Disposition": content_disposition_header(True, f"{selection.name}-mets.xml")}
    return StreamingHttpResponse(content, content_type="application/mets+xml", headers=headers)


def mets(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    return mets_response(finished_capture(request, pk))


def structure(request: HttpRequest, pk: int) -> HttpResponseBase:
    capture, template = finished_capture(request, pk), "preservation/structure/pages.html"
    with timezone.override(capture.site.collection.time_zone):
        try:
            pages = page_maps.pages_of(capture)
        except ValidationError as error:
            return render(request, template, _frame(capture) | {"problem": error.message})
        if pages is None:
            return render(request, template, _frame(capture) | {"no_workers": WORK in idle_queues()})
        listing = Listing(request, PageFilters(request.GET, pages.defer("lists")), COLUMNS, "depth", ids_first=True)
        totals = {name: pages.filter(test).count() for name, test in (_KINDS | {"pages": Q()}).items()}
        return listing.respond(template, _frame(capture) | {"totals": totals}, f"capture-{pk}-pages")


def structure_page(request: HttpRequest, pk: int, resource: int) -> HttpResponse:
    capture = finished_capture(request, pk)
    try:
        pages = page_maps.pages_of(capture)
    except ValidationError:
        pages = None
    if pages is None:
        return redirect("preservation:structure", pk)
    page = get_object_or_404(pages, pk=resource)
    ids = {name: page.lists[name] for name in ("requisites", "links", "inbound")}
    named = {each for group in ids.values() for each in group}
    resources = capture.resources.in_bulk(named)
    mapped = pages.defer("lists").in_bulk(named)
    lists = {
        name: [(resources[each], mapped.get(each)) for each in group if each in resources]
        for name, group in ids.items()
    }
    context = _frame(capture) | {"page": page, "most": page_maps.MAX_LISTED, **page.lists, **lists}
    with timezone.override(capture.site.collection.time_zone):
        return render(request, "preservation/structure/page.html", context)


def _frame(capture: Capture) -> dict[str, Any]:
    return {"collection": capture.site.collection, "site": capture.site, "capture": capture}
