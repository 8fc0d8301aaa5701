from collections import Counter
from urllib.parse import urlencode

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from access.policy.viewers import staff_viewer
from acquisition.models import Resource
from appraisal.analysis.resource_samples import draw_resources, resources_of
from appraisal.filters import DrawnFilters, SampleFilters
from appraisal.forms import SampleForm
from appraisal.models import ResourceSample
from appraisal.views.common import site_column
from collection.permissions import Ability, collection_for, signed_in
from core.web.form_errors import errors_on
from core.web.listing import Column, Listing


def _replay_link(resource: Resource) -> str:
    return f"{reverse('access:preview', args=[resource.capture_id])}?{urlencode({'url': resource.url})}"


SAMPLE_COLUMNS = [
    Column("number", _("Sample"), str, "id", ResourceSample.get_absolute_url),
    Column("method", _("Stratified by"), lambda one: one.get_stratified_by_display(), "stratified_by"),
    Column("size", _("Size"), lambda one: one.size, "size", style="number"),
    Column("frame", _("Out of"), lambda one: one.frame_size, "frame_size", style="number"),
    Column("drawn", _("Drawn"), lambda one: one.drawn_at, "drawn_at", style="date"),
]
RESOURCE_COLUMNS = [
    Column("url", _("Address"), lambda one: one.url, "url", _replay_link, "url"),
    site_column(_("Site"), "capture"),
    Column("type", _("Type"), lambda one: one.mime, "mime"),
    Column("status", _("Status"), lambda one: one.status, "status", style="number"),
    Column("size", _("Size"), lambda one: one.size, "size", style="bytes"),
    Column("at", _("Captured"), lambda one: one.at, "at", style="date"),
]


def sample_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE if request.method == "POST" else Ability.VIEW, slug)
    form = SampleForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return redirect(draw_resources(collection, signed_in(request), **form.cleaned_data))
    listing = Listing(request, SampleFilters(request.GET, collection.resource_samples.all()), SAMPLE_COLUMNS, "-number")
    return listing.respond("appraisal/samples.html", {"collection": collection, "form": form}, f"{slug}-samples")


def sample_page(request: HttpRequest, slug: str, pk: int) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    sample = get_object_or_404(collection.resource_samples, pk=pk)
    resources = resources_of(sample, staff_viewer(request.user))
    types = Counter(mime or str(_("Not known")) for mime in resources.values_list("mime", flat=True))
    filters = DrawnFilters(request.GET, resources.select_related("capture__site__producer"))
    lost = sample.size - types.total()
    context = {"collection": collection, "sample": sample, "types": types.most_common(8), "lost": lost}
    return Listing(request, filters, RESOURCE_COLUMNS, "url").respond("appraisal/sample.html", context, f"sample-{pk}")
