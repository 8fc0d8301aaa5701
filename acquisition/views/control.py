"""The monitor, and what staff do to a capture."""

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from acquisition.captures import control, trial_captures
from acquisition.captures.on_demand import name_of
from acquisition.filters import MonitorFilters
from acquisition.forms.captures import ExclusionForm, ScopeForm
from acquisition.models import Capture
from acquisition.views.captures import badge_of, capture_for, show_capture
from acquisition.worker.monitor import snapshot, watched_by
from acquisition.worker.presence import idle_queues
from collection.models import Collection
from collection.permissions import Ability, collections_for, signed_in, site_for
from collection.profiles.crawl_settings import profile_of
from collection.profiles.descriptions import describe
from core.text import some_of
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.listing import Column, Listing

ACTIONS = {"pause": control.pause, "resume": control.resume, "stop": control.stop}
COLUMNS = [
    Column("site", _("Site"), lambda c: str(c.site), "site__producer__name", lambda c: c.get_absolute_url()),
    Column("collection", _("Collection"), lambda c: str(c.site.collection), "site__collection__title"),
    Column("host", _("Host"), lambda c: c.host, "host", style="url"),
    Column("state", _("State"), badge_of, "state"),
    Column("priority", _("Priority"), lambda c: c.priority, "priority", style="number"),
    Column("started", _("Started"), lambda c: c.started_at, "started_at", style="date"),
    Column("urls", _("URLs"), lambda c: c.url_count, "url_count", style="number"),
    Column("queued", _("Queued"), lambda c: c.queued_count, "queued_count", style="number"),
    Column("errors", _("Errors"), lambda c: c.error_count, "error_count", style="number"),
    Column("size", _("Size"), lambda c: c.byte_count, "byte_count", style="bytes"),
]


def monitor(request: HttpRequest) -> HttpResponseBase:
    captures = watched_by(request.user)
    controlled = collections_for(request.user, Ability.CAPTURE)
    may_control = controlled.exists()
    filters = MonitorFilters(request.GET, captures.select_related("site__producer", "site__collection"))
    listing = Listing(request, filters, COLUMNS, "started")
    if request.method == "POST":
        if not may_control:
            raise PermissionDenied
        chosen = listing.selected().filter(site__collection__in=controlled)
        return _act(request, chosen, request.get_full_path())
    context = {
        "now": snapshot(captures),
        "no_workers": idle_queues(),
        "actions": "acquisition/monitor_actions.html" if may_control else "",
    }
    return listing.respond("acquisition/monitor.html", context, "captures-under-way")


@require_POST
def order_capture(request: HttpRequest, pk: int) -> HttpResponse:
    capture = capture_for(request, Ability.CAPTURE, pk)
    return _act(request, Capture.objects.filter(pk=pk), capture.get_absolute_url(), capture.site.collection)


def _act(
    request: HttpRequest, captures: QuerySet[Capture], back: str, collection: Collection | None = None
) -> HttpResponse:
    if request.POST.get("action") == "stop":
        ending = captures.filter(control.APPLIES_TO["stop"]).select_related("site__producer").order_by("pk")
        names = [f"{capture.site} ({capture.site.url})" for capture in ending]
        question = Question(
            ngettext("Stop this capture?", "Stop these captures?", len(names)),
            _("What has been fetched is kept, but a stopped capture cannot be resumed. A paused one can."),
            _("Stop"),
            back,
            [Group(_("To stop"), names)],
        )
        if names and (page := ask_first(request, question, collection=collection)):
            return page
    _apply_action(request, captures)
    return redirect(back)


def _apply_action(request: HttpRequest, captures: QuerySet[Capture]) -> None:
    action = request.POST.get("action")
    if action not in ACTIONS:
        raise BadRequest("There is no such action.")
    skipped = list(captures.exclude(control.APPLIES_TO[action]).select_related("site__producer"))
    count = ACTIONS[action](captures, signed_in(request))
    done = {
        "pause": ngettext("%d capture paused.", "%d captures paused.", count),
        "resume": ngettext("%d capture resumed.", "%d captures resumed.", count),
        "stop": ngettext("%d capture stopped. Its data is kept.", "%d captures stopped. Their data is kept.", count),
    }
    if count:
        messages.success(request, done[action] % count)
        if skipped:
            names = some_of([f"{capture.site} ({capture})" for capture in skipped])
            messages.info(request, _("Left out, as this does not apply to them: %s") % names)
    else:
        messages.error(request, _("Nothing changed: that does not apply to any capture that you chose."))


@require_POST
def exclude(request: HttpRequest, pk: int) -> HttpResponse:
    capture = capture_for(request, Ability.CAPTURE, pk)
    form = ExclusionForm(request.POST)
    if form.is_valid():
        given = form.cleaned_data
        with errors_on(form):
            rule = control.add_exclusion(capture, given["kind"], given["value"], signed_in(request), keep=given["keep"])
            messages.success(request, _("From now on, this capture leaves out %s") % rule["value"])
            return redirect(capture)
    return show_capture(request, capture, form)


@require_POST
def adopt_trap(request: HttpRequest, pk: int) -> HttpResponse:
    capture = capture_for(request, Ability.CAPTURE, pk)
    with errors_as_message(request):
        control.adopt_trap(capture, request.POST.get("pattern", ""), signed_in(request))
        messages.success(request, _("The rule is in the site's profile. Later captures will not enter this trap."))
    return redirect(capture)


@require_POST
def start_test(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CAPTURE, pk=pk)
    with errors_as_message(request):
        return redirect(trial_captures.start_test(site, signed_in(request)))
    return redirect(site)


@require_POST
def decide_on_test(request: HttpRequest, pk: int) -> HttpResponse:
    capture = capture_for(request, Ability.CAPTURE, pk)
    with errors_as_message(request):
        if request.POST.get("action") == "discard":
            if page := ask_first(request, _discarding_question(capture), collection=capture.site.collection):
                return page
            trial_captures.discard_test(capture, signed_in(request))
            messages.success(request, _("The test capture was discarded."))
            return redirect(capture.site)
        trial_captures.keep_test(capture, signed_in(request))
        messages.success(request, _("The test capture is kept. It will never be public."))
    return redirect(capture)


def _discarding_question(capture: Capture) -> Question:
    return Question(
        gettext("Discard the test capture of %s?") % capture.site,
        gettext("Its files and its crawl log are removed. This cannot be undone."),
        gettext("Discard"),
        capture.get_absolute_url(),
        [Group(gettext("Test capture"), [name_of(capture)])],
    )


def scope_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    form = ScopeForm(request.GET if "url" in request.GET else None)
    profile = describe(profile_of(site), site.url)
    context = {"collection": site.collection, "site": site, "form": form, "profile": profile}
    if form.is_valid():
        with errors_on(form):
            context["verdict"] = trial_captures.check_scope(site, form.cleaned_data["url"])
    return render(request, "acquisition/scope.html", context)
