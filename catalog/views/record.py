"""The Web Archive Record: its page and its downloads."""

from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from access import citations, usage_stats
from access.policy.decision import viewer_of, visible_collections
from access.policy.listings import other_collections
from acquisition.models import Capture
from catalog.formats.citation import citation_of
from catalog.formats.dublin_core import dc_element
from catalog.formats.json import RecordSerializer
from catalog.formats.marc import MEDIA_TYPE, marc_bytes, marc_element
from catalog.formats.mods import as_given_out, mods_element
from catalog.formats.mods_reader import archived_elsewhere, other_details
from catalog.formats.schema_org import json_ld
from catalog.formats.xml import xml_response
from catalog.models import Record
from catalog.records.description import Description, description_of, timeline_of
from catalog.records.languages import names_of
from catalog.records.publication import public_records, readable_records
from collection.permissions import Ability, abilities
from core.languages.choice import translated


def of_a_record(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Give a view its record's description. A merged record redirects, and a withdrawn one shows a notice."""

    @wraps(view)
    def answer(request: HttpRequest, pk: int, **more: Any) -> HttpResponse:
        readable = readable_records(request.user)
        record = readable.filter(pk=pk).first()
        if record and not record.site.merged_into_id:
            return view(request, description_of(record, viewer_of(request)), **more)
        record = record or get_object_or_404(_once_public(), pk=pk)
        for known in (readable, _once_public()) if record.site.merged_into_id else ():
            if kept := known.filter(site=record.site.merged_into_id).first():
                return redirect(request.resolver_match.view_name, pk=kept.pk, permanent=True, **more)  # type: ignore[union-attr]
        return _notice(request, record)

    return answer


@login_not_required
@translated
@of_a_record
def record_page(request: HttpRequest, about: Description) -> HttpResponse:
    record = about.record
    site = record.site
    viewer = viewer_of(request)
    imported = [(as_given_out(each, about), each.is_adopted) for each in about.imports]
    timeline = timeline_of(site, viewer)
    successors = public_records(viewer).filter(site=site.successor_id)
    context = {
        "about": about,
        "record": record,
        "site": site,
        "successor": successors.first() if site.successor_id else None,
        "language": names_of(record.languages),
        "timeline": timeline,
        "is_captured": timeline or site.captures.filter(state=Capture.State.FINISHED, is_test=False).exists(),
        "imported": [other_details(mods, is_adopted).items() for mods, is_adopted in imported],
        "elsewhere": next(filter(None, (archived_elsewhere(mods) for mods, _is_adopted in imported)), ""),
        "citation": citation_of(about),
        "citation_formats": citations.FORMATS,
        "json_ld": json_ld(about),
        "is_public": public_records(viewer).filter(pk=record.pk).exists(),
        "may_edit": Ability.CATALOGUE in abilities(request.user, site.collection),
        "other_collections": other_collections(site, viewer),
        "collection_is_public": visible_collections(viewer).filter(pk=site.collection_id).exists(),
    }
    usage_stats.count(request, viewer, usage_stats.Kind.RECORD_VIEW, site)
    return render(request, "catalog/record.html", context)


@login_not_required
@of_a_record
def record_mods(request: HttpRequest, about: Description) -> HttpResponse:
    return _download(request, about, xml_response(mods_element(about)))


@login_not_required
@of_a_record
def record_dc(request: HttpRequest, about: Description) -> HttpResponse:
    return _download(request, about, xml_response(dc_element(about)))


@login_not_required
@of_a_record
def record_marcxml(request: HttpRequest, about: Description) -> HttpResponse:
    return _download(request, about, xml_response(marc_element(about)))


@login_not_required
@of_a_record
def record_marc(request: HttpRequest, about: Description) -> HttpResponse:
    return _download(request, about, HttpResponse(marc_bytes(about), content_type=MEDIA_TYPE))


@login_not_required
@of_a_record
def record_json(request: HttpRequest, about: Description) -> HttpResponse:
    return _download(request, about, JsonResponse(RecordSerializer(about).data, json_dumps_params={"indent": 2}))


@login_not_required
@of_a_record
def record_citation(request: HttpRequest, about: Description, ending: str) -> HttpResponse:
    return _download(request, about, citations.download(citation_of(about), ending))


@login_not_required
def record_of_site(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(get_object_or_404(public_records(viewer_of(request)), site=pk))


def _download(request: HttpRequest, about: Description, response: HttpResponse) -> HttpResponse:
    usage_stats.count(request, viewer_of(request), usage_stats.Kind.DOWNLOAD, about.record.site)
    return response


def _once_public() -> QuerySet[Record]:
    return Record.objects.exclude(public_since=None).select_related("site__collection")


def _notice(request: HttpRequest, record: Record) -> HttpResponse:
    """Say that a record is gone, but repeat none of its words, which may be why it was withdrawn."""
    if record.state != Record.State.WITHDRAWN and not record.site.merged_into_id:
        raise Http404  # its collection or producer type is no longer launched, and must stay unknown
    collection = visible_collections().filter(pk=record.site.collection_id).first()
    context = {"record": record, "collection": collection}
    return render(request, "catalog/record_gone.html", context, status=HTTPStatus.GONE)
