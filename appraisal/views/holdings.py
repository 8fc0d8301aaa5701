"""Advice on the sites that the collection has already: the lists, and one site's report and buttons."""

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from acquisition.captures.on_demand import why_not_captured
from acquisition.views.captures import ask_to_delete
from appraisal.analysis import frequency_advice, reappraisal, risks
from appraisal.analysis.frequency_advice import Advice
from appraisal.filters import ChangeFilters, LiveFilters, ReappraisalFilters, RiskFilters
from appraisal.live_checks import archivability, liveness
from appraisal.models import Examination, LiveCheck, Reading, Survey
from appraisal.views.common import drawn, from_live_web, is_export, read_from_captures, report, site_column
from collection.models import Collection, Nomination, Site
from collection.permissions import Ability, abilities, collection_for, require, signed_in, site_for
from core.web.form_errors import errors_as_message
from core.web.ids import id_in
from core.web.listing import Badge, Column, Listing

_TONES = {"gone": "bad", "replaced": "bad", "moved": "busy", "silent": "busy", "live": "good"}


def verdict_of(check: LiveCheck) -> Badge:
    return Badge(check.get_verdict_display() or str(_("Waiting")), _TONES.get(check.verdict, ""))


def _advised(survey: Survey) -> object:
    advice = Advice(survey)
    if advice.is_a_change:
        return Badge(str(advice.bucket), "busy")
    return _("No change") if survey.advised else None


def _seen(survey: Survey) -> object:
    return Badge(str(_("New")), "busy") if survey.has_new_signs else _("Yes")


def _grounds(reading: Reading) -> str:
    return " ".join(f"{ground.label}: {text}" for ground, text in reappraisal.grounds_of(reading).items())


CHANGE_COLUMNS = [
    site_column(_("Site")),
    Column("rate", _("How often it changes"), lambda one: Advice(one).rate, "interval"),
    Column("changes", _("Changes"), lambda one: one.changes, "changes", style="number"),
    Column("compared", _("Captures compared"), lambda one: one.compared, "compared", style="number"),
    Column("present", _("Buckets"), lambda one: Advice(one).present),
    Column("advised", _("Advised"), _advised),
    Column("storage", _("Storage"), lambda one: Advice(one).storage),
]
LIVE_COLUMNS = [
    site_column(_("Site")),
    Column("url", _("Address"), lambda one: one.site.url, "site__url", lambda one: one.site.url, "url"),
    Column("verdict", _("On the live web"), verdict_of, "gravity"),
    Column("detail", _("Why"), lambda one: one.detail),
    Column("since", _("Since"), lambda one: one.since, "since", style="date"),
    Column("checked", _("Checked"), lambda one: one.checked_at, "checked_at", style="date"),
]


def _surveys(collection: Collection) -> QuerySet[Survey]:
    return Survey.objects.filter(site__collection=collection, site__state=Site.State.APPROVED)


def change_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    filters = ChangeFilters(request.GET, frequency_advice.with_requests(_surveys(collection)))
    listing = Listing(request, filters, CHANGE_COLUMNS, "rate", one_pass=True)
    if request.method == "POST":
        require(request.user, Ability.SCHEDULE, collection)
        count = frequency_advice.follow(listing.selected(), signed_in(request))
        report(request, count, _("Sites moved: %d."), _("Tick a site for which another bucket is advised."))
        return redirect(request.get_full_path())
    return listing.respond("appraisal/changes.html", read_from_captures(collection), f"{slug}-rates-of-change")


def risk_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    rows = _surveys(collection).filter(sign_count__gt=0).select_related("site__producer")
    signs = (lambda survey: " ".join(survey.signs.values())) if is_export(request) else drawn("signs")
    columns = [
        site_column(_("Site")),
        Column("signs", _("Signs"), signs, "sign_count", style="why"),
        Column("seen", _("Seen"), _seen, "has_new_signs"),
    ]
    if Ability.CAPTURE in abilities(request.user, collection) and not is_export(request):
        columns.append(Column("act", _("Action"), drawn("rescue"), style="decision"))
    listing = Listing(request, RiskFilters(request.GET, rows), columns, "-signs")
    if request.method == "POST":
        require(request.user, Ability.CAPTURE, collection)
        action, _space, pk = request.POST.get("action", "").partition(" ")
        chosen: QuerySet = rows.filter(pk=id_in(pk)) if pk else listing.selected()
        _answer_risk(request, action, Site.objects.filter(survey__in=chosen))
        return redirect(request.get_full_path())
    return listing.respond("appraisal/risks.html", read_from_captures(collection), f"{slug}-at-risk")


def _answer_risk(request: HttpRequest, action: str, sites: QuerySet[Site]) -> None:
    nothing = _("Tick at least one site.")
    if action == "capture":
        count = risks.rescue(sites, signed_in(request))
        report(request, count, _("Sites being captured: %d."), why_not_captured(sites) or nothing)
    else:
        count = risks.mark_seen(Survey.objects.filter(site__in=sites), signed_in(request))
        report(request, count, _("Marked as seen: %d."), nothing)


def live_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    checks = LiveCheck.objects.filter(site__collection=collection, site__merged_into=None)
    rows = checks.select_related("site__producer").annotate(gravity=liveness.gravity())
    listing = Listing(request, LiveFilters(request.GET, rows), LIVE_COLUMNS, "verdict", ids_first=True)
    if request.method == "POST":
        require(request.user, Ability.CURATE, collection)
        sites = liveness.archived_sites(collection)
        if "stop" in request.POST:
            liveness.stop(collection)
            messages.success(request, _("No more checks will be made."))
        elif "all" in request.POST:
            count = liveness.ask_for(sites, "repeats" in request.POST)
            report(request, count, _("Sites to be checked: %d."), _("No site has been captured yet."))
        else:
            count = liveness.ask_for(sites.filter(pk__in=listing.selected().values("site")))
            report(request, count, _("Sites to be checked: %d."), _("Tick at least one site."))
        return redirect(request.get_full_path())
    counts = dict(checks.values_list("verdict").annotate(Count("pk")))
    context = {
        "counts": [(verdict, counts.get(verdict, 0)) for verdict in LiveCheck.Verdict],
        "live": checks.filter(due_at__lte=timezone.now()).count(),
        "repeats": checks.filter(repeats=True).exists(),
    }
    return listing.respond("appraisal/live.html", from_live_web(collection) | context, f"{slug}-on-the-live-web")


def reappraisal_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    rows = reappraisal.doubtful().filter(capture__site__collection=collection)
    columns = [
        site_column(_("Site"), "capture"),
        Column("capture", _("Capture"), lambda one: one.at, "at", lambda one: one.capture.get_absolute_url(), "date"),
        Column("why", _("Why"), _grounds if is_export(request) else drawn("grounds"), style="why"),
        Column("pages", _("Pages"), lambda one: one.pages, "pages", style="number"),
        Column("holds", _("Space"), lambda one: one.stored_bytes, "stored_bytes", style="bytes"),
    ]
    query = request.GET.copy()
    query.setdefault("kept", "no")
    filters = ReappraisalFilters(query, reappraisal.with_grounds(rows).select_related("capture__site__producer"))
    listing = Listing(request, filters, columns, "-holds", one_pass=True)
    if request.method == "POST":
        action = request.POST.get("action")
        require(request.user, Ability.MANAGE if action == "delete" else Ability.CURATE, collection)
        if action == "delete":
            return ask_to_delete(request, slug, listing.selected())
        count = reappraisal.keep(listing.selected(), signed_in(request), kept=action != "restore")
        done = _("Put back: %d.") if action == "restore" else _("Marked to keep: %d.")
        report(request, count, done, _("Tick at least one capture."))
        return redirect(request.get_full_path())
    totals = reappraisal.storage_in(collection)
    context = read_from_captures(collection)
    context |= {"totals": totals, "kept": query["kept"], "has_any": totals.captures or rows.exists()}
    return listing.respond("appraisal/reappraisal.html", context, f"{slug}-reappraisal")


def examination_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    if request.method != "POST":
        return render(request, "appraisal/examination.html", {"collection": site.collection, "site": site})
    if "adopt" in request.POST:
        require(request.user, Ability.DECIDE, site.collection)
        with errors_as_message(request):
            archivability.adopt_profile(get_object_or_404(Examination, site=site), signed_in(request))
            messages.success(request, _("The site now has the advised profile."))
    else:
        require(request.user, Ability.NOMINATE, site.collection)
        archivability.ask_for(site)
    if nomination := site.nominations.filter(state__in=Nomination.UNDECIDED).first():
        return redirect(nomination.get_absolute_url() + ("" if "adopt" in request.POST else "#archivability"))
    return redirect("appraisal:examination", pk)


@require_POST
def act_on_site(request: HttpRequest, pk: int) -> HttpResponse:
    action = request.POST.get("action", "")
    site = site_for(request.user, Ability.SCHEDULE if action == "follow" else Ability.CAPTURE, pk=pk)
    if action == "follow":
        count = frequency_advice.follow(Survey.objects.filter(site=site), signed_in(request))
        report(request, count, _("Sites moved: %d."), _("No other bucket is advised."))
    else:
        _answer_risk(request, action, Site.objects.filter(pk=pk))
    return redirect(site)
