from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from acquisition.captures import capture_now
from acquisition.filters import CaptureFilters
from acquisition.models import Capture
from acquisition.workers import idle_queues
from collection.listing import Column, Listing
from collection.permissions import Ability, collection_for, signed_in, site_for
from collection.templatetags.pieces import state_badge

COLUMNS = [
    Column("site", _("Site"), lambda c: str(c.site), "site__producer__name", lambda c: c.get_absolute_url()),
    Column("requested", _("Requested"), lambda c: c.requested_at, "requested_at", style="date"),
    Column("state", _("State"), state_badge, "state"),
    Column("urls", _("URLs"), lambda c: c.url_count, "url_count", style="number"),
    Column("size", _("Size"), lambda c: c.byte_count, "byte_count", style="bytes"),
    Column("message", _("Remarks"), lambda c: c.message),
]


@login_required
def capture_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    captures = Capture.objects.filter(site__collection=collection)
    listing = Listing(
        request, CaptureFilters(request.GET, captures.select_related("site__producer")), COLUMNS, "-requested"
    )
    under_way = captures.filter(state__in=Capture.UNDER_WAY).count()
    context = {"collection": collection, "under_way": under_way, "no_workers": under_way and idle_queues()}
    return listing.respond("acquisition/captures.html", context, f"{slug}-captures")


@login_required
def capture_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, captures=pk)
    capture = get_object_or_404(site.captures, pk=pk)
    context = {"collection": site.collection, "site": site, "capture": capture}
    if capture.is_under_way:
        return render(request, "acquisition/capture.html", context | {"no_workers": idle_queues()})
    types = capture.resources.values_list("mime").annotate(count=Count("pk")).order_by("-count", "mime")[:8]
    bars = [(mime or _("not stated"), count) for mime, count in types]
    return render(request, "acquisition/capture.html", context | {"file_types": bars})


@login_required
@require_POST
def capture_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CAPTURE, pk=pk)
    if ids := capture_now(site.collection.sites.filter(pk=pk), signed_in(request)):
        return redirect("acquisition:capture", ids[0])
    messages.error(request, _("Approve the site before capturing it."))
    return redirect(site)


@login_required
@require_POST
def capture_collection(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CAPTURE, slug)
    announce_captures(request, len(capture_now(collection.sites.all(), signed_in(request))))
    return redirect("acquisition:captures", slug)


def announce_captures(request: HttpRequest, count: int) -> None:
    if count:
        messages.success(request, ngettext("%d site is being captured.", "%d sites are being captured.", count) % count)
    else:
        messages.error(request, _("Nothing was captured: only approved sites can be."))
