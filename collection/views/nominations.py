"""The review queue, and a nominator's own list."""

from typing import Any

import django_filters
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from collection.filters import NominationFilters
from collection.forms.nominations import MergeForm
from collection.models import Collection, Nomination, NominationMessage, ProducerType, Site
from collection.nominations import decisions
from collection.nominations.news import mark_read, with_news
from collection.permissions import Ability, collection_for, signed_in, site_for
from collection.sites.overlaps import sites_covering
from collection.sites.states import described
from collection.views.merge import merge_if_confirmed
from core.text import some_of
from core.web.form_errors import errors_as_message, errors_on
from core.web.ids import ids_in
from core.web.listing import Badge, Column, Listing
from core.web.pieces import state_badge

MOST_MERGED = 50  # at one time


class QueueFilters(NominationFilters):
    type = django_filters.ModelChoiceFilter(
        "site__producer__type", label=_("Producer type"), empty_label=_("Any"), queryset=ProducerType.objects.none()
    )
    public = django_filters.TypedChoiceFilter(
        "guest",
        "isnull",
        label=_("From"),
        choices=[("", _("Anyone")), ("yes", _("The public")), ("no", _("Staff and partners"))],
        coerce=lambda word: word == "no",
    )

    def __init__(self, collection: Collection, data: Any, rows: QuerySet[Nomination]) -> None:
        super().__init__(data, rows)
        self.filters["type"].queryset = collection.producer_types.all()


def _brief(text: str | None) -> str:
    return Truncator(text or "").chars(160)


def _columns(request: HttpRequest) -> list[Column]:
    return [
        Column("site", _("Site"), lambda n: str(n.site), "site__sort_name", Nomination.get_absolute_url, "name"),
        Column("url", _("Address"), lambda n: n.site.url, "site__url", style="url"),
        Column("type", _("Producer type"), lambda n: n.site.producer.type, "site__producer__type__name"),
        Column("reason", _("Reason"), lambda n: n.reason),
        Column("by", _("Nominated by"), lambda n: n.nominated_by, "nominator__first_name"),
        Column("latest", _("Latest message"), lambda n: n.latest if "export" in request.GET else _brief(n.latest)),
        Column("date", _("Date"), lambda n: n.created_at, "created_at", style="date"),
        Column("state", _("State"), state_badge, "state"),
    ]


def _rows(collection: Collection) -> QuerySet[Nomination]:
    latest = NominationMessage.objects.filter(nomination=OuterRef("pk")).order_by("-pk").values("text")[:1]
    rows = Nomination.objects.filter(site__collection=collection).annotate(latest=Subquery(latest))
    return rows.select_related("site__producer__type", "nominator", "guest")


@login_required
def queue(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.DECIDE if request.method == "POST" else Ability.VIEW, slug)
    asked = {"state": Nomination.State.PENDING} | request.GET.dict()
    columns = _columns(request)
    if "export" not in request.GET:  # on the screen, width is scarce
        said = Column("reason", _("Reason, or latest message"), lambda n: _brief(n.latest or n.reason), style="name")
        hidden = ("latest", "state") if asked["state"] else ("latest",)
        columns = [said if column.key == "reason" else column for column in columns if column.key not in hidden]
    listing = Listing(request, QueueFilters(collection, asked, _rows(collection)), columns, "date", ids_first=True)
    if request.POST.get("action") == "merge":
        ids = list(listing.selected().values_list("pk", flat=True)[: MOST_MERGED + 1])
        return redirect(reverse("collection:merge_nominations", args=[slug]) + "?" + urlencode({"id": ids}, True))
    if request.method == "POST":
        decide(request, listing.selected())
        return redirect(request.get_full_path())
    returned = _rows(collection).filter(state=Nomination.State.RETURNED).count()
    context = {"collection": collection, "returned": returned, "state": asked["state"]}
    return listing.respond("collection/nominations/queue.html", context, f"{slug}-nominations")


@login_required
def own(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection, user = collection_for(request.user, Ability.VIEW, slug), signed_in(request)
    rows, news = _rows(collection).filter(nominator=user), with_news(user).filter(site__collection=collection)
    fresh = set(news.values_list("pk", flat=True))
    when = NominationMessage.objects.filter(nomination=OuterRef("pk")).order_by("-pk").values("at")[:1]
    columns = [column for column in _columns(request) if column.key not in ("by", "reason", "type", "date")]
    columns += [
        Column("news", _("Date of message"), lambda n: n.news_at, "news_at", style="date"),
        Column("new", _("For you"), lambda n: _for_you(n) if n.pk in fresh else None),
    ]
    filters = NominationFilters(request.GET, rows.annotate(news_at=Subquery(when)))
    listing = Listing(request, filters, columns, "-news", ids_first=True)
    response = listing.respond("collection/nominations/own.html", {"collection": collection}, f"{slug}-nominations")
    if not listing.is_filtered:
        mark_read(news)
    return response


def _for_you(nomination: Nomination) -> Badge:
    return Badge(str(_("To answer") if nomination.state == Nomination.State.RETURNED else _("New")), "busy")


@login_required
def merge(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.DECIDE, slug)
    ids = ids_in(request.GET.getlist("id"))
    chosen = Nomination.objects.filter(site__collection=collection, pk__in=ids, state__in=Nomination.UNDECIDED)
    sites = [nomination.site for nomination in chosen.select_related("site__producer").order_by("pk")]
    if not 0 < len(sites) <= MOST_MERGED:
        messages.error(request, _("Tick from 1 to %d nominations that await a decision.") % MOST_MERGED)
        return redirect("collection:queue", slug)
    covering = sites_covering(sites[0].url, Collection.objects.filter(pk=collection.pk), but=sites[0].pk)
    offered: list[Site] = [*(each.site for each in covering), *(sites if len(sites) > 1 else [])]
    form = MergeForm(collection, list(dict.fromkeys(offered)), request.POST or None)
    if form.is_valid():
        with errors_on(form):
            kept = form.cleaned_data["kept"]
            user = signed_in(request)
            if count := len([site for site in sites if site != kept]):
                title = _("Merge into %s?") % described(kept)
                effect = str(_("The nominators are told. This cannot be undone."))
                page = merge_if_confirmed(
                    request, collection, title, effect, lambda: decisions.merge(chosen, kept, user)
                )
                if page:
                    return page
                text = ngettext(
                    "%(n)d nomination is merged into %(site)s.", "%(n)d nominations are merged into %(site)s.", count
                )
                messages.success(request, text % {"n": count, "site": kept})
                return redirect("collection:queue", slug)
            form.add_error("other", _("This is the nominated site itself. Give the address of the one to keep."))
    return render(
        request, "collection/nominations/merge.html", {"collection": collection, "form": form, "sites": sites}
    )


@login_required
@require_POST
def decide_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.DECIDE, pk=pk)
    decide(request, site.nominations.all())
    return redirect(site)


def decide(request: HttpRequest, chosen: QuerySet[Nomination]) -> int:
    """Do what the pressed button asks, and say how it went. Returns on how many it acted."""
    actor, text, count = signed_in(request), request.POST.get("reason", ""), 0
    none = _("Nothing was changed. Tick at least one nomination that awaits a decision.")
    before = set(chosen.values_list("pk", "state", "answer"))
    with errors_as_message(request):
        match request.POST.get("action"):
            case "approve":
                count = decisions.approve(chosen, actor)
                done = ngettext("%d site is approved.", "%d sites are approved.", count)
            case "reject":
                count = decisions.reject(chosen, actor, text)
                done = ngettext("%d site is rejected.", "%d sites are rejected.", count)
            case "ask":
                count = decisions.ask(chosen, actor, text)
                done = ngettext("%d nomination is returned.", "%d nominations are returned.", count)
                none = _("Nothing was returned. Tick a nomination that awaits a decision and has a nominator to ask.")
            case "reconsider":
                count = decisions.reconsider(chosen, actor)
                done = ngettext("%d nomination is back in the queue.", "%d nominations are back in the queue.", count)
                none = _("Nothing was changed. Tick at least one nomination that was rejected.")
        if count:
            messages.success(request, done % count)
            if count < len(before):
                _name_unchanged(request, before)
        else:
            messages.error(request, none)
    return count


def _name_unchanged(request: HttpRequest, before: set[tuple[int, str, str]]) -> None:
    """Say which sites a decision left alone. `before` has each chosen nomination's id, state and answer."""
    rows = Nomination.objects.select_related("site__producer").in_bulk([row[0] for row in before])
    changed = {each.site_id for each in rows.values() if (each.pk, each.state, each.answer) not in before}
    left = [
        f"{each.site} ({each.get_state_display().lower()})" for each in rows.values() if each.site_id not in changed
    ]
    if left:
        messages.warning(request, _("Left as they were: %s") % some_of(sorted(left)))
