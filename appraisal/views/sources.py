from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from appraisal.filters import SourceFilters
from appraisal.forms import ExportForm, FeedForm, UploadForm
from appraisal.models import Source
from appraisal.sources import actions
from appraisal.views.common import from_live_web, report
from collection.permissions import Ability, collection_for, require, signed_in
from core.web.confirmation import Question, ask_first
from core.web.form_errors import errors_on
from core.web.listing import Badge, Column, Listing

_TONES = {Source.State.READ: "good", Source.State.WAITING: "busy"}


def badge_of(source: Source) -> Badge:
    if source.is_paused:
        return Badge(str(_("Paused")))
    return Badge(source.get_state_display(), _TONES.get(Source.State(source.state), "bad"))


def _links_page(source: Source) -> str:
    return f"{reverse('appraisal:links', args=[source.collection.slug])}?source={source.pk}"


COLUMNS = [
    Column("name", _("Source"), str, "name", Source.get_absolute_url, "name"),
    Column("kind", _("Read"), lambda one: one.get_minutes_display() if one.url else _("Uploaded once"), "minutes"),
    Column("state", _("State"), badge_of, "state"),
    Column("message", _("Remarks"), lambda one: one.message),
    Column("keywords", _("Keywords"), lambda one: one.keywords),
    Column("links", _("Links"), lambda one: one.link_count, "link_count", _links_page, "number"),
    Column("cap", _("Daily limit"), lambda one: one.daily_cap or None, "daily_cap", style="number"),
    Column("read", _("Last read"), lambda one: one.read_at, "read_at", style="date"),
]


def source_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    filters = SourceFilters(request.GET, actions.with_counts(collection.sources.all()))
    listing = Listing(request, filters, COLUMNS, "name")
    if request.method == "POST":
        require(request.user, Ability.CURATE, collection)
        nothing = _("Tick at least one source.")
        if "pause" in request.POST:
            report(request, actions.pause(listing.selected()), _("Paused: %d."), nothing)
        else:
            report(request, actions.read_now(listing.selected()), _("To be read now: %d."), nothing)
        return redirect(request.get_full_path())
    is_busy = collection.sources.filter(is_paused=False, tried_at=None).exclude(url="").exists()
    return listing.respond("appraisal/sources.html", from_live_web(collection) | {"live": is_busy}, f"{slug}-sources")


def new_feed(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE, slug)
    form = FeedForm(request.POST or None, instance=Source(collection=collection, added_by=signed_in(request)))
    if form.is_valid():
        with errors_on(form):
            actions.save_feed(form.instance)
            messages.success(request, _("The feed is being watched. Its links will appear under “From feeds”."))
            return redirect("appraisal:sources", slug)
    context = {"collection": collection, "form": form, "title": _("Watch a feed"), "submit": _("Watch it")}
    return render(request, "appraisal/source_form.html", context)


def upload(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE, slug)
    source = Source(collection=collection, added_by=signed_in(request))
    form = UploadForm(request.POST or None, request.FILES or None, instance=source)
    if form.is_valid():
        source, content = form.source_and_content()
        with errors_on(form):
            actions.add_export(source, content, form.cleaned_data["encoding"])
            messages.success(request, source.message)
            return redirect(_links_page(source))
        if form.has_error("encoding"):
            form.ask_for_encoding(content)
    context = {"collection": collection, "form": form, "title": _("Upload an export of posts"), "submit": _("Upload")}
    return render(request, "appraisal/source_form.html", context)


def source_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE if request.method == "POST" else Ability.VIEW, slug)
    source = get_object_or_404(actions.with_counts(collection.sources.all()), pk=pk)
    if "remove" in request.POST:
        effect = _("Its posts and undecided links are deleted. The sites that came from it stay.")
        question = Question(_("Remove the source “%s”?") % source, effect, _("Remove the source"), request.path)
        if page := ask_first(request, question, collection=collection):
            return page
        actions.remove(source)
        messages.success(request, _("The source was removed. The sites that came from it stay."))
        return redirect("appraisal:sources", slug)
    form_class, save = (FeedForm, actions.save_feed) if source.url else (ExportForm, actions.save_source)
    form = form_class(request.POST or None, instance=collection.sources.get(pk=pk))
    if form.is_valid():
        with errors_on(form):
            save(form.instance)
            messages.success(request, _("The changes were saved."))
            return redirect(source)
    context = {"source": source, "form": form, "state": badge_of(source), "today": actions.admitted_today(source)}
    return render(request, "appraisal/source.html", from_live_web(collection) | context)
