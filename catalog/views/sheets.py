"""Previewing the changes that a spreadsheet of records makes, and making them."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from catalog.models import RecordSheet
from catalog.records.edits import label_of
from catalog.sheets import uploads
from catalog.sheets.plan import Plan
from collection.permissions import Ability, collection_for, signed_in
from collection.views.background import follow
from core.web.confirmation import Group

PER_PAGE = 100


def preview_sheet(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.CATALOGUE, slug)
    sheet = RecordSheet.objects.filter(pk=pk, collection=collection, sender=signed_in(request)).first()
    if not sheet:
        messages.warning(request, _("That spreadsheet is no longer waiting. Its changes may have been made already."))
        return redirect("catalog:records", slug)
    if request.method == "POST":
        return follow(request, uploads.start(sheet, "replace" in request.POST))
    plan = Plan.from_json(sheet.plan)
    clashes_first = sorted(plan.changes, key=lambda change: not change.is_clash)
    page = Paginator(clashes_first, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "collection": collection,
        "sheet": sheet,
        "plan": plan,
        "summary": plan.summary(plan.chosen(replace=False)),
        "page": page,
        "lines": [
            (line, label_of(line.change.field), line.change.is_due(line.record))
            for line in uploads.shown(collection, list(page))
        ],
        "problems": Group(_("Left out"), list(map(str, plan.problems))),
    }
    return render(request, "catalog/sheet.html", context)
