import django_filters
from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import TooManyFilesSent, ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from acquisition.imports import uploads
from acquisition.imports.names import ARCHIVE_ENDING, is_archive_name
from acquisition.imports.reports import held_captures, problems_of, with_orphans
from acquisition.models import WarcImport
from acquisition.worker.presence import WORK, idle_queues
from collection.filters import state_filter
from collection.models import Collection, Site
from collection.permissions import Ability, collection_for, collections_for, signed_in
from core.api.filters import IdFilter
from core.web.listing import Column, Listing
from core.web.pieces import state_badge

COLUMNS = [
    Column("name", _("File"), str, "name", WarcImport.get_absolute_url),
    Column("date", _("Received"), lambda each: each.uploaded_at, "uploaded_at", style="date"),
    Column("crawl", _("Delivered for"), lambda each: each.crawl or ""),
    Column("size", _("Size"), lambda each: each.size, "size", style="bytes"),
    Column("state", _("State"), state_badge, "state"),
    Column("records", _("Records"), lambda each: each.record_count, "record_count", style="number"),
    Column("sites", _("New sites"), lambda each: each.new_site_count, "new_site_count", style="number"),
    Column("problems", _("Problems"), lambda each: len(problems_of(each)), style="number"),
]


class ImportFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("name", "icontains", label=_("File name"))
    state = state_filter(WarcImport.State.choices)
    crawl = IdFilter(
        "crawl_id", widget=forms.HiddenInput, label="", help_text=_("The crawl for which it was delivered.")
    )


@csrf_exempt  # that check reads the whole body, so `_take_files` makes it once the size is known to be allowed
def imports(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE if request.method == "POST" else Ability.VIEW, slug)
    error = ""
    if request.method == "POST":
        try:
            uploads.check_size(request)
            return _take_files(request, collection)
        except ValidationError as refusal:
            error = " ".join(refusal.messages)
        except TooManyFilesSent:
            error = _(
                "An upload may hold at most %(most)d files. Send fewer at a time, or send them as one ZIP file."
            ) % {"most": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
    rows = with_orphans(collection.warc_imports.select_related("crawl__bucket"))
    listing = Listing(request, ImportFilters(request.GET, rows), COLUMNS, "-date")
    under_way = any(each.is_under_way for each in listing.page)
    context = {
        "collection": collection,
        "error": error,
        "held": held_captures().filter(site__collection=collection),
        "archive_ending": ARCHIVE_ENDING,
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "limit": uploads.limit_in_gb(),
        "under_way": under_way,
        "no_workers": under_way and WORK in idle_queues(),
    }
    return listing.respond("acquisition/imports/list.html", context, f"{slug}-imports")


@csrf_protect
def _take_files(request: HttpRequest, collection: Collection) -> HttpResponse:
    files = request.FILES.getlist("files")
    files += [file for file in request.FILES.getlist("folder") if is_archive_name(file.name or "")]
    if not files:
        raise ValidationError(_("Choose at least one file, or a folder that holds WARC, ARC or WACZ files."))
    for file in files:
        source, is_new = uploads.upload(collection, file, signed_in(request), holds_captures=True)
        if not is_new:
            messages.success(request, _("The collection has %s already, so nothing was added.") % source)
    return redirect(source) if len(files) == 1 else redirect("acquisition:warc_imports", collection.slug)


def import_page(request: HttpRequest, pk: int) -> HttpResponse:
    own = WarcImport.objects.filter(collection__in=collections_for(request.user, Ability.VIEW))
    source = get_object_or_404(with_orphans(own), pk=pk)
    captures = source.captures.select_related("site__producer").order_by("site", "started_at")
    context = {
        "collection": source.collection,
        "source": source,
        "held": held_captures().filter(site__collection=source.collection),
        "captures": Paginator(captures, 50).get_page(request.GET.get("page")),
        "problems": problems_of(source),
        "unpublished": captures.filter(site__published_at=None).exists(),
        "nominated": captures.filter(site__state=Site.State.NOMINATED).exists(),
        "no_workers": source.is_under_way and WORK in idle_queues(),
    }
    return render(request, "acquisition/imports/import.html", context)
