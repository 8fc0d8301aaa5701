"""The second step of “Change…” in a list of sites."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from access.models import Span
from collection.forms.bulk import BulkForm
from collection.models import Site, Task
from collection.permissions import signed_in
from collection.profiles import SHORTCUTS
from collection.profiles.crawl_settings import profile_of
from collection.sites.bulk import change_sites, changeable
from collection.sites.states import described
from collection.views.background import mark_seen
from collection.views.reach import Reach
from collection.views.sites import ask_before_opening
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_on

NAMED = 5


def change(request: HttpRequest, reach: Reach, chosen: QuerySet[Site]) -> HttpResponse:
    """Ask what to change about the chosen sites, and then change it."""
    sites = changeable(chosen)
    count = sites.count()
    if not count:
        messages.error(request, _("Tick at least one site."))
        return redirect(request.get_full_path())
    form = BulkForm(sites, request.POST if request.POST["action"] == "apply" else None)
    if form.is_valid():
        if page := _ask(request, reach, sites, form):
            return page
        with errors_on(form):
            return _report(request, change_sites(sites, form.changes(), signed_in(request)))
    ticked = {name: request.POST.getlist(name) for name in ("id", "everything")}
    context = {"form": form, "count": count, "first": sites[:NAMED], "ticked": ticked}
    return render(request, "dashboard/sites_change.html", reach.context | context)


def _ask(request: HttpRequest, reach: Reach, sites: QuerySet[Site], form: BulkForm) -> HttpResponse | None:
    """Return the question, if the change may open anything. A refusal reaches as far as its site's scope does."""
    opened = form.opened()
    rescoped = _rescoped_with_spans(sites, form.cleaned_data["scope"])
    if not rescoped:
        return ask_before_opening(request, form.collections[0], opened)
    effect = _(
        "These sites have a refusal, an embargo or an override, or are private. That also decides who sees their pages "
        "in other sites' captures, as far as what they capture reaches. So this change may open or close such pages."
    )
    groups = [
        Group(_("Their reach may change"), [described(site) for site in rescoped], is_warning=True),
        Group(_("Become public, since the type is launched"), [described(site) for site in opened], is_warning=True),
    ]
    question = Question(_("Change what these sites capture?"), effect, _("Save"), request.get_full_path(), groups)
    return ask_first(request, question, collection=reach.collection)


def _rescoped_with_spans(sites: QuerySet[Site], shortcut: str) -> list[Site]:
    if not shortcut:
        return []
    ruled = Site.objects.filter(pk__in=Span.objects.filter(site__in=sites.values("pk")).values("site"))
    loaded = ruled.select_related("collection", "producer__type").order_by("pk")
    return [site for site in loaded if profile_of(site).scope != SHORTCUTS[shortcut].scope]


def _report(request: HttpRequest, tasks: list[Task]) -> HttpResponse:
    """Go back to the list. The top of each page shows the tasks that are not finished."""
    for task in tasks:
        if task.state == Task.State.FINISHED:
            messages.success(request, task.message)
            mark_seen(request, task)
    return redirect(request.get_full_path())
