"""Readers' reports, and what staff's replays missed."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from access import problem_reports
from access.filters import MissFilters, ProblemFilters
from access.forms import ProblemForm
from access.models import Miss, ProblemReport
from access.policy.viewers import client_address
from access.replay.links import entry_path
from access.views.takedowns import look_up_link
from collection.models import Collection
from collection.permissions import Ability, collection_for, signed_in, site_for
from core.languages.choice import translated
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message
from core.web.listing import Column, Listing
from core.web.pieces import state_badge

PROBLEM_COLUMNS = [
    Column("kind", _("Problem"), str, "kind", ProblemReport.get_absolute_url),
    Column("site", _("Site"), lambda r: str(r.capture.site), "capture__site__producer__name"),
    Column("url", _("Page"), lambda r: r.url, "url", style="url"),
    Column("text", _("Details"), lambda r: Truncator(r.text).chars(200)),
    Column("reported", _("Reported"), lambda r: r.created_at, "created_at", style="date"),
    Column("state", _("State"), state_badge, "state"),
]
MISS_COLUMNS = [
    Column("url", _("Missing address"), lambda m: m.url, "url", lambda m: look_up_link(m.url), "url"),
    Column("kind", _("Kind"), lambda m: _("Page") if m.is_page else _("Part of a page"), "is_page"),
    Column("referrer", _("Asked for by"), lambda m: m.referrer, "referrer", style="url"),
    Column("count", _("Times"), lambda m: m.count, "count", style="number"),
    Column("seen", _("Last asked for"), lambda m: m.seen_at, "seen_at", style="date"),
]
CAPTURE_COLUMNS = [
    Column("site", _("Site"), lambda m: str(m.capture.site), "capture__site__producer__name"),
    Column(
        "capture",
        _("Capture"),
        lambda m: m.capture.captured_at,
        "capture__captured_at",
        lambda m: reverse("access:capture_misses", args=[m.capture_id]),
        "date",
    ),
]


@login_not_required
@translated
def report(request: HttpRequest) -> HttpResponse:
    """Show the public's form. It is on the application's host, out of the reach of archived scripts."""
    page = problem_reports.reported_page(request.GET.get("page", ""))
    if not page:
        raise Http404
    capture, url = page
    form = ProblemForm(request.POST if request.method == "POST" else None)
    status = 200
    context = {"form": form, "url": url, "capture": capture, "back": settings.REPLAY_URL + entry_path(capture, url)}
    if form.is_valid():
        try:
            problem_reports.report_problem(capture, url, client_address(request), **form.cleaned_data)
            context["sent"] = True
        except problem_reports.TooManyReportsError:
            form.add_error(None, _("We have had many reports in the last hour. Please send this one later."))
            status = 429
    return render(request, "access/report.html", context, status=status)


def problem_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.REVIEW, slug)
    rows = ProblemReport.objects.filter(capture__site__collection=collection).select_related("capture__site__producer")
    listing = Listing(request, ProblemFilters(request.GET, rows), PROBLEM_COLUMNS, "-reported")
    if request.method == "POST":
        if page := _ask_about_objections(request, collection, listing.selected()):
            return page
        _close(request, listing.selected())
        return redirect(request.get_full_path())
    return listing.respond("access/problems.html", {"collection": collection}, f"{slug}-problems")


def problem_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.REVIEW, captures__problem_reports=pk)
    if request.method == "POST":
        _close(request, ProblemReport.objects.filter(pk=pk))
        return redirect("access:problems", site.collection.slug)
    found = ProblemReport.objects.select_related("capture", "closed_by").get(pk=pk)
    context = {"collection": site.collection, "site": site, "report": found, "capture": found.capture}
    return render(request, "access/problem.html", context)


def _ask_about_objections(
    request: HttpRequest, collection: Collection, reports: QuerySet[ProblemReport]
) -> HttpResponse | None:
    objections = reports.filter(kind=ProblemReport.Kind.OBJECTION, state=ProblemReport.State.PENDING)
    pages = Group(_("Pages that someone objects to"), list(objections.values_list("url", flat=True)), is_warning=True)
    effect = _("Nothing is taken down, and a closed report cannot be opened again.")
    question = Question(_("Close these reports?"), effect, _("Close them"), request.get_full_path(), [pages])
    return ask_first(request, question, collection=collection) if pages.names else None


def _close(request: HttpRequest, reports: QuerySet[ProblemReport]) -> None:
    with errors_as_message(request):
        count = problem_reports.close_reports(reports, request.POST.get("outcome", ""), signed_in(request))
        if not count:
            raise ValidationError(_("Tick at least one open report."))
        messages.success(request, ngettext("%d report is closed.", "%d reports are closed.", count) % count)


def miss_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    rows = Miss.objects.filter(capture__site__collection=collection).select_related("capture__site__producer")
    listing = Listing(request, MissFilters(request.GET, rows), [*CAPTURE_COLUMNS, *MISS_COLUMNS], "-seen")
    return listing.respond("access/misses.html", {"collection": collection}, f"{slug}-missed-in-replay")


def capture_misses(request: HttpRequest, pk: int) -> HttpResponseBase:
    site = site_for(request.user, Ability.VIEW, captures=pk)
    capture = get_object_or_404(site.captures, pk=pk)
    listing = Listing(request, MissFilters(request.GET, capture.misses.all()), MISS_COLUMNS, "-seen")
    context = {"collection": site.collection, "site": site, "capture": capture}
    return listing.respond("access/misses.html", context, f"capture-{pk}-missed-in-replay")
