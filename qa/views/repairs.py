"""The page with Repair's switch, and the requests that a site remembers."""

from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from access.policy.previews import Grant, ticket_url
from access.replay.links import entry_path
from acquisition.models import Capture, Repair, RepairItem
from acquisition.repairs import memory, switch
from acquisition.views.captures import capture_for
from acquisition.worker.presence import idle_queues
from collection.filters import choice_filter
from collection.permissions import Ability, abilities, require, signed_in, site_for
from core.web.confirmation import Group, Question, ask_first
from core.web.listing import Column, Listing
from crawler.urls import resolve
from qa.filters import PageFilters
from qa.review import repairs

LATEST = 25


class ItemFilters(PageFilters):
    state = choice_filter(_("Result"), RepairItem.State.choices)


def repair_page(request: HttpRequest, pk: int) -> HttpResponse:
    capture = capture_for(request, Ability.REVIEW, pk)
    repair = _latest(capture)
    if request.method == "POST":
        try:
            return _act(request, capture, repair)
        except ValidationError as error:
            messages.error(request, error.messages[0])
            return redirect(_address(request, capture))
    is_attended = bool(repair and _has_key(request, repair))
    is_under_way = bool(repair and repair.patch.is_under_way)
    context = {
        "collection": capture.site.collection,
        "site": capture.site,
        "capture": capture,
        "repair": repair,
        "is_own": repair and repair.patch.requested_by == request.user,
        "is_attended": is_attended,
        "problem": "" if is_under_way else switch.why_not_repaired(capture),
        "items": repair and repair.items.order_by("-at", "-pk").defer("body")[:LATEST],
        "no_workers": is_under_way and idle_queues(),
        "stage": _stage(repair),
    }
    if not request.headers.get("HX-Request"):
        return render(request, "qa/repair.html", context)
    if request.GET.get("stage") != context["stage"]:
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    if repair and is_attended:
        repairs.keep_on(repair, signed_in(request))
    return render(request, "qa/repair_counter.html", context)


def _act(request: HttpRequest, capture: Capture, repair: Repair | None) -> HttpResponse:
    user = signed_in(request)
    if "on" in request.POST:
        if not (repair and repair.is_on and repair.patch.requested_by == user):
            repair = repairs.switch_on(capture, user)
        return redirect(_address(request, capture, key=_key(request, repair)))
    if repair and request.POST.get("discard") == str(repair.pk):
        effect = _("Nothing that it has fetched is kept. This cannot be undone.")
        question = Question(_("Discard this repair?"), effect, _("Discard the repair"), _address(request, capture))
        if page := ask_first(request, question, collection=capture.site.collection):
            return page
        switch.discard(repair, user)
    elif repair and request.POST.get("off") == str(repair.pk):
        switch.switch_off_by(repair, user)
    return redirect(_address(request, capture))


def browse(request: HttpRequest, pk: int) -> HttpResponse:
    """Replay the capture with Repair on, at its entry page or `?url=`."""
    capture = capture_for(request, Ability.REVIEW, pk)
    repair = _latest(capture)
    if not (repair and repair.is_on and _has_key(request, repair)):
        return redirect(_address(request, capture))
    url = resolve(capture.entry_url, request.GET.get("url", "")) or ""
    grant = Grant(signed_in(request).pk, capture.site_id, repair=switch.new_ticket(repair))
    return redirect(ticket_url(grant, entry_path(capture, url, key=repair.key)))


def item_list(request: HttpRequest, pk: int) -> HttpResponseBase:
    capture = capture_for(request, Ability.VIEW, pk)
    columns = [
        Column("url", _("Address"), str, "url", style="url"),
        Column("state", _("Result"), lambda item: item.get_state_display(), "state"),
        Column("reason", _("Why not"), lambda item: item.reason, style="wraps"),
        Column("page", _("Needed by"), lambda item: item.page, "page", style="url"),
        Column("at", _("Time"), lambda item: item.at, "at", style="date"),
    ]
    items = RepairItem.objects.filter(repair__patch__capture=capture).defer("body")
    listing = Listing(request, ItemFilters(request.GET, items), columns, "-at")
    context = {"collection": capture.site.collection, "site": capture.site, "capture": capture}
    return listing.respond("qa/repair_items.html", context, f"capture-{pk}-repairs")


def remembered_list(request: HttpRequest, pk: int) -> HttpResponseBase:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    columns = [
        Column("url", _("Address"), str, "url", style="url"),
        Column("page", _("Needed by"), lambda row: row.page, "page", style="url"),
        Column("obtained", _("Last obtained"), lambda row: row.obtained_at, "obtained_at", style="date"),
        Column("failures", _("Failures since"), lambda row: row.failures, "failures", style="number"),
    ]
    listing = Listing(request, PageFilters(request.GET, site.remembered_requests.defer("body")), columns, "url")
    if request.method == "POST":
        require(request.user, Ability.REVIEW, site.collection)
        named = Group(_("To forget"), list(listing.selected().values_list("url", flat=True)))
        effect = _("Later captures no longer fetch them. Only another repair can bring them back.")
        question = Question(_("Forget these requests?"), effect, _("Forget them"), request.get_full_path(), [named])
        if named.names and (page := ask_first(request, question, collection=site.collection)):
            return page
        count = memory.forget(site.pk, listing.selected(), signed_in(request))
        messages.success(request, ngettext("%d request was forgotten.", "%d requests were forgotten.", count) % count)
        return redirect(request.get_full_path())
    may_forget = Ability.REVIEW in abilities(request.user, site.collection)
    context = {"collection": site.collection, "site": site, "actions": may_forget and "qa/remembered_actions.html"}
    return listing.respond("qa/remembered.html", context, f"site-{pk}-remembered")


def _latest(capture: Capture) -> Repair | None:
    return Repair.objects.filter(patch__capture=capture).select_related("patch__requested_by").order_by("pk").last()


def _stage(repair: Repair | None) -> str:
    return f"{repair.pk}-{repair.is_on}-{repair.patch.is_under_way}" if repair else ""


def _key(request: HttpRequest, repair: Repair) -> str:
    """Return what the page's address must hold to keep Repair on. An archived script can open any other address."""
    return salted_hmac("repair-page", f"{repair.key} {request.session.session_key}", algorithm="sha256").hexdigest()


def _has_key(request: HttpRequest, repair: Repair) -> bool:
    is_own = repair.patch.requested_by == request.user
    return is_own and constant_time_compare(request.GET.get("key", ""), _key(request, repair))


def _address(request: HttpRequest, capture: Capture, **query: str) -> str:
    if url := request.GET.get("url"):
        query["url"] = url
    return reverse("qa:repair", args=[capture.pk]) + ("?" + urlencode(query) if query else "")
