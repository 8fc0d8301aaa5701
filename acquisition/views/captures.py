"""From a list of captures to the page that asks before it deletes them."""

import secrets
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from acquisition.captures import summaries, trial_captures
from acquisition.captures.background import capture_later_if_many
from acquisition.captures.crawl_log import CrawlLog, Line, Result
from acquisition.captures.on_demand import capture_now, capture_one, held_back, why_not_captured
from acquisition.captures.step_results import step_results
from acquisition.filters import CaptureFilters
from acquisition.forms.captures import ExclusionForm, LogForm
from acquisition.models import Capture, Crawl
from acquisition.worker.presence import idle_queues
from collection.models import Site
from collection.permissions import Ability, collection_for, collections_for, may_curate, signed_in, site_for
from collection.profiles.crawl_settings import profile_of
from collection.sites.listings import belonging_to, listings
from core.batches import batches
from core.web.form_errors import errors_as_message
from core.web.ids import ids_in
from core.web.listing import Badge, Column, Listing
from core.web.pieces import state_badge
from core.web.spreadsheets import csv_response
from core.web.streaming import PausableResponse
from crawler import log
from crawler.files import read_lines

REPORT_ROWS = 15
LOG_LINES = 100
MAX_NAMED = 20  # in a message


def badge_of(capture: Capture) -> Badge:
    """Return a badge for the capture's state, including a pause or stop that is pending."""
    badge = state_badge(capture)
    if capture.state == Capture.State.RUNNING and capture.halt:
        badge = badge._replace(text=str(_("Stopping") if capture.stopped_early else _("Pausing")))
    elif capture.state == Capture.State.FINISHED and capture.stopped_early:
        badge = Badge(str(_("Stopped early")), "busy")
    elif capture.state == Capture.State.FINISHED and capture.is_imported:
        badge = badge._replace(text=str(_("Imported")))
    if capture.staff_only and capture.state == Capture.State.FINISHED:
        badge = Badge((_("%s, unlisted") if capture.is_unlisted else _("%s, staff only")) % badge.text, "busy")
    if capture.withheld:
        badge = Badge(_("%s, withheld") % badge.text, "bad")
    return badge._replace(text=_("Test: %s") % badge.text.lower()) if capture.is_test else badge


COLUMNS = [
    Column("site", _("Site"), lambda c: str(c.site), "site__producer__name", lambda c: c.get_absolute_url()),
    Column("requested", _("Requested"), lambda c: c.requested_at, "requested_at", style="date"),
    Column("started", _("Started"), lambda c: c.started_at, "started_at", style="date"),
    Column("state", _("State"), badge_of, "state"),
    Column("urls", _("URLs"), lambda c: c.url_count, "url_count", style="number"),
    Column("size", _("Size"), lambda c: c.byte_count, "byte_count", style="bytes"),
    Column("message", _("Remarks"), lambda c: c.message),
]


def capture_for(request: HttpRequest, ability: Ability, pk: int) -> Capture:
    return get_object_or_404(site_for(request.user, ability, captures=pk).captures, pk=pk)


def capture_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    captures = Capture.objects.filter(site__collection=collection)
    listed = listings().filter(collection=collection)
    viewed = collections_for(request.user, Ability.VIEW)
    if listed.exists():
        captures = Capture.objects.filter(belonging_to(collection, "site__"), site__collection__in=viewed)
    filters = CaptureFilters(request.GET, captures.select_related("site__producer"))
    listing = Listing(request, filters, COLUMNS, "-requested", one_pass=True)
    under_way = captures.filter(state__in=Capture.UNDER_WAY).count()
    context = {"collection": collection, "under_way": under_way, "no_workers": under_way and idle_queues()}
    context["has_listings"] = listed.exclude(listing_of__collection__in=viewed).exists()
    with timezone.override(collection.time_zone):
        return listing.respond("acquisition/captures.html", context, f"{slug}-captures")


def capture_page(request: HttpRequest, pk: int) -> HttpResponse:
    capture = capture_for(request, Ability.VIEW, pk)
    if request.headers.get("HX-Request") and request.GET.get("was") != capture.state:  # the whole page changes with it
        return HttpResponse(headers={"HX-Redirect": capture.get_absolute_url()})
    return show_capture(request, capture, ExclusionForm())


def show_capture(request: HttpRequest, capture: Capture, form: ExclusionForm) -> HttpResponse:
    frozen = summaries.frozen_settings(capture, with_reason=may_curate(request.user, capture.site.collection_id))
    context = _common_context(capture) | {"form": form, "settings": list(frozen)}
    if capture.state == Capture.State.RUNNING:
        context["latest"] = CrawlLog(capture).latest_urls()
    if capture.is_under_way:
        context["no_workers"] = idle_queues()
    if capture.state == Capture.State.PAUSED or not capture.is_under_way:
        context |= _report_context(capture)
    context["crawls"] = Crawl.objects.filter(entries__capture=capture).select_related("bucket").distinct()
    with timezone.override(capture.site.collection.time_zone):
        return render(request, "acquisition/capture.html", context)


def _common_context(capture: Capture) -> dict[str, Any]:
    return {
        "collection": capture.site.collection,
        "site": capture.site,
        "capture": capture,
        "state": badge_of(capture),
        "has_log": bool(CrawlLog(capture).folder),
    }


def _report_context(capture: Capture) -> dict[str, Any]:
    found = summaries.reports_of(capture, REPORT_ROWS)
    adopted = profile_of(capture.site).rules
    by_rule = CrawlLog(capture).by_rule() if capture.is_test else {}
    return {
        "seeds": [(seed, summaries.status_name(seed.status) if seed.status else "") for seed in found["seeds"]],
        "hosts": found["hosts"],
        "host_bars": [(row.host, row.bytes) for row in sorted(found["hosts"], key=lambda row: -row.bytes)],
        "type_bars": [(row.mime, row.urls) for row in found["types"]],
        "type_sizes": [(row.mime, row.bytes) for row in sorted(found["types"], key=lambda row: -row.bytes)],
        "status_bars": [(summaries.status_name(row.status), row.urls) for row in found["statuses"]],
        "steps": step_results(capture),
        "traps": [(trap, trap.rule in adopted) for trap in summaries.traps_of(capture)],
        "by_rule": [(Result(fate), rules) for fate, rules in by_rule.items() if rules],
        "discarded_on": capture.finished_at and capture.finished_at + trial_captures.UNDECIDED_FOR,
    }


def log_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    capture = capture_for(request, Ability.VIEW, pk)
    crawl_log = CrawlLog(capture)
    form = LogForm(request.GET)
    asked = form.cleaned_data if form.is_valid() else {}
    found = crawl_log.search(asked["q"], asked["fate"]) if asked else iter(())
    if request.GET.get("export") == "csv":
        return csv_response(f"capture-{pk}-log", _log_rows(map(crawl_log.explained, found)))
    page = asked.get("page") or 1
    skipped = (page - 1) * LOG_LINES
    lines = list(islice(found, skipped, skipped + LOG_LINES + 1))  # not counted: a log may have a million lines
    context = {
        "form": form,
        "lines": [(crawl_log.explained(line), summaries.status_name(line.status)) for line in lines[:LOG_LINES]],
        "first": skipped + 1,
        "last": skipped + len(lines[:LOG_LINES]),
        "previous": page - 1,
        "next": page + 1 if lines[LOG_LINES:] else 0,
    }
    return render(request, "acquisition/capture_log.html", _common_context(capture) | context)


def _log_rows(lines: Iterable[Line]) -> Iterator[list[object]]:
    labels = (_("Time"), _("Status"), _("URL"), _("Type"), _("Size"), _("Found on"), _("Result"), _("Why"))
    yield [str(label) for label in labels]
    for logged, fate, _rule, reason in lines:
        yield [logged.time, logged.status, logged.url, logged.mime, logged.size, logged.via, str(fate.label), reason]


def log_file(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    folder = CrawlLog(capture_for(request, Ability.VIEW, pk)).folder
    if not folder:
        raise Http404
    name = content_disposition_header(as_attachment=True, filename=f"capture-{pk}-{log.FILE_NAME}") or ""
    content = map("".join, batches(read_lines(folder / log.FILE_NAME)))
    return PausableResponse(content, "text/plain; charset=utf-8", headers={"Content-Disposition": name})


@require_POST
def capture_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CAPTURE, pk=pk)
    with errors_as_message(request):
        capture_id = capture_one(site, signed_in(request))
        if not site.listing_of_id:  # a listing's own page follows it, since the capture's is in another collection
            return redirect("acquisition:capture", capture_id)
    return redirect(site)


@require_POST
def capture_collection(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CAPTURE, slug)
    sites = collection.sites.all()
    if capture_later_if_many(sites, signed_in(request)):
        return redirect("acquisition:captures", slug)
    count = len(capture_now(sites, signed_in(request)))
    announce_captures(request, count, "" if count else why_not_captured(sites))
    if count:
        announce_held(request, sites.filter(state=Site.State.APPROVED))
    return redirect("acquisition:captures", slug)


def announce_held(request: HttpRequest, sites: QuerySet[Site]) -> None:
    """Show which of these sites `capture_now` leaves out, and why."""
    for reason, ids in held_back(sites).items():
        first = Site.objects.filter(pk__in=ids[:MAX_NAMED]).select_related("producer").order_by("sort_name")
        names = [str(site) for site in first]
        if len(ids) > MAX_NAMED:
            names.append(_("and %d more") % (len(ids) - MAX_NAMED))
        messages.error(request, _("Left out: %(sites)s. %(reason)s") % {"sites": "; ".join(names), "reason": reason})


def announce_captures(request: HttpRequest, count: int, why_none: str = "") -> None:
    if count:
        messages.success(request, ngettext("%d site is being captured.", "%d sites are being captured.", count) % count)
    elif why_none:
        messages.error(request, _("Nothing was captured. %s") % why_none)
    else:
        messages.error(request, _("Nothing was captured: only approved sites can be."))


MAX_DELETED = 10_000  # at a time, since that page names each
MAX_IDS_IN_URL = 200  # web servers limit its length, so a longer list waits in the session


def ask_to_delete(request: HttpRequest, slug: str, ticked: QuerySet) -> HttpResponse:
    """Redirect to the page that confirms deleting the ticked rows, whose ids are those of their captures."""
    ids = list(ticked.values_list("pk", flat=True)[: MAX_DELETED + 1])
    if not 0 < len(ids) <= MAX_DELETED:
        messages.error(request, _("Tick from 1 to %s captures.") % f"{MAX_DELETED:,}")
        return redirect(request.get_full_path())
    query = urlencode({"id": ids}, doseq=True)
    if len(ids) > MAX_IDS_IN_URL:
        key = secrets.token_hex(8)
        request.session["to_delete"] = {key: ids}  # an older page's key then finds nothing, not another list
        query = f"list={key}"
    return redirect(f"{reverse('qa:delete', args=[slug])}?{query}")


def ids_to_delete(request: HttpRequest) -> list[int]:
    """Return the ids of the captures that the address of that page names."""
    kept = request.session.get("to_delete", {}).get(request.GET.get("list"))
    return kept or ids_in(request.GET.getlist("id"))
