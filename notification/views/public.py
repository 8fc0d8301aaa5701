"""The owner's page and the takedown form, for people with no account."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Max, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from access import rules
from access.addresses import calendar_url
from access.decision import PUBLIC, Condition, datable_captures, visible_captures
from access.models import Answer
from access.viewers import client_address
from acquisition.models import Capture
from collection.forms.acting import succeeds
from collection.listing import PER_PAGE
from collection.models import Site
from notification import answers, inbox
from notification.arrangements import settings_of
from notification.forms import OwnerForm, TakedownRequestForm
from notification.letters import policy_for_owners
from notification.models import Decision

MOST_PAGES_NAMED = 12


@never_cache
def owners_page(request: HttpRequest, token: str) -> HttpResponse:
    """Opening it changes nothing: mail scanners follow links too."""
    if not (notice := answers.notice_behind(token)):
        return render(request, "notification/wrong_link.html", status=404)
    every = Site.objects.filter(notice_attempts__notice=notice).select_related("producer", "permission")
    page = Paginator(every.order_by("sort_name", "pk"), PER_PAGE).get_page(request.GET.get("page"))
    sites = list(page)
    form = OwnerForm(sites, page.paginator.count, request.POST or None, _last_answer(sites))

    def answer() -> None:
        given = dict(form.cleaned_data)
        ticked, is_for_all = given.pop("sites", None), given.pop("everything", False)
        ids = list(every.values_list("pk", flat=True)) if is_for_all or ticked is None else ticked
        answers.answer_as_owner(notice, ids, **given)

    if succeeds(form, answer):
        return redirect(f"{request.path}?page={page.number}&thanks")
    context = {
        "theirs": notice.collection,  # not `collection`, whose public links may lead nowhere before its launch
        "policy": policy_for_owners(notice.collection),
        "stops": settings_of(notice.collection).refusal_stops_capture,
        "page": page,
        "rows": _rows(sites),
        "pages": _pages_of(sites[0]) if page.paginator.count == 1 else [],
        "form": form,
        "thanks": "thanks" in request.GET and not form.is_bound,
    }
    return render(request, "notification/answer.html", context)


def takedown_form(request: HttpRequest) -> HttpResponse:
    form = TakedownRequestForm(request.POST or None, initial={"url": request.GET.get("address", "")})
    if succeeds(form, lambda: inbox.request_takedown(client_address(request), **form.cleaned_data)):
        return redirect(f"{request.path}?thanks")
    return render(request, "notification/takedown.html", {"form": form, "thanks": "thanks" in request.GET})


def _last_answer(sites: list[Site]) -> dict[str, Any]:
    """To start from, if it is the same for all of these sites."""
    given = {site.permission.answer if hasattr(site, "permission") else "" for site in sites}
    asked = dict(Decision.objects.filter(site__in=sites).values_list("site", "embargo_until"))
    days = {day if day and day > rules.today() else None for day in asked.values()}
    return {"answer": given.pop() if len(given) == 1 else "", "embargo_until": days.pop() if len(days) == 1 else None}


def _rows(sites: list[Site]) -> list[dict[str, Any]]:
    captures = datable_captures(PUBLIC).filter(site__in=sites).order_by().values("site")
    spans = captures.annotate(count=Count("pk"), first=Min("captured_at"), last=Max("captured_at"), latest=Max("pk"))
    by_site = {span["site"]: span for span in spans}
    latest = Capture.objects.in_bulk([span["latest"] for span in by_site.values()])
    shown = dict(visible_captures(PUBLIC).filter(site__in=sites).values_list("site").annotate(Max("entry_url")))
    tones = {Answer.GRANTED.value: "good", Answer.READING_ROOM.value: "busy", Answer.REFUSED.value: "bad"}
    return [
        {
            "site": site,
            "captures": by_site.get(site.pk),
            "latest": latest[by_site[site.pk]["latest"]] if site.pk in by_site else None,
            "replay": calendar_url(shown[site.pk]) if site.pk in shown else "",
            "tone": tones.get(site.permission.answer, "") if hasattr(site, "permission") else "",
        }
        for site in sites
    ]


def _pages_of(site: Site) -> list[str]:
    """Addresses alone, and none that is taken down: what the pages say stays behind the access decision."""
    if not (capture := datable_captures(PUBLIC).filter(site=site).order_by("-pk").first()):
        return []
    taken_down = rules.capture_rules(PUBLIC, "capture__", "key", "at")[Condition.TAKEN_DOWN]
    pages = capture.resources.filter(status=200, mime__contains="html").exclude(taken_down).order_by("pk")
    return list(pages.values_list("url", flat=True)[:MOST_PAGES_NAMED])
