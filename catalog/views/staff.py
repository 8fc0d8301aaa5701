from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from catalog import records
from catalog.drafting import front_page_of
from catalog.filters import RecordFilters
from catalog.forms import RecordForm
from catalog.languages import name_of
from catalog.models import Record
from collection.listing import Column, Listing
from collection.models import Collection
from collection.permissions import Ability, abilities, collection_for, signed_in, site_for
from collection.templatetags.pieces import state_badge

COLUMNS = [
    Column("name", _("Name"), lambda r: r.name, "sort_name", lambda r: r.get_absolute_url()),
    Column("title", _("Title"), lambda r: r.title, "title"),
    Column("url", _("Address"), lambda r: r.site.url, "site__url", lambda r: r.site.get_absolute_url(), "url"),
    Column("language", _("Language"), lambda r: name_of(r.language), "language"),
    Column("state", _("State"), state_badge, "state"),
]


@login_required
def record_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CATALOGUE if request.method == "POST" else Ability.VIEW, slug)
    rows = Record.objects.filter(site__collection=collection, site__merged_into=None).select_related("site__producer")
    listing = Listing(request, RecordFilters(request.GET, rows), COLUMNS, "name")
    if request.method == "POST":
        publish_chosen(request, collection, listing.selected())
        return redirect(request.get_full_path())
    return listing.respond("catalog/records.html", {"collection": collection}, f"{slug}-records")


@login_required
def edit_record(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CATALOGUE, record=pk)
    form = RecordForm(request.POST or None, instance=Record.objects.get(pk=pk))
    if form.is_valid():
        records.edit_record(site.record, form.changes(), signed_in(request))
        messages.success(request, _("The record is saved."))
        return redirect(site)
    closed_page = None if site.record.source_id else front_page_of(site)
    context = {"collection": site.collection, "site": site, "form": form, "closed_page": closed_page}
    return render(request, "catalog/edit.html", context)


@login_required
@require_POST
def publish_record(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CATALOGUE, record=pk)
    publish_chosen(request, site.collection, Record.objects.filter(pk=pk))
    return redirect(site)


@login_required
@require_POST
def publish_collection(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    messages.success(request, str(records.publish_collection(collection, signed_in(request))))
    return redirect("collection_overview", slug)


def publish_chosen(request: HttpRequest, collection: Collection, chosen: QuerySet[Record]) -> None:
    """The form's `launch` asks to launch the collection too, which only its curator may."""
    if not chosen.exists():
        messages.error(request, _("Tick at least one site that is approved, and so has a record."))
        return
    launching = "launch" in request.POST and Ability.MANAGE in abilities(request.user, collection)
    messages.success(request, str(records.publish(collection, chosen, signed_in(request), launching=launching)))
