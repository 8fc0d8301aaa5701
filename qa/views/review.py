"""The review screen, and what is done from it."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from access.models import ProblemReport
from acquisition.models import Capture, Patch
from acquisition.views.captures import capture_for
from acquisition.worker.presence import idle_queues
from collection.permissions import Ability, abilities, require, signed_in, site_for
from core.web.confirmation import ask_first
from core.web.form_errors import succeeds
from core.web.listing import Column, Listing
from qa.checks.findings import withdraw_acceptance
from qa.checks.missing_reasons import why_missing
from qa.filters import PageFilters
from qa.forms import ReviewForm
from qa.models import Acceptance, Check, Referral, Review
from qa.models.checks import WITH_BROWSER
from qa.remedies import registry
from qa.remedies.with_browser import why_no_browser
from qa.review import claims, screen
from qa.review.verdicts import usually_accepted
from qa.templatetags.quality import percent
from qa.views import questions
from qa.views.queue import go_to_next
from qa.views.visual import panel_context

NOTES_SHOWN = 5


def _check_for(request: HttpRequest, ability: Ability, pk: int) -> Check:
    return _check_of(capture_for(request, ability, pk))


def _check_of(capture: Capture) -> Check:
    checks = Check.objects.exclude(capture__state=Capture.State.DELETED).select_related("case__holder", "review")
    check = get_object_or_404(checks, pk=capture.pk)
    check.capture, check.site = capture, capture.site
    return check


def review_page(request: HttpRequest, pk: int) -> HttpResponse:
    capture = capture_for(request, Ability.VIEW, pk)
    if capture.state == Capture.State.DELETED:
        return redirect(capture)
    if request.method == "POST":
        require(request.user, Ability.REVIEW, capture.site.collection)
    check = _check_of(capture)
    if "waiting" in request.GET and request.headers.get("HX-Request"):
        return HttpResponse(status=204, headers={} if _is_busy(check) else {"HX-Redirect": check.get_absolute_url()})
    if request.method != "POST":
        return _show(request, check)
    form = ReviewForm(check.capture, request.POST)
    replies: list[HttpResponse | None] = []
    if not succeeds(form, lambda: replies.append(_give_verdict(request, check, form))):
        return _show(request, check, form)
    if question_page := replies[0]:
        return question_page
    return go_to_next(request, check.site.collection) if "next" in request.POST else redirect(check)


def _give_verdict(request: HttpRequest, check: Check, form: ReviewForm) -> HttpResponse | None:
    """Record the review, or return the page that asks first."""
    user = signed_in(request)
    plan = form.plan(user)
    with timezone.override(check.site.collection.time_zone):
        question = questions.before_verdict(plan)
        if question and (page := ask_first(request, question, collection=check.site.collection)):
            return page
        report = questions.report_of_verdict(plan)
    form.record(plan, user, len(set(request.POST.getlist("page_seen"))))
    messages.success(request, f"{check.site}: {report}")
    return None


@require_POST
def hold(request: HttpRequest, pk: int) -> HttpResponse:
    """Hold the site while the review screen is open, and say if someone else has it."""
    check = _check_for(request, Ability.REVIEW, pk)
    if check.case:
        claims.hold(check.case, signed_in(request))
        check = _check_of(check.capture)
    return render(request, "qa/holder.html", {"check": check, "is_held": True})


@require_POST
def apply_remedy(request: HttpRequest, pk: int, key: str) -> HttpResponse:
    check = _check_for(request, Ability.VIEW, pk)
    if not (remedy := registry.REMEDIES.get(key)):
        raise Http404
    require(request.user, remedy.ability, check.site.collection)
    form = registry.form_for(remedy, check.capture, request.POST, prefix=key)
    if remedy.question:
        with timezone.override(check.site.collection.time_zone):
            question = remedy.question(check.capture)
        if page := ask_first(request, question, collection=check.site.collection):
            return page
    actor = signed_in(request)
    if succeeds(form, lambda: messages.success(request, remedy.apply(check.capture, form.cleaned_data, actor))):
        return redirect(check)
    if form.visible_fields():
        return _show(request, _check_for(request, Ability.VIEW, pk), refused=(remedy, form))
    messages.error(request, " ".join(str(error) for errors in form.errors.values() for error in errors))
    return redirect(check)


def why_page(request: HttpRequest, pk: int) -> HttpResponse:
    check = _check_for(request, Ability.VIEW, pk)
    typed = request.GET.get("url", "")
    context = _frame(check) | {"asked": typed}
    try:
        context["answer"] = why_missing(check.capture, typed) if "url" in request.GET else None
    except ValidationError as error:
        context["problem"] = error.messages[0]
    return render(request, "qa/why.html", context)


def page_list(request: HttpRequest, pk: int) -> HttpResponseBase:
    check = _check_for(request, Ability.VIEW, pk)
    replay = reverse("access:preview", args=[pk])
    columns = [
        Column("url", _("Page"), lambda p: p.url, "url", lambda p: f"{replay}?{urlencode({'url': p.url})}", "url"),
        Column("needed", _("Embedded files"), lambda p: p.needed, "needed", style="number"),
        Column("obtained", _("Captured"), lambda p: p.obtained, "obtained", style="number"),
        Column("completeness", _("Completeness"), lambda p: percent(p.completeness), "completeness", style="number"),
        Column("damage", _("Damage"), lambda p: percent(p.damage), "damage", style="number"),
        Column("missing", _("Main missing files"), lambda p: " ".join(p.missing_urls[:3]), style="url"),
        Column("losses", _("Also lacking"), lambda p: " ".join(p.loss_lines), style="wraps"),
    ]
    incomplete = check.capture.qa_pages.filter(completeness__lt=1)
    listing = Listing(request, PageFilters(request.GET, incomplete), columns, "-damage")
    return listing.respond("qa/pages.html", _frame(check), f"capture-{pk}-pages")


@require_POST
def unaccept(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.REVIEW, qa_acceptances=pk)
    withdraw_acceptance(get_object_or_404(Acceptance, pk=pk), signed_in(request))
    messages.success(request, _("The finding is no longer accepted, so it can queue this site again."))
    return redirect(site)


def _is_busy(check: Check) -> bool:
    """Return whether a patch or the checks are due. It takes one query, since a patch hands over in one step."""
    busy = Q(is_due=True) | Q(capture__patches__state__in=Patch.UNDER_WAY)
    return Check.objects.filter(busy, pk=check.pk).exists()


def _frame(check: Check) -> dict[str, Any]:
    return {"collection": check.site.collection, "site": check.site, "capture": check.capture, "check": check}


def _show(
    request: HttpRequest,
    check: Check,
    form: ReviewForm | None = None,
    refused: tuple[registry.Remedy, forms.Form] | None = None,
) -> HttpResponse:
    capture = check.capture
    can = abilities(request.user, check.site.collection)
    is_busy = _is_busy(check)  # first, so that whatever changes while the page is drawn draws it again
    check.refresh_from_db(fields=["checked_at", "completeness", "damage", "file_count", "page_count", "codes"])
    findings = list(capture.findings.all())
    offers = screen.offers_for(capture, findings, can)
    if refused:
        offers[refused[0].key] = screen.Offer(*refused, is_allowed=True)
    initial: dict[str, Any] = {"actions": screen.actions_taken(check), "accept_codes": usually_accepted(findings)}
    initial["release"] = check.is_withheld_by_verdict
    referrals = Referral.objects.filter(capture__site=check.site).select_related("sent_by", "closed_by")
    context = _frame(check) | screen.facts_of(check) | panel_context(request.user, capture)
    context |= {
        "findings": list(screen.with_remedies(findings, offers)),
        "offers": [offer for offer in offers.values() if offer.is_allowed],
        "form": form or ReviewForm(capture, initial=initial),
        "pages_seen": request.POST.getlist("page_seen"),
        "is_busy": is_busy,
        "browser_problem": any(finding.remedy == WITH_BROWSER for finding in findings) and why_no_browser(),
        "no_workers": is_busy and idle_queues(),
        "referrals": referrals.reverse()[:3],
    }
    if Ability.REVIEW in can:
        context["reports"] = capture.problem_reports.filter(state=ProblemReport.State.PENDING)[:20]
    if can & {Ability.REVIEW, Ability.CURATE}:
        reviews = Review.objects.filter(capture__site=check.site).select_related("reviewer", "capture")
        context["reviews"] = reviews[:NOTES_SHOWN]
    with timezone.override(check.site.collection.time_zone):
        return render(request, "qa/review.html", context)
