from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from access.addresses import calendar_link, replay_url
from access.decision import viewer_of, visible_collections
from acquisition.models import Capture
from catalog.description import description_of
from catalog.languages import name_of
from catalog.models import Record
from catalog.mods import mods_document
from catalog.records import public_records
from collection.permissions import Ability, collections_for

CAPTURES_SHOWN = 12


def record_page(request: HttpRequest, pk: int) -> HttpResponse:
    record = _readable(request, pk)
    if kept := _record_of(request, record.site.merged_into_id):
        return redirect(kept)
    viewer = viewer_of(request)
    about = description_of(record, viewer)
    captures = list(about.captures[:CAPTURES_SHOWN])
    context = {
        "about": about,
        "record": record,
        "site": record.site,
        "successor": _record_of(request, record.site.successor_id),
        "language": name_of(record.language),
        "captures": [(capture, replay_url(capture, viewer)) for capture in captures],
        "calendar": captures and calendar_link(captures[0], viewer),
        "is_captured": record.site.captures.filter(state=Capture.State.FINISHED, is_test=False).exists(),
        "capture_count": about.captures.count(),
        "is_public": public_records(viewer).filter(pk=pk).exists(),
        "collection_is_public": visible_collections(viewer).filter(pk=record.site.collection_id).exists(),
    }
    return render(request, "catalog/record.html", context)


def record_mods(request: HttpRequest, pk: int) -> HttpResponse:
    return HttpResponse(
        mods_document(description_of(_readable(request, pk), viewer_of(request))), content_type="application/xml"
    )


def record_of_site(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(get_object_or_404(public_records(viewer_of(request)), site=pk))


def readable_records(request: HttpRequest) -> QuerySet[Record]:
    """Staff can read their own collections' drafts."""
    own = Q(site__collection__in=collections_for(request.user, Ability.VIEW))
    readable = Record.objects.filter(own | Q(pk__in=public_records().values("pk")))
    return readable.select_related("site__collection", "site__producer__type")


def _readable(request: HttpRequest, pk: int) -> Record:
    return get_object_or_404(readable_records(request), pk=pk)


def _record_of(request: HttpRequest, site_id: int | None) -> Record | None:
    return readable_records(request).filter(site=site_id).first() if site_id else None
