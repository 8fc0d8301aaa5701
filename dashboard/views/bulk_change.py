"""The second step of “Change…” in a list of sites."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from collection.forms.bulk import BulkForm
from collection.models import Site, Task
from collection.permissions import signed_in
from collection.sites.bulk import change_sites, changeable
from collection.views.background import mark_seen
from collection.views.reach import Reach
from collection.views.sites import ask_before_opening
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
        if page := ask_before_opening(request, form.collections[0], form.opened()):
            return page
        with errors_on(form):
            return _report(request, change_sites(sites, form.changes(), signed_in(request)))
    ticked = {name: request.POST.getlist(name) for name in ("id", "everything")}
    context = {"form": form, "count": count, "first": sites[:NAMED], "ticked": ticked}
    return render(request, "dashboard/sites_change.html", reach.context | context)


def _report(request: HttpRequest, tasks: list[Task]) -> HttpResponse:
    """Go back to the list. The top of each page shows the tasks that are not finished."""
    for task in tasks:
        if task.state == Task.State.FINISHED:
            messages.success(request, task.message)
            mark_seen(request, task)
    return redirect(request.get_full_path())
