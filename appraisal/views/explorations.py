from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from appraisal.discovery import explorations
from appraisal.filters import ExplorationFilters
from appraisal.forms import ExplorationForm
from appraisal.models import Exploration
from appraisal.views.common import from_live_web
from collection.permissions import Ability, collection_for, signed_in
from core.web.confirmation import Question, ask_first
from core.web.form_errors import errors_on
from core.web.listing import Column, Listing
from core.web.pieces import state_badge

MAX_SHOWN = 200
COLUMNS = [
    Column("number", _("Crawl"), str, "id", Exploration.get_absolute_url),
    Column("state", _("State"), state_badge, "state"),
    Column("pages", _("Pages"), lambda one: one.page_count, "page_count", style="number"),
    Column("good", _("On topic"), lambda one: one.on_topic_count, "on_topic_count", style="number"),
    Column("sites", _("New sites"), lambda one: one.site_count, "site_count", style="number"),
    Column("started", _("Requested"), lambda one: one.created_at, "created_at", style="date"),
]


def exploration_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE if request.method == "POST" else Ability.VIEW, slug)
    exploration = Exploration(collection=collection, started_by=signed_in(request))
    form = ExplorationForm(request.POST or None, instance=exploration)
    if form.is_valid():
        with errors_on(form):
            return redirect(explorations.start(exploration))
    filters = ExplorationFilters(request.GET, collection.explorations.defer("finds"))
    listing = Listing(request, filters, COLUMNS, "-number")
    context = from_live_web(collection) | {"form": form}
    return listing.respond("appraisal/explorations.html", context, f"{slug}-exploring")


def exploration_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE if request.method == "POST" else Ability.VIEW, slug)
    exploration = get_object_or_404(collection.explorations, pk=pk)
    if request.method == "POST":
        effect = _("What it has found is kept, but it cannot be resumed.")
        question = Question(_("Stop this exploring crawl?"), effect, _("Stop the crawl"), request.path)
        if page := ask_first(request, question, collection=collection):
            return page
        explorations.stop(exploration)
        return redirect(exploration)
    context = {"exploration": exploration, "finds": explorations.new_sites_of(exploration)[:MAX_SHOWN]}
    return render(request, "appraisal/exploration.html", from_live_web(collection) | context)
