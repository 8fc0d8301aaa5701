import django_filters
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from acquisition.forms.pulls import LoginForm, PullForm
from acquisition.imports.reports import held_captures
from acquisition.models import Pull, PulledFile
from acquisition.pulls import orders
from acquisition.worker.presence import WORK, idle_queues
from collection.filters import state_filter
from collection.permissions import Ability, collection_for, collections_for, require, signed_in
from core.web.confirmation import Question, ask_first
from core.web.form_errors import errors_on
from core.web.listing import Column, Listing
from core.web.pieces import state_badge


def _import_link(row: PulledFile) -> str:
    return reverse("acquisition:warc_import", args=[row.source_id]) if row.source_id else ""


PULL_COLUMNS = [
    Column("server", _("Server"), str, "url", Pull.get_absolute_url),
    Column("date", _("Last started"), lambda pull: pull.requested_at, "requested_at", style="date"),
    Column("state", _("State"), state_badge, "state"),
    Column("listed", _("Files listed"), lambda pull: pull.listed_count, "listed_count", style="number"),
    Column("imported", _("Imported"), lambda pull: pull.imported_count, "imported_count", style="number"),
]
FILE_COLUMNS = [
    Column("name", _("File"), str, "name", _import_link, "url"),
    Column("size", _("Size"), lambda row: row.size, "size", style="bytes"),
    Column("state", _("State"), state_badge, "state"),
    Column("problem", _("Problem"), lambda row: row.problem),
]


class PullFilters(django_filters.FilterSet):
    state = state_filter(Pull.State.choices)


class PulledFileFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("name", "icontains", label=_("File name"))
    state = state_filter(PulledFile.State.choices)


@sensitive_post_parameters()
def pull_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    is_post = request.method == "POST"
    collection = collection_for(request.user, Ability.CURATE if is_post else Ability.VIEW, slug)
    form = PullForm(request.POST if is_post else None)
    if form.is_valid():
        with errors_on(form):
            url = orders.list_url(form.cleaned_data["url"], form.cleaned_data["remote_collection"])
            return redirect(orders.request_pull(collection, url, form.login(), signed_in(request)))
    listing = Listing(
        request, PullFilters(request.GET, orders.with_counts(collection.pulls.all())), PULL_COLUMNS, "-date"
    )
    return listing.respond("acquisition/pulls/list.html", {"collection": collection, "form": form}, f"{slug}-pulls")


@sensitive_post_parameters()
def pull_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    pull = get_object_or_404(orders.with_counts(_visible(request)), pk=pk)
    form = LoginForm()
    if request.method == "POST":
        require(request.user, Ability.CURATE, pull.collection)
        form = LoginForm(request.POST)
        if form.is_valid():
            with errors_on(form):
                return redirect(orders.request_pull(pull.collection, pull.url, form.login(), signed_in(request)))
    listing = Listing(request, PulledFileFilters(request.GET, pull.files.all()), FILE_COLUMNS, "name")
    context = {
        "collection": pull.collection,
        "pull": pull,
        "form": form,
        "held": held_captures().filter(site__collection=pull.collection),
        "no_workers": pull.state == Pull.State.WAITING and WORK in idle_queues(),
    }
    return listing.respond("acquisition/pulls/pull.html", context, f"{pull.collection.slug}-pulled-files")


@require_POST
def stop_pull(request: HttpRequest, pk: int) -> HttpResponse:
    pull = get_object_or_404(_visible(request), pk=pk)
    require(request.user, Ability.CURATE, pull.collection)
    effect = _("The files that it has imported are kept. Its login is forgotten, so you need that to pull the rest.")
    question = Question(_("Stop this pull?"), effect, _("Stop the pull"), pull.get_absolute_url())
    if page := ask_first(request, question, collection=pull.collection):
        return page
    orders.stop_pull(pull)
    messages.success(request, _("The pull is stopped. The files that it has imported are kept."))
    return redirect(pull)


def _visible(request: HttpRequest) -> QuerySet[Pull]:
    return Pull.objects.filter(collection__in=collections_for(request.user, Ability.VIEW))
