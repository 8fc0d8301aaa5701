"""The home page, the drill search, and what a collection says of itself to the public."""

from collections import Counter
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import Count, Max, Min, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render

from access import usage_stats
from access.policy.decision import Viewer, viewer_of, visible_collections
from access.policy.listings import shown_listings
from catalog.drill.path import Drill
from catalog.drill.results import per_page, results_of, spreadsheet
from catalog.records.publication import public_records
from collection.models import Collection, ProducerType, Site
from collection.permissions import Ability, collections_for
from core.languages.choice import translated
from core.web.listing import page_of
from core.web.spreadsheets import csv_response

PAGE_SIZES = (10, 25, 100)
TYPES_SHOWN = 8
_ONE_CAPTURED = Min("site", filter=Q(first_captured__isnull=False))  # of each producer type, for a picture


@login_not_required
@translated
def home(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    records = public_records(viewer).filter(site__merged_into=None)
    groups = records.values_list("site__collection", "site__producer__type")
    summaries: dict[int, dict[str, Any]] = {
        collection.pk: {"collection": collection, "count": 0, "types": [], "dates": [], "sites": []}
        for collection in visible_collections(viewer)
    }
    types = ProducerType.objects.filter(collection__in=summaries).only("slug", "name").in_bulk()
    own = groups.annotate(
        count=Count("pk"), first=Min("first_captured"), last=Max("last_captured"), sample=_ONE_CAPTURED
    )
    rows = list(own.order_by())
    total = sum(count for collection, _kind, count, *_rest in rows if collection in summaries)
    counts: Counter[tuple[int, int]] = Counter()
    for collection, kind, count, first, last, site in sorted([*rows, *_listed(viewer)], key=_commonest_first):
        if summary := summaries.get(collection):
            summary["count"] += count
            summary["dates"] = sorted([*summary["dates"], *filter(None, (first, last))])
            summary["sites"] += [site] if site and site not in summary["sites"] else []
            if kind in types:
                counts[collection, kind] += count
    for (collection, kind), count in counts.most_common():
        if len(summaries[collection]["types"]) < TYPES_SHOWN:
            summaries[collection]["types"].append((types[kind], count))
    sites = [site for summary in summaries.values() for site in summary["sites"][:TYPES_SHOWN]]
    return render(request, "catalog/home.html", {"summaries": summaries.values(), "total": total, "sites": sites})


def _listed(viewer: Viewer) -> QuerySet:
    """Return the same figures for the sites that collections list from others."""
    dated = Q(listing_of__record__first_captured__isnull=False)
    return (
        Site.objects.filter(pk__in=shown_listings(viewer).values("pk"))  # or SQLite reads all sites, to group them
        .values_list("collection", "producer__type")
        .annotate(
            count=Count("listing_of", distinct=True),
            first=Min("listing_of__record__first_captured"),
            last=Max("listing_of__record__last_captured"),
            sample=Min("listing_of", filter=dated),
        )
        .order_by()
    )


def _commonest_first(row: tuple) -> tuple[int, int]:
    _collection, kind, count, *_rest = row
    return -count, kind or 0


@login_not_required
@translated
def collection_page(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = get_object_or_404(visible_collections(viewer_of(request)).select_related("public_form"), slug=slug)
    return _drill_page(request, "catalog/collection.html", collection)


@login_not_required
@translated
def all_sites(request: HttpRequest) -> HttpResponseBase:
    return _drill_page(request, "catalog/sites.html", None)


def _drill_page(request: HttpRequest, template: str, collection: Collection | None) -> HttpResponseBase:
    viewer = viewer_of(request)
    drill = Drill(viewer, collection, request.META.get("QUERY_STRING", ""))
    if drill.settings.get("format") == "csv" and not drill.unreadable:
        usage_stats.count(request, viewer, usage_stats.Kind.DOWNLOAD, collection)
        return csv_response(collection.slug if collection else "sites", spreadsheet(drill))
    if drill.steps and "page" not in drill.settings:
        usage_stats.count(request, viewer, usage_stats.Kind.SEARCH, collection)
    size = per_page(drill)
    page, about_page = page_of(drill.ordered(), size, drill.settings.get("page"))
    results = results_of(drill, list(page))
    labels = [column.label for column in drill.columns[1:]]
    headings = [
        (column, drill.href(sort=("-" if column is drill.sort and not drill.is_descending else "") + column.key))
        for column in drill.columns
    ]
    context = {
        "collection": collection,
        "drill": drill,
        "facets": drill.offers(),
        "page": page,
        "results": [(record, name, list(zip(labels, cells, strict=True))) for record, (name, *cells) in results],
        "sites": [record.site_id for record, _cells in results],
        "headings": headings,
        "sizes": [(each, drill.href(per_page=each)) for each in PAGE_SIZES if drill.count > PAGE_SIZES[0]],
        "csv": drill.href(format="csv"),
        "remarks": list(filter(None, [*drill.remarks(), about_page])),
    }
    return render(request, template, context)


@login_not_required
@translated
def about(request: HttpRequest, slug: str) -> HttpResponse:
    collection = _readable(request, slug)
    types = collection.producer_types.all()
    is_dark = _is_dark(collection)
    if not (is_dark or collection.launched_at):
        types = types.exclude(launched_at=None)
    return render(request, "catalog/about.html", {"collection": collection, "types": types, "is_dark": is_dark})


@login_not_required
@translated
def information_page(request: HttpRequest, slug: str, name: str) -> HttpResponse:
    collection = _readable(request, slug)
    own = Q(collection__in=collections_for(request.user, Ability.VIEW))
    page = get_object_or_404(collection.information_pages.filter(own | Q(is_public=True)), slug=name)
    context = {"collection": collection, "item": page, "is_dark": _is_dark(collection), "is_draft": not page.is_public}
    return render(request, "catalog/information_page.html", context)


def _readable(request: HttpRequest, slug: str) -> Collection:
    """Return a public collection, or one of the user's own: its staff can read these pages before the launch."""
    own = collections_for(request.user, Ability.VIEW).filter(slug=slug).first()
    return own or get_object_or_404(visible_collections(), slug=slug)


def _is_dark(collection: Collection) -> bool:
    return not visible_collections().filter(pk=collection.pk).exists()
