"""The owner's page and the takedown form, for people with no account."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db.models import Count, Max, Min, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from access.models import Answer, Takedown
from access.policy import rules
from access.policy.decision import PUBLIC, Condition, behind_closed_fronts, datable_captures, enterable_captures
from access.policy.viewers import client_address
from access.replay.links import calendar_url
from acquisition.models import Capture
from collection.models import Site
from core.languages.choice import answer_in, language_of, translated
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import succeeds
from core.web.listing import PER_PAGE
from notification.forms.owners import ALL, OwnerForm
from notification.forms.staff import TakedownRequestForm
from notification.incoming import inbox
from notification.models import Notice
from notification.outgoing.languages import owners_choice, record_owners_choice
from notification.outgoing.letters import policy_for_owners
from notification.preferences import settings_of
from notification.responses import answers

MAX_PAGES_NAMED = 12


@login_not_required
@never_cache
def owners_page(request: HttpRequest, token: str) -> HttpResponse:
    """Show the owner's page and record its form. Opening it changes nothing, since mail scanners follow links."""
    notice = answers.notice_behind(token)
    of_letters = (owners_choice(notice.address) or notice.language) if notice else ""
    return answer_in(language_of(request, of_letters), request, lambda: _owners_page(request, notice, of_letters))


def _owners_page(request: HttpRequest, notice: Notice | None, of_letters: str) -> HttpResponse:
    if not notice:
        return render(request, "notification/wrong_link.html", status=404)
    every = Site.objects.filter(notice_attempts__notice=notice)
    every = every.select_related("producer", "permission", "notice_progress")
    page = Paginator(every.order_by("sort_name", "pk"), PER_PAGE).get_page(request.GET.get("page"))
    sites = list(page)
    site_ids = list(every.values_list("pk", flat=True))
    form = OwnerForm(sites, page.paginator.count, request.POST or None, of_letters)
    question = _loosening_question(request, form, every) if form.is_valid() else None
    if question and (asking := ask_first(request, question, frame="frames/public.html")):
        return asking

    def answer() -> None:
        remarks = {name: form.cleaned_data[name] for name in ("comment", "contact_name", "contact_email")}
        answers.answer_as_owner(notice, site_ids, form.answers(site_ids), **remarks)
        if form.new_language():
            record_owners_choice(notice, form.new_language())

    if succeeds(form, answer):
        return redirect(f"{request.path}?page={page.number}&thanks")
    context = {
        "theirs": notice.collection,  # not `collection`, whose public links may lead nowhere before its launch
        "policy": policy_for_owners(notice.collection),
        "stops": settings_of(notice.collection).refusal_stops_capture,
        "page": page,
        "rows": _rows(sites, form),
        "is_overridden": answers.overridden(site_ids).exists(),
        "today": rules.today(),
        "pages": _pages_of(sites[0]) if page.paginator.count == 1 else [],
        "form": form,
        "thanks": "thanks" in request.GET and not form.is_bound,
    }
    return render(request, "notification/answer.html", context)


@login_not_required
@translated
def takedown_form(request: HttpRequest) -> HttpResponse:
    """Take a takedown request. One that comes from a record's link starts as a request for the whole site."""
    address = request.GET.get("address", "")
    initial = {"url": address, "extent": Takedown.Extent.SITE if address else Takedown.Extent.URL}
    form = TakedownRequestForm(request.POST or None, initial=initial)
    if succeeds(form, lambda: inbox.request_takedown(client_address(request), **form.cleaned_data)):
        return redirect(f"{request.path}?thanks")
    return render(request, "notification/takedown.html", {"form": form, "thanks": "thanks" in request.GET})


def _loosening_question(request: HttpRequest, form: OwnerForm, every: QuerySet[Site]) -> Question | None:
    """Return what to ask if one answer for all sites would undo a stricter one that some of them have."""
    answer = form.cleaned_data.get(ALL + "answer")
    if not answer:
        return None
    stricter = Q(permission__answer__in=Answer.values[: Answer.values.index(answer)])
    if until := form.cleaned_data[ALL + "embargo_until"]:
        stricter |= Q(permission__owner_embargo_until__gt=until)
    loosened = every.filter(stricter).exclude(pk__in=form.changed_site_ids()).order_by("sort_name", "pk")
    names = [site.short_url for site in loosened]
    if not names:
        return None
    return Question(
        title=_("Replace your stricter answers?"),
        effect=_("Your answer for all sites is “%s”.") % Answer(answer).label,
        button=_("Replace them"),
        cancel_url=request.get_full_path(),
        groups=[Group(_("Sites for which you gave a stricter answer or a later date"), names, is_warning=True)],
    )


def _rows(sites: list[Site], form: OwnerForm) -> list[dict[str, Any]]:
    """Return a row for each site. The owner is told of every capture, even those that nobody else may know of."""
    kept = Capture.objects.filter(site__in=sites, state=Capture.State.FINISHED, is_test=False)
    captures = kept.order_by().values("site")
    spans = captures.annotate(count=Count("pk"), first=Min("captured_at"), last=Max("captured_at"), latest=Max("pk"))
    by_site = {span["site"]: span for span in spans}
    latest = Capture.objects.in_bulk([span["latest"] for span in by_site.values()])
    shown = dict(
        enterable_captures(PUBLIC).filter(site__in=sites).order_by("captured_at").values_list("site", "opens_at")
    )
    without_front = behind_closed_fronts([site.pk for site in sites])
    tones = {Answer.GRANTED.value: "good", Answer.READING_ROOM.value: "busy", Answer.REFUSED.value: "bad"}
    return [
        {
            "site": site,
            "captures": by_site.get(site.pk),
            "latest": latest[by_site[site.pk]["latest"]] if site.pk in by_site else None,
            "replay": calendar_url(shown[site.pk]) if site.pk in shown else "",
            "front_is_closed": site.pk in without_front,
            "tone": tones.get(site.permission.answer, "") if hasattr(site, "permission") else "",
            "fields": form.fields_of(site),
        }
        for site in sites
    ]


def _pages_of(site: Site) -> list[str]:
    """Return some addresses that are not taken down. What the pages say stays behind the access decision."""
    if not (capture := datable_captures(PUBLIC).filter(site=site).order_by("-pk").first()):
        return []
    taken_down = rules.capture_rules(PUBLIC, "capture__", "key", "at")[Condition.TAKEN_DOWN]
    pages = capture.resources.filter(status=200, mime__contains="html").exclude(taken_down).order_by("pk")
    return list(pages.values_list("url", flat=True)[:MAX_PAGES_NAMED])
