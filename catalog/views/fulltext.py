"""The search of archived pages."""

from collections.abc import Iterator
from typing import Any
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
from catalog.drill.keywords import keywords_in
from catalog.fulltext.hits import hits_of
from catalog.fulltext.query import QuestionForm
from catalog.fulltext.search import Found, Order, Question, find
from catalog.models import Record
from catalog.models.records import PER_PAGE
from catalog.records.publication import public_records
from core.batches import batches
from core.db.id_lists import ids_of
from core.web.listing import page_of
from core.web.spreadsheets import csv_response

SITES_SHOWN = 4
FILTERS = ("collection", "site", "since", "until", "kind")


@login_not_required
def search(request: HttpRequest) -> HttpResponseBase:
    viewer = viewer_of(request)
    form = QuestionForm(request.GET, viewer)
    context: dict[str, Any] = {"form": form, "is_filtered": any(request.GET.get(name) for name in FILTERS)}
    if form.is_valid() and form.asks:
        question = form.question()
        found = find(question, viewer)
        if request.GET.get("format") == "csv":
            usage_stats.count(request, viewer, usage_stats.Kind.DOWNLOAD, question.collection)
            return csv_response("pages", _spreadsheet(found, question, viewer))
        if "page" not in request.GET:
            usage_stats.count(request, viewer, usage_stats.Kind.SEARCH, question.collection)
        page, remark = page_of(found.pages, PER_PAGE, request.GET.get("page"))
        context |= {
            "question": question,
            "found": found,
            "page": page,
            "remark": remark,
            "hits": hits_of(list(page), question.phrases, viewer),
            "orders": Order.choices if question.phrases else Order.choices[1:],
        }
        if question.phrases and page.number == 1 and not any(request.GET.get(name) for name in FILTERS[1:]):
            context |= _sites(request.GET["q"], question, viewer)
    return render(request, "catalog/search.html", context | {"sites_address": _sites_address(form)})


def _sites_address(form: QuestionForm) -> str:
    """Return the address of a drill search for the same words."""
    collection = form.cleaned_data.get("collection")
    words = form.data.get("q")
    path = reverse("catalog:collection", args=[collection.slug]) if collection else reverse("catalog:sites")
    return path + ("?" + urlencode({"q": words}) if words else "")


def _sites(keywords: str, question: Question, viewer: Viewer) -> dict[str, Any]:
    """Return the records that match too. A reader who types a name may want the site, whose pages may be closed."""
    try:
        records = public_records(viewer).filter(keywords_in(keywords), site__merged_into=None)
    except ValidationError:  # the drill search takes fewer words
        return {}
    ids = ids_of(records.filter(site__collection=question.collection) if question.collection else records)
    shown = Record.objects.filter(pk__in=ids if len(ids) <= SITES_SHOWN else []).select_related("site__collection")
    return {"site_count": len(ids), "records": shown.order_by("sort_name")}


def _spreadsheet(found: Found, question: Question, viewer: Viewer) -> Iterator[list[object]]:
    page_headings = [_("Title"), _("Address"), _("Captured"), _("File type")]
    yield [*page_headings, _("Site"), _("Collection"), _("Passage"), _("Replay")]
    for batch in batches(found.pages, 20):
        for hit in hits_of(batch, question.phrases, viewer):
            captured = hit.shown.at.isoformat(timespec="seconds")
            page = [hit.plain_title, hit.shown.url, captured, hit.kind.upper()]
            yield [*page, str(hit.site), hit.site.collection.title, hit.plain_snippet, hit.shown.replay]
