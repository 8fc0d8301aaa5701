from typing import Any

import django_filters
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from acquisition.captures import capture_now
from acquisition.models import Capture
from acquisition.views.captures import announce_captures
from archive_site.pipeline import FAILING, NEVER_CAPTURED, stages_of, with_last_capture
from catalog.models import Record
from catalog.views.staff import publish_chosen
from collection.filters import SiteFilters
from collection.listing import Badge, Column, Listing
from collection.models import Collection, Nomination, Site
from collection.permissions import Ability, collection_for, require, signed_in, site_for
from collection.templatetags.pieces import state_badge
from collection.values import values_of
from collection.views.nominations import decide

CAPTURES_SHOWN = 10
EVENTS_PER_PAGE = 25


class Filters(SiteFilters):
    _TESTS = {"never": NEVER_CAPTURED, "failed": FAILING, "captured": Q(captured_at__isnull=False)}

    capture = django_filters.ChoiceFilter(
        label=_("Capture"),
        choices=[("captured", _("Captured")), ("failed", _("Last one failed")), ("never", _("Never tried"))],
        empty_label=_("Any"),
        method="by_capture",
    )

    def by_capture(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        return sites.filter(self._TESTS[value])


def _capture_badge(site: Any) -> Badge | None:
    return state_badge(Capture(state=site.capture_state)) if site.capture_state else None


COLUMNS = [
    Column("site", _("Site"), str, "producer__name", Site.get_absolute_url),
    Column("url", _("Address"), lambda site: site.url, "url", style="url"),
    Column("type", _("Producer type"), lambda site: site.producer.type, "producer__type__name"),
    Column("state", _("State"), state_badge, "state"),
    Column("capture", _("Last capture"), _capture_badge, "capture_state"),
    Column("captured", _("Captured"), lambda site: site.captured_at, "captured_at", style="date"),
    Column(
        "record",
        _("Record"),
        lambda site: state_badge(site.record) if hasattr(site, "record") else None,
        "record__state",
    ),
]


@login_required
def site_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    sites = with_last_capture(collection.sites.select_related("producer__type", "record"))
    listing = Listing(request, Filters(request.GET, sites), COLUMNS, "site")
    if request.method == "POST":
        _act(request, collection, listing.selected())
        return redirect(request.get_full_path())
    return listing.respond("archive_site/sites.html", {"collection": collection}, f"{slug}-sites")


def _act(request: HttpRequest, collection: Collection, sites: QuerySet[Site]) -> None:
    match request.POST.get("action"):
        case "capture":
            require(request.user, Ability.CAPTURE, collection)
            announce_captures(request, len(capture_now(sites, signed_in(request))))
        case "publish":
            require(request.user, Ability.CATALOGUE, collection)
            publish_chosen(request, collection, Record.objects.filter(site__in=sites.values("pk")))
        case "approve":
            require(request.user, Ability.DECIDE, collection)
            decide(request, Nomination.objects.filter(site__in=sites.values("pk")))


@login_required
def site_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    captures = list(site.captures.order_by("-pk")[:CAPTURES_SHOWN])
    context = {
        "collection": site.collection,
        "site": site,
        "stages": stages_of(site),
        "values": values_of([site])[pk],
        "nomination": site.nominations.select_related("nominator").order_by("pk").last(),
        "record": Record.objects.filter(site=site).first(),
        "captures": captures,
        "capture_count": site.captures.count(),
        "under_way": any(capture.is_under_way for capture in captures),
        "events": Paginator(site.events.select_related("actor"), EVENTS_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "archive_site/site.html", context)
