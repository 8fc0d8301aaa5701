import django_filters
from django.contrib import messages
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from acquisition.filters import WindowSiteFilters
from acquisition.forms.schedule import WindowForm
from acquisition.models import EventWindow
from acquisition.schedule import windows
from acquisition.schedule.forecast import forecast
from acquisition.schedule.holds import bytes_used, coming_start
from acquisition.views.schedule.common import object_for, profile_label
from acquisition.views.schedule.requests import SITE_COLUMNS, with_open_requests
from acquisition.worker import disk_space
from collection.filters import state_filter
from collection.models import Site
from collection.permissions import Ability, collection_for, require, signed_in
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.listing import Badge, Column, Listing


class Filters(django_filters.FilterSet):
    q = django_filters.CharFilter("name", "icontains", label=_("Name"))
    state = state_filter(EventWindow.State.choices)


def _state(window: EventWindow) -> Badge:
    return Badge(window.get_state_display(), {"planned": "busy", "open": "good"}.get(window.state, ""))


def _membership(site: Site) -> Badge:
    if site.state == Site.State.NOMINATED:
        return Badge(str(_("Once approved")), "busy")
    return Badge(str(_("Yes")), "good")


COLUMNS = [
    Column("name", _("Name"), str, "name", EventWindow.get_absolute_url),
    Column("state", _("State"), _state, "state"),
    Column("from", _("From"), lambda window: window.starts_at, "starts_at", style="date"),
    Column("until", _("Until"), lambda window: window.ends_at, "ends_at", style="date"),
    Column("bucket", _("Bucket"), lambda window: window.bucket, "bucket"),
    Column("sites", _("Sites"), lambda window: window.site_count, "site_count", style="number"),
]
_CHOSEN = Column("chosen", _("In the window"), lambda site: _membership(site) if site.chosen else None, "chosen")


def window_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    counted = collection.event_windows.select_related("bucket").annotate(site_count=Count("sites"))
    listing = Listing(request, Filters(request.GET, counted), COLUMNS, "-from")
    with timezone.override(collection.time_zone):
        return listing.respond("acquisition/schedule/windows.html", {"collection": collection}, f"{slug}-windows")


def new_window(request: HttpRequest, slug: str) -> HttpResponse:
    return _edit(request, EventWindow(collection=collection_for(request.user, Ability.SCHEDULE, slug)))


def edit_window(request: HttpRequest, pk: int) -> HttpResponse:
    window, collection = object_for(request, Ability.SCHEDULE, EventWindow.objects.all(), pk)
    if request.POST.get("action") != "cancel":
        return _edit(request, window)
    if page := ask_first(request, _cancelling_question(window), collection=collection):
        return page
    with errors_as_message(request):
        windows.cancel_window(window, signed_in(request))
        messages.success(request, _("No more crawls will begin for “%s”.") % window)
    return redirect("acquisition:windows", collection.slug)


def _cancelling_question(window: EventWindow) -> Question:
    if window.state == EventWindow.State.PLANNED:
        effect = gettext("The window is deleted, with its list of sites. This cannot be undone.")
    else:
        effect = gettext("The window ends now, and cannot be opened again. What it has captured is kept.")
    sites = [str(site) for site in window.sites.select_related("producer").order_by("sort_name", "pk")]
    groups = [Group(gettext("Sites that get no more crawls from it"), sites)]
    return Question(gettext("End “%s”?") % window, effect, gettext("End the window"), window.get_absolute_url(), groups)


def window_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    window, collection = object_for(request, Ability.VIEW, EventWindow.objects.all(), pk)
    sites = window.sites.all()
    if window.state != EventWindow.State.OVER:
        sites = collection.sites.filter(state__in=(Site.State.APPROVED, Site.State.NOMINATED))
    sites = with_open_requests(sites).annotate(chosen=Exists(window.sites.filter(pk=OuterRef("pk"))))
    filters = WindowSiteFilters(request.GET, sites, collection=collection)
    listing = Listing(request, filters, [*SITE_COLUMNS, _CHOSEN], "site", ids_first=True)
    if request.method == "POST":
        require(request.user, Ability.SCHEDULE, collection)
        with errors_as_message(request):
            _choose(request, window, listing.selected())
        return redirect(request.get_full_path())
    first_day = coming_start(collection)
    with timezone.override(collection.time_zone):
        context = {
            "collection": collection,
            "window": window,
            "state": _state(window),
            "profile": profile_label(window.profile, _("Each site's own profile")),
            "forecast": forecast(window),
            "free": disk_space.free_bytes(),
            "budget_left": max(0, collection.byte_budget - bytes_used(collection)) if collection.byte_budget else None,
            "before_the_start": first_day and timezone.localdate(window.starts_at) < first_day,
            "past_the_end": collection.ends_on and timezone.localdate(window.ends_at) > collection.ends_on,
        }
        return listing.respond("acquisition/schedule/window.html", context, f"{collection.slug}-window-{pk}")


def _choose(request: HttpRequest, window: EventWindow, sites: QuerySet[Site]) -> None:
    if request.POST.get("action") == "remove":
        count = windows.remove_sites(window, sites, signed_in(request))
        text = ngettext("%d site was taken out of the window.", "%d sites were taken out of the window.", count)
    else:
        count = windows.add_sites(window, sites, signed_in(request))
        text = ngettext("%d site was put into the window.", "%d sites were put into the window.", count)
    messages.add_message(request, messages.SUCCESS if count else messages.ERROR, text % count)


def _edit(request: HttpRequest, window: EventWindow) -> HttpResponse:
    with timezone.override(window.collection.time_zone):
        form = WindowForm(window, request.POST or None)
        if form.is_valid():
            with errors_on(form):
                return redirect(windows.save_window(form.window(), signed_in(request)))
        context = {"collection": window.collection, "window": window, "form": form}
        return render(request, "acquisition/schedule/window_form.html", context)
