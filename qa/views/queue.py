"""The queue, the list of checked captures, rounds, and the acquisition specialists' worklist."""

from datetime import datetime

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from acquisition.views.captures import ask_to_delete
from collection.models import Collection
from collection.permissions import Ability, collection_for, collections_for, require, signed_in
from collection.views.reach import Reach, works_across
from core.text import printable
from core.web.form_errors import errors_as_message
from core.web.ids import id_in
from core.web.listing import Badge, Column, Listing
from core.web.pieces import moment, person
from qa.filters import CaseFilters, CheckFilters, ReferralFilters, RoundFilters
from qa.models import Case, Check, Referral, Severity
from qa.models.checks import WITH_BROWSER
from qa.remedies.actions import close_referral
from qa.remedies.with_browser import recapture_all, why_no_browser
from qa.review import claims, rounds
from qa.review.queue import add_to_queue
from qa.templatetags.quality import percent


def _findings(check: Check) -> str:
    return ", ".join(check.labels)


def _case_findings(case: Case) -> str:
    findings = _findings(case.capture.qa_check)
    return f"{findings} ({_('withheld')})".strip() if case.capture.withheld else findings


def _reason(case: Case) -> Badge:
    tones: dict[str, str] = {Check.Reason.FINDING: "bad", Check.Reason.REPORT: "bad", Check.Reason.PRIORITY: "busy"}
    return Badge(str(Check.Reason(case.reason).label), tones.get(case.reason, ""))


def _due(case: Case) -> Badge | datetime:
    return Badge(_("Overdue since %s") % moment(case.due_at), "bad") if case.is_overdue else case.due_at


def _worst(check: Check) -> Badge | None:
    return Severity(check.severity).badge if check.severity else None


CASE_COLUMNS = [
    Column("site", _("Site"), lambda c: str(c.site), "site__sort_name", Case.get_absolute_url),
    Column("reason", _("Queued for"), _reason, "reason"),
    Column("findings", _("Findings"), _case_findings),
    Column("captures", _("Captures"), lambda c: c.capture_count, "capture_count", style="number"),
    Column("score", _("Urgency"), lambda c: c.score, "score", style="number"),
    Column("due", _("Due"), _due, "due_at", style="date"),
    Column("holder", _("Reviewer"), lambda c: person(c.held_by) if c.held_by else "", "holder__username"),
]
CHECK_COLUMNS = [
    Column("site", _("Site"), lambda c: str(c.site), "site__sort_name", Check.get_absolute_url),
    Column("at", _("Captured"), lambda c: c.at, "at", style="date"),
    Column("files", _("Files"), lambda c: c.file_count, "file_count", style="number"),
    Column("completeness", _("Completeness"), lambda c: percent(c.completeness), "completeness", style="number"),
    Column("damage", _("Damage"), lambda c: percent(c.damage), "damage", style="number"),
    Column("worst", _("Worst finding"), _worst, "score"),
    Column("findings", _("Findings"), _findings),
    Column("standing", _("Review"), lambda c: c.standing),
]
ROUND_COLUMNS = [
    Column("number", _("Round"), str, "number", lambda r: r.get_absolute_url()),
    Column("since", _("Captured since"), lambda r: moment(r.since) or _("the beginning")),
    Column("started", _("Started"), lambda r: r.started_at, "started_at", style="date"),
    Column("by", _("By"), lambda r: person(r.started_by)),
    Column("sites", _("Sites"), lambda r: r.site_count, style="number"),
    Column("captures", _("Captures"), lambda r: r.capture_count, style="number"),
    Column("reviewed", _("Reviewed"), lambda r: r.reviewed_count, style="number"),
    Column("queued", _("Still queued"), lambda r: r.queued_count, style="number"),
]
REFERRAL_COLUMNS = [
    Column(
        "site",
        _("Site"),
        lambda r: str(r.capture.site),
        "capture__site__sort_name",
        lambda r: reverse("qa:review", args=[r.capture_id]),
    ),
    Column("request", _("Request"), lambda r: r.request),
    Column("by", _("From"), lambda r: person(r.sent_by)),
    Column("sent", _("Sent"), lambda r: r.sent_at, "sent_at", style="date"),
    Column(
        "answer", _("What was done"), lambda r: r.answer if r.closed_at else Badge(str(_("Open")), "busy"), "closed_at"
    ),
]


def respond(listing: Listing, collection: Collection, name: str, **context: object) -> HttpResponseBase:
    with timezone.override(collection.time_zone):
        return listing.respond(f"qa/{name}.html", {"collection": collection, **context}, f"{collection.slug}-qa-{name}")


def queue_page(request: HttpRequest, slug: str | None = None) -> HttpResponseBase:
    # All staff may look at a collection's queue, but a person's own has only the collections in which they act on it.
    reach = Reach(request, Ability.VIEW if slug else Ability.CAPTURE, slug, "site__collection")
    cases = reach.rows(Case.objects.select_related("site__producer", "capture__qa_check", "holder"))
    filters = reach.filters(CaseFilters(request.GET, cases, request=request))
    listing = Listing(request, filters, reach.columns(CASE_COLUMNS), "-score", ids_first=True)
    if request.method == "POST":
        with errors_as_message(request):
            _change_reviewer(request, reach, listing.selected())
        return redirect(request.get_full_path())
    managed = collections_for(request.user, Ability.MANAGE).filter(pk__in=[each.pk for each in reach.collections])
    context = reach.context | {"reviewers": claims.reviewers_of(*managed)}
    with timezone.override(reach.collection.time_zone if reach.collection else None):
        return listing.respond("qa/queue.html", context, reach.export_name("qa-queue"))


def _change_reviewer(request: HttpRequest, reach: Reach, ticked: QuerySet[Case]) -> None:
    user = signed_in(request)
    action = request.POST.get("action")
    chosen = reach.permitted(ticked, Ability.MANAGE if action == "assign" else Ability.REVIEW)
    total = chosen.count()
    if not total:
        raise ValidationError(_("Tick some sites first."))
    if action == "release":
        managed = collections_for(user, Ability.MANAGE)
        count = claims.release(chosen.filter(Q(holder=user) | Q(site__collection__in=managed)))
    elif action == "assign":
        name = printable(request.POST.get("reviewer", ""))
        reviewer = claims.reviewers_of(*reach.collections).filter(username=name).first()
        if not reviewer:
            raise ValidationError(_("Choose a reviewer."))
        count = claims.assign(chosen, reviewer, user, take_over=True)
    else:
        count = claims.assign(chosen, user, user)
    texts = {"release": _("Released: %d."), "assign": _("Assigned: %d.")}
    left = f" {_('Someone else has the others.')}" if count < total and action != "release" else ""
    messages.success(request, texts.get(action or "", _("Claimed: %d.")) % count + left)


@require_POST
def take_next(request: HttpRequest, slug: str | None = None) -> HttpResponse:
    if "after" not in request.POST:  # from a queue, and not from a review
        return go_to_next(request, Reach(request, Ability.REVIEW, slug).collection)
    collection = collection_for(request.user, Ability.REVIEW, slug or "")
    after = Case.objects.filter(site__collection=collection, pk=id_in(request.POST["after"])).first()
    return go_to_next(request, collection, after)


def go_to_next(request: HttpRequest, collection: Collection | None, after: Case | None = None) -> HttpResponse:
    """Go to the worst item of all. Someone who came from a collection's own queue finishes that one first."""
    user = signed_in(request)
    first = None if works_across(request) else collection
    case = claims.take_next(first, user, after)
    if first and not case:
        case = claims.take_next(None, user, after)
        if case:
            text = _("Nothing else waits for you in %(done)s. This site is in %(next)s.")
            messages.info(request, text % {"done": first, "next": case.site.collection})
    if case:
        return redirect(case)
    messages.success(request, _("Nothing else in the queue is waiting for you."))
    return redirect("qa:queue", first.slug) if first else redirect("qa:queue")


def check_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    checks = Check.objects.done().filter(site__collection=collection).defer("words", "title")
    checks = checks.select_related("site__producer", "review").prefetch_related("capture")
    with timezone.override(collection.time_zone):
        listing = Listing(request, CheckFilters(request.GET, checks), CHECK_COLUMNS, "-at", one_pass=True)
    if request.method != "POST":
        number = listing.filters.form.cleaned_data.get("round") if listing.filters.is_bound else None
        shown = rounds.with_progress(collection.qa_rounds.filter(number=number)).first() if number else None
        no_browser = "browser" in request.GET and why_no_browser()
        return respond(listing, collection, "captures", round=shown, no_browser=no_browser)
    if request.POST.get("action") == WITH_BROWSER:
        require(request.user, Ability.CAPTURE, collection)
        with errors_as_message(request):
            messages.success(request, recapture_all(signed_in(request)))
        return redirect(request.path)
    require(request.user, Ability.REVIEW, collection)
    if request.POST.get("action") == "delete":
        return ask_to_delete(request, slug, listing.selected())
    count = add_to_queue(listing.selected())
    messages.success(request, ngettext("%d capture was queued.", "%d captures were queued.", count) % count)
    return redirect(request.get_full_path())


def round_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    if request.method == "POST":
        require(request.user, Ability.REVIEW, collection)
        with errors_as_message(request):
            return redirect(rounds.start_round(collection, signed_in(request)))
        return redirect(request.path)
    listed = rounds.with_progress(collection.qa_rounds.prefetch_related("started_by"))
    listing = Listing(request, RoundFilters(request.GET, listed), ROUND_COLUMNS, "-number")
    return respond(listing, collection, "rounds", waiting=rounds.since_last_round(collection).count())


def worklist(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CAPTURE, slug)
    referrals = Referral.objects.filter(capture__site__collection=collection)
    referrals = referrals.select_related("capture__site__producer", "sent_by")
    listing = Listing(request, ReferralFilters(request.GET, referrals), REFERRAL_COLUMNS, "-sent")
    if request.method != "POST":
        return respond(listing, collection, "worklist")
    require(request.user, Ability.CURATE, collection)
    with errors_as_message(request):
        chosen = list(listing.selected().filter(closed_at=None))
        for referral in chosen:
            close_referral(referral, signed_in(request), request.POST.get("answer", ""))
        messages.success(request, _("Closed: %d.") % len(chosen))
    return redirect(request.get_full_path())
