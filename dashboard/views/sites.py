from collections.abc import Callable
from functools import cache, partial
from typing import Any

import django_filters
from django.core.paginator import Paginator
from django.db.models import Model, Prefetch, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from acquisition.captures.background import capture_later_if_many
from acquisition.captures.on_demand import capture_now
from acquisition.models import Capture
from acquisition.views.captures import announce_captures, announce_held
from catalog.models import Record
from catalog.views.publication import publish_across, publish_sites
from collection.filters import SiteFilters, WithinCollection
from collection.models import Bucket, Collection, Nomination, Site, SitePassword
from collection.permissions import (
    Ability,
    Visitor,
    collections_for,
    may_curate,
    signed_in,
    site_for,
)
from collection.profiles.crawl_settings import bucket_id_of, profile_of
from collection.profiles.descriptions import describe
from collection.schema.values import values_of
from collection.sites.credentials import problem_with
from collection.sites.listings import once_each
from collection.sites.producers import FOUND
from collection.sites.seed_keys import seed_key
from collection.views.nominations import decide
from collection.views.reach import Reach
from core.web.listing import Badge, Column, Listing
from core.web.pieces import state_badge
from dashboard.pipeline import by_last_capture, stages_of, with_last_capture
from dashboard.views import bulk_change
from dashboard.views.sharing import listing_context, panel_of

CAPTURES_SHOWN = 10
SIBLINGS_SHOWN = 10
EVENTS_PER_PAGE = 25


class Filters(WithinCollection, SiteFilters):
    capture = django_filters.ChoiceFilter(
        label=_("Capture"),
        choices=[
            ("captured", _("Captured")),
            ("failed", _("Last one failed")),
            ("proxy", _("Last one stopped by the proxy")),
            ("home", _("Listed, and held back")),
            ("never", _("Never tried")),
        ],
        empty_label=_("Any"),
        method="by_capture",
    )

    def by_capture(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        return by_last_capture(sites, value)

    def filter_queryset(self, sites: QuerySet[Site]) -> QuerySet[Site]:
        """Leave merged sites out unless a state is asked for: they are only pointers."""
        return super().filter_queryset(sites if self.data.get("state") else sites.exclude(state=Site.State.MERGED))


def _badges(model: type[Model], state_of: Callable[[Any], str | None]) -> Callable[[Any], Badge | None]:
    """Cache each state's badge: asking 150 rows for their labels took a third of the page's time."""
    made = cache(lambda state, language: state_badge(model(state=state)))
    return lambda site: made(state, get_language()) if (state := state_of(site)) else None


_STATE_BADGES = _badges(Site, lambda site: site.state)


def _state_badge(site: Site) -> Badge | None:
    is_listed = site.listing_of_id and site.state == Site.State.APPROVED
    return Badge(str(_("Listed")), "good") if is_listed else _STATE_BADGES(site)


def _priority_badge(site: Site) -> Badge | None:
    return Badge(str(_("High")), "busy") if site.high_priority else None


COLUMNS = [
    Column("site", _("Site"), str, "sort_name", Site.get_absolute_url, "name"),
    Column("url", _("Address"), lambda site: site.url, "url", style="url"),
    Column("type", _("Type"), lambda site: site.producer.type, "producer__type__name"),
    Column("state", _("State"), _state_badge, "state"),
    Column("priority", _("Priority"), _priority_badge, "high_priority"),
    Column("tags", _("Tags"), lambda site: ", ".join(site.tags)),
    Column("capture", _("Last capture"), _badges(Capture, lambda site: site.capture_state), "capture_state"),
    Column("captured", _("Captured"), lambda site: site.captured_at, "captured_at", style="date"),
    Column(
        "record",
        _("Record"),
        _badges(Record, lambda site: site.home.record.state if hasattr(site.home, "record") else None),
        "record__state",
    ),
]


class OnceFilters(Filters):
    def filter_queryset(self, sites: QuerySet[Site]) -> QuerySet[Site]:
        return once_each(super().filter_queryset(sites))


def site_list(request: HttpRequest, slug: str | None = None) -> HttpResponseBase:
    reach = Reach(request, Ability.VIEW, slug)
    sites = with_last_capture(reach.rows(Site.objects.select_related("producer__type", "record", "listing_of__record")))
    if slug:
        filters = Filters(request.GET, sites, *reach.collections)
    else:
        visible = reach.rows(Site.objects.only("collection", "listing_of"))
        sites = sites.prefetch_related(Prefetch("listings", visible), Prefetch("listing_of__listings", visible))
        filters = reach.filters(OnceFilters(request.GET, sites, *reach.collections))
    # The collections' names need the room. One can still filter by priority and tag.
    shown = (
        COLUMNS if len(reach.collections) < 2 else [each for each in COLUMNS if each.key not in ("priority", "tags")]
    )
    columns = reach.columns(shown, partial(_collections_of, reach.collections))
    listing = Listing(request, filters, columns, "site", ids_first=True)
    if request.method == "POST":
        return _act(request, reach, listing.selected()) or redirect(request.get_full_path())
    return listing.respond("dashboard/sites.html", reach.context, reach.export_name("sites"))


def _collections_of(visible: list[Collection], site: Site) -> str:
    """Name the row's own collection, and then the user's others that have the site."""
    home = site.listing_of or site
    ids = {home.collection_id, *(each.collection_id for each in home.listings.all())}
    having = sorted((each for each in visible if each.pk in ids), key=lambda each: each.pk != site.collection_id)
    return "; ".join(each.title for each in having)


def _act(request: HttpRequest, reach: Reach, chosen: QuerySet[Site]) -> HttpResponse | None:
    """Do what the button says with the chosen sites, or return its second step."""
    chosen = chosen.prefetch_related(None)
    match request.POST.get("action"):
        case "change" | "apply":
            return bulk_change.change(request, reach, reach.permitted(chosen, Ability.CURATE))
        case "publish" if reach.collection:
            return publish_sites(request, reach.collection, reach.permitted(chosen, Ability.CATALOGUE))
        case "publish":
            return publish_across(request, reach.permitted(chosen, Ability.CATALOGUE))
        case "capture":
            sites = reach.permitted(chosen, Ability.CAPTURE)
            if not capture_later_if_many(sites, signed_in(request)):
                announce_captures(request, len(capture_now(sites, signed_in(request))))
                announce_held(request, sites)
        case "approve":
            sites = reach.permitted(chosen, Ability.DECIDE)
            decide(request, Nomination.objects.filter(site__in=sites.values("pk")))
    return None


def site_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    captures = list(site.captures.order_by(Coalesce("captured_at", "requested_at").desc(), "-pk")[:CAPTURES_SHOWN])
    context = {
        "collection": site.collection,
        "site": site,
        "stages": stages_of(site),
        "producer": site.producer,
        **_about(site, request.user),
        "values": values_of([site])[pk],
        "nomination": site.nominations.select_related("nominator").order_by("pk").last(),
        "record": Record.objects.filter(site=site).first(),
        "captures": captures,
        "capture_count": site.captures.count(),
        "under_way": any(capture.is_under_way for capture in captures),
        "events": Paginator(site.events.select_related("actor"), EVENTS_PER_PAGE).get_page(request.GET.get("page")),
    }
    if site.state in Site.COLLECTED:
        context["shared"] = panel_of(site, request.user)
    if site.listing_of_id:
        return render(request, "dashboard/listing.html", context | listing_context(site, request.user))
    if site.merged_into and site.merged_into.collection_id != site.collection_id:  # it was joined, or that has moved
        here = Site.objects.filter(Q(listing_of=site.merged_into) | Q(seeds__key=seed_key(site.url)))
        context["in_its_place"] = here.filter(collection=site.collection_id).first() or site
    return render(request, "dashboard/site.html", context)


def _about(site: Site, user: Visitor) -> dict[str, Any]:
    """Return the context for the panels on its seeds, its profile and the sites that it is linked to."""
    visible = Site.objects.filter(collection__in=collections_for(user, Ability.VIEW)).select_related("producer")
    password = SitePassword.objects.filter(site=site).select_related("set_by").first()
    seeds = list(site.seeds.main_first())
    return {
        "seeds": seeds,
        "has_current_seed": any(seed.is_current for seed in seeds),
        "profile": describe(profile_of(site), site.url, with_reason=may_curate(user, site.collection_id)),
        "bucket": Bucket.objects.filter(pk=bucket_id_of(site) or 0).first(),
        "password": password,
        "password_problem": password and problem_with(password),
        "successor": visible.filter(predecessors=site).first(),
        "predecessors": visible.filter(successor=site),
        "merged_sites": visible.filter(merged_into=site),
        "siblings": visible.filter(producer=site.producer_id, state__in=FOUND).exclude(pk=site.pk)[:SIBLINGS_SHOWN],
    }
