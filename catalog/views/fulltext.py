"""The search of archived pages."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from access import usage_stats
from access.policy.decision import Viewer, viewer_of
from access.policy.listings import shown_in
from catalog.drill.keywords import keywords_in
from catalog.drill.path import Option
from catalog.fulltext.filters import SearchForm
from catalog.fulltext.hits import hits_of
from catalog.fulltext.question import Match, Order, Question
from catalog.fulltext.search import find
from catalog.models import Record
from catalog.models.records import PER_PAGE
from catalog.records.publication import public_records
from core.batches import batches
from core.db.id_lists import ids_of
from core.languages.choice import translated
from core.web.listing import page_of
from core.web.spreadsheets import csv_response

if TYPE_CHECKING:
    from catalog.fulltext.results import Found

SITES_SHOWN = 4
MAX_DOWNLOADED = 1000  # pages, each with its passage. A dataset has no limit.
FILTERS = ("collection", "site", "since", "until", "kind")


@login_not_required
@translated
def search(request: HttpRequest) -> HttpResponseBase:
    viewer = viewer_of(request)
    form = SearchForm(request.GET, viewer)
    context = form_context(request, form)
    if form.is_valid() and form.asks:
        question = form.question()
        found = find(question, viewer)
        if request.GET.get("format") == "csv":
            usage_stats.count(request, viewer, usage_stats.Kind.DOWNLOAD, question.collection)
            return csv_response("pages", _spreadsheet(found[:MAX_DOWNLOADED], question, viewer))
        if "page" not in request.GET:
            usage_stats.count(request, viewer, usage_stats.Kind.SEARCH, question.collection)
        page, remark = page_of(found, PER_PAGE, request.GET.get("page"))
        context |= facets_context(request, form, found) | {
            "question": question,
            "page": page,
            "remark": remark,
            "hits": hits_of(list(page), question.query, viewer),
            "orders": Order.choices if question.query else Order.choices[1:],
            "max_downloaded": MAX_DOWNLOADED,
        }
        is_narrowed = form.chosen or any(request.GET.get(name) for name in FILTERS[1:])
        if question.query and page.number == 1 and not is_narrowed:
            context |= _sites(request.GET["q"], question, viewer)
    return render(request, "catalog/search.html", context)


def form_context(request: HttpRequest, form: SearchForm) -> dict[str, Any]:
    form.is_valid()
    is_filtered = bool(form.chosen) or any(request.GET.get(name) for name in FILTERS)
    choices = [(field, field.value()) for field in form.chosen]
    return {"form": form, "is_filtered": is_filtered, "choices": choices, "sites_address": _sites_address(form)}


def facets_context(request: HttpRequest, form: SearchForm, found: "Found") -> dict[str, Any]:
    """Count the pages by every facet, and offer those that can still narrow the search."""
    counted = found.facets.counted(found.stretches, whole=form.cleaned_data["all"])
    labels = {(facet.key, option.value): option.label for facet in counted for option in facet.options}
    offered = []
    for facet in counted:
        if any(option.pages < len(found) for option in facet.options):
            start = changed(request, {facet.key: ""}) + "&"
            links = [Option(*option, start + urlencode({facet.key: option.value})) for option in facet.options]
            offered.append(facet._asdict() | {"options": links})
    choices = [(field, labels.get((field.name, field.value()), field.value())) for field in form.chosen]
    return {"found": found, "is_answered": True, "counted": counted, "facets": offered, "choices": choices}


def changed(request: HttpRequest, changes: dict[str, str]) -> str:
    """Return the query string for the first page of another search. An empty value takes a parameter away."""
    parameters = request.GET.dict() | {"page": "", "all": ""} | changes
    return "?" + urlencode({name: value for name, value in parameters.items() if value})


def _sites_address(form: SearchForm) -> str:
    """Return the address of a drill search for the same words."""
    collection = form.cleaned_data.get("collection")
    words = form.data.get("q")
    path = reverse("catalog:collection", args=[collection.slug]) if collection else reverse("catalog:sites")
    return path + ("?" + urlencode({"q": words}) if words else "")


def _sites(keywords: str, question: Question, viewer: Viewer) -> dict[str, Any]:
    """Return the records that match too. A reader who types a name may want the site, whose pages may be closed."""
    try:
        words = keywords_in(keywords, viewer, question.collection)
    except ValidationError:  # the drill search takes fewer words
        return {}
    records = public_records(viewer).filter(words, site__merged_into=None)
    ids = ids_of(records.filter(shown_in(question.collection, viewer, "site__")) if question.collection else records)
    shown = Record.objects.filter(pk__in=ids if len(ids) <= SITES_SHOWN else []).select_related("site__collection")
    return {"site_count": len(ids), "records": shown.order_by("sort_name")}


def _spreadsheet(pages: list[list[Match]], question: Question, viewer: Viewer) -> Iterator[list[object]]:
    page_headings = [_("Title"), _("Address"), _("Captured"), _("File type")]
    yield [*page_headings, _("Site"), _("Collection"), _("Passage"), _("Replay")]
    for batch in batches(pages, 20):
        for hit in hits_of(batch, question.query, viewer):
            captured = hit.shown.at.isoformat(timespec="seconds")
            page = [hit.plain_title, hit.shown.url, captured, hit.kind.upper()]
            yield [
                *page,
                str(hit.site),
                (question.collection or hit.site.collection).title,
                hit.plain_snippet,
                hit.shown.replay,
            ]
