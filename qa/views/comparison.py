"""Two captures of a site, side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy.decision import visible_captures, visible_resources
from access.policy.viewers import staff_viewer
from acquisition.models import Capture, Resource
from collection.models import Site
from collection.permissions import Ability, Visitor, site_for
from core.text import printable
from core.web.ids import id_in
from core.web.listing import PER_PAGE
from core.web.spreadsheets import csv_response
from crawler.surt import url_key
from qa.checks import comparison
from qa.checks.comparison import Change, Difference
from qa.forms import ComparisonForm


def comparable(user: Visitor, site: Site) -> QuerySet[Capture]:
    return visible_captures(staff_viewer(user)).filter(site=site).order_by("-captured_at", "-pk")


def copy_in(user: Visitor, site: Site, capture: Any, url: str) -> Resource:
    """Return a capture's copy of a URL, or raise Http404."""
    if not (id_in(str(capture)) and url == printable(url)):
        raise Http404
    rows = visible_resources(staff_viewer(user)).filter(capture__site=site, capture=capture, key=url_key(url))
    copies = comparison.obtained(rows).select_related("capture", "file", "original__file")
    if not (row := max(copies, key=lambda row: (row.url == url, row.pk), default=None)):
        raise Http404
    return row


def totals(found: dict[str, list[Difference]]) -> list[dict[str, Any]]:
    sizes = {change: sum(each.size for each in listed) for change, listed in found.items()}
    whole = sum(sizes.values()) or 1
    return [
        {"change": Change(change), "count": len(listed), "size": sizes[change], "share": sizes[change] / whole}
        for change, listed in found.items()
    ]


def compare_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    captures = comparable(request.user, site)
    context: dict[str, Any] = {"collection": site.collection, "site": site}
    latest = list(captures.values_list("pk", flat=True)[:2])
    if len(latest) == 2:
        asked = {"old": latest[1], "new": latest[0]} | request.GET.dict()
        context["form"] = form = ComparisonForm(captures, asked)
        if form.is_valid():
            given = form.cleaned_data
            old, new = sorted((given["old"], given["new"]), key=lambda capture: capture.at)
            found = comparison.compare(old, new, given["type"], given["q"])
            if request.GET.get("export") == "csv":
                return csv_response(f"captures-{old.pk}-{new.pk}", _rows(found))
            change = given["change"] or next((each for each, listed in found.items() if listed), Change.NEW)
            found[change].sort(key=(lambda each: each.url) if given["sort"] == "url" else (lambda each: -each.size))
            page = Paginator(found[change], PER_PAGE).get_page(request.GET.get("page"))
            context |= {"old": old, "new": new, "totals": totals(found), "change": change, "page": page}
    with timezone.override(site.collection.time_zone):
        return render(request, "qa/compare.html", context)


def diff_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    url = request.GET.get("url", "")
    old, new = (copy_in(request.user, site, request.GET.get(side), url) for side in ("old", "new"))
    context: dict[str, Any] = {"collection": site.collection, "site": site, "old": old, "new": new}
    try:
        if comparison.has_text(new.mime):
            context["passages"], context["is_cut"] = comparison.text_diff(old, new)
        else:
            context["problem"] = _("This kind of file has no text to compare. Open the two copies instead.")
    except OSError:
        context["problem"] = _("One of the copies cannot be read. Ask your administrator to verify the files.")
    with timezone.override(site.collection.time_zone):
        return render(request, "qa/diff.html", context)


def _rows(found: dict[str, list[Difference]]) -> Iterator[Sequence[object]]:
    yield ["change", "url", "type", "old_size", "new_size"]
    for change, listed in found.items():
        yield from ([str(change), each.url, each.mime, each.old_size, each.new_size] for each in listed)
