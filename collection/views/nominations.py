"""The review queue, a nominator's own list, and the page of one nomination."""

from typing import Any

import django_filters
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from collection.filters import NominationFilters
from collection.forms.nominations import AdjustmentForm, AnswerForm, MergeForm
from collection.models import Bucket, Collection, Nomination, NominationMessage, ProducerType, Site
from collection.nominations import decisions
from collection.nominations.background import are_many, decide_later
from collection.nominations.news import REACHABLE, mark_read, with_news
from collection.permissions import (
    Ability,
    abilities,
    collection_for,
    collections_for,
    may_curate,
    require,
    signed_in,
    site_for,
)
from collection.profiles.crawl_settings import bucket_id_of, profile_of
from collection.profiles.descriptions import describe
from collection.schema.values import values_of
from collection.sites.overlaps import sites_covering
from collection.sites.states import described
from collection.timeline import Actor
from collection.views.reach import Reach, list_args, works_across
from collection.views.sites import merge_if_confirmed
from core.languages.choice import translated
from core.text import some_of
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.ids import ids_in
from core.web.listing import Badge, Column, Listing
from core.web.pieces import state_badge

MAX_MERGED = 50  # at one time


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

    def __init__(self, collection: Collection | None, data: Any, rows: QuerySet[Nomination]) -> None:
        super().__init__(data, rows)
        if collection:
            self.filters["type"].queryset = collection.producer_types.all()
        else:
            del self.filters["type"]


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


def _rows(*collections: Collection) -> QuerySet[Nomination]:
    rows = Nomination.objects.filter(site__collection__in=collections).annotate(latest=_of_latest_message("text"))
    return rows.select_related("site__producer__type", "nominator", "guest")


def _of_latest_message(column: str) -> Subquery:
    return Subquery(NominationMessage.objects.filter(nomination=OuterRef("pk")).order_by("-pk").values(column)[:1])


def queue(request: HttpRequest, slug: str | None = None) -> HttpResponseBase:
    reach = Reach(request, Ability.VIEW if slug else Ability.DECIDE, slug, "site__collection")
    rows = _rows(*reach.collections)
    asked = {"state": Nomination.State.PENDING} | request.GET.dict()
    columns = _columns(request)
    if "export" not in request.GET:  # on the screen, width is scarce
        said = Column("reason", _("Reason, or latest message"), lambda n: _brief(n.latest or n.reason), style="name")
        hidden = ("latest", "state") if asked["state"] else ("latest",)
        columns = [said if column.key == "reason" else column for column in columns if column.key not in hidden]
    filters = reach.filters(QueueFilters(reach.collection, asked, rows))
    listing = Listing(request, filters, reach.columns(columns), "date", ids_first=True)
    if request.method == "POST":
        chosen = reach.permitted(listing.selected(), Ability.DECIDE)
        if request.POST.get("action") == "merge":
            return _to_merging(request, chosen)
        question = _before_rejecting(request, chosen)
        if question and (page := ask_first(request, question, collection=reach.collection)):
            return page
        decide(request, chosen)
        return redirect(request.get_full_path())
    context = reach.context | {
        "returned": rows.filter(state=Nomination.State.RETURNED).count(),
        "state": asked["state"],
    }
    return listing.respond("collection/nominations/queue.html", context, reach.export_name("nominations"))


def _to_merging(request: HttpRequest, chosen: QuerySet[Nomination]) -> HttpResponse:
    slugs = dict(chosen.values_list("pk", "site__collection__slug")[: MAX_MERGED + 1])
    if len(set(slugs.values())) != 1:
        messages.error(request, _("Tick from 1 to %d nominations, all of one collection.") % MAX_MERGED)
        return redirect(request.get_full_path())
    address = reverse("collection:merge_nominations", args=[next(iter(slugs.values()))])
    return redirect(f"{address}?{urlencode({'id': list(slugs)}, True)}")


def _before_rejecting(request: HttpRequest, chosen: QuerySet[Nomination]) -> Question | None:
    """Return the question for ticked nominations of other people, who are told at once of a rejection."""
    if request.POST.get("action") != "reject" or not request.POST.get("reason", "").strip():
        return None
    told = chosen.filter(REACHABLE, state__in=Nomination.UNDECIDED).exclude(nominator=signed_in(request))
    if not told.exists():
        return None
    effect = _("Their nominators are told your reason, and that cannot be taken back: “%s”") % request.POST["reason"]
    sites = Group(
        _("To reject"), list(chosen.filter(state__in=Nomination.UNDECIDED).values_list("site__url", flat=True))
    )
    return Question(_("Reject these nominations?"), effect, _("Reject"), request.get_full_path(), [sites])


def own(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    user = signed_in(request)
    rows = _rows(collection).filter(nominator=user).annotate(news_at=_of_latest_message("at"))
    news = with_news(user).filter(site__collection=collection)
    fresh = set(news.values_list("pk", flat=True))
    columns = [column for column in _columns(request) if column.key not in ("by", "reason", "type", "date")]
    columns += [
        Column("news", _("Date of message"), lambda n: n.news_at, "news_at", style="date"),
        Column("new", _("For you"), lambda n: _for_you(n) if n.pk in fresh else None),
    ]
    listing = Listing(request, NominationFilters(request.GET, rows), columns, "-news", ids_first=True)
    response = listing.respond("collection/nominations/own.html", {"collection": collection}, f"{slug}-nominations")
    if not listing.is_filtered:
        mark_read(news)
    return response


def _for_you(nomination: Nomination) -> Badge:
    return Badge(str(_("To answer") if nomination.state == Nomination.State.RETURNED else _("New")), "busy")


def merge(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.DECIDE, slug)
    ids = ids_in(request.GET.getlist("id"))
    chosen = Nomination.objects.filter(site__collection=collection, pk__in=ids, state__in=Nomination.UNDECIDED)
    sites = [nomination.site for nomination in chosen.select_related("site__producer").order_by("pk")]
    if not 0 < len(sites) <= MAX_MERGED:
        messages.error(request, _("Tick from 1 to %d nominations that await a decision.") % MAX_MERGED)
        return redirect("collection:queue", slug)
    covering = sites_covering(sites[0].url, Collection.objects.filter(pk=collection.pk), but=sites[0].pk)
    offered: list[Site] = [*(each.site for each in covering), *(sites if len(sites) > 1 else [])]
    form = MergeForm(collection, list(dict.fromkeys(offered)), request.POST or None)
    if form.is_valid():
        with errors_on(form):
            kept = form.cleaned_data["kept"]
            user = signed_in(request)
            count = len([site for site in sites if site != kept])
            if count:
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
    context = {"collection": collection, "form": form, "sites": sites}
    return render(request, "collection/nominations/merge.html", context)


@require_POST
def decide_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.DECIDE, pk=pk)
    decide(request, site.nominations.all())
    return redirect(site)


def decide(request: HttpRequest, chosen: QuerySet[Nomination]) -> int:
    """Do what the pressed button asks, report the result, and return how many nominations it changed."""
    actor = signed_in(request)
    text = request.POST.get("reason", "")
    action = request.POST.get("action")
    if (action == "approve" or (action == "reject" and text.strip())) and are_many(chosen):
        decide_later(chosen, actor, text if action == "reject" else "")  # the top of the page shows its progress
        return 0
    count = 0
    none = _("Nothing was changed. Tick at least one nomination that awaits a decision.")
    before = set(chosen.values_list("pk", "state", "answer"))
    with errors_as_message(request):
        match action:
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


_NOMINATIONS = Nomination.objects.select_related("site__collection", "site__producer__type", "nominator", "guest")


def review(request: HttpRequest, pk: int) -> HttpResponse:
    user = signed_in(request)
    own = Q(nominator=user, site__collection__in=collections_for(user, Ability.KNOW))
    visible = own | Q(site__collection__in=collections_for(user, Ability.VIEW))
    nomination = get_object_or_404(_NOMINATIONS, visible, pk=pk)
    site = nomination.site
    is_own = nomination.nominator == user
    if Ability.VIEW not in abilities(user, site.collection):
        return _followed(request, nomination, user, "collection/nominations/follow.html", {})
    form = AdjustmentForm(site)
    if "answer" in request.POST and not is_own:
        raise PermissionDenied
    if request.method == "POST" and "answer" not in request.POST:
        require(user, Ability.DECIDE, site.collection)
        with transaction.atomic():
            if "seen" in request.POST:
                nomination = _NOMINATIONS.select_for_update(of=["self", "site"]).get(pk=pk)
                form = AdjustmentForm(nomination.site, request.POST)
            if response := _act(request, nomination, form):
                return response
        nomination = _NOMINATIONS.get(pk=pk)
    context = {
        "form": form,
        "is_own": is_own,
        "has_known_producer": decisions.has_known_producer(site),
        "rejections": site.nominations.filter(state=Nomination.State.REJECTED, pk__lt=pk).order_by("pk"),
        "values": values_of([site])[site.pk],
        "sentence": describe(profile_of(site), site.url, with_reason=may_curate(user, site.collection_id)),
        "bucket": Bucket.objects.filter(pk=bucket_id_of(site) or 0).first(),
    }
    template = "collection/nominations/review.html"
    if is_own:
        return _followed(request, nomination, user, template, context)
    return render(request, template, context | {"nomination": nomination, "collection": site.collection})


@login_not_required
@translated
@never_cache
def follow(request: HttpRequest, token: str) -> HttpResponse:
    """Show a nomination to a nominator who has no account."""
    nomination = get_object_or_404(_NOMINATIONS, guest__token=token)
    return _followed(request, nomination, None, "collection/nominations/follow.html", {})


def _followed(
    request: HttpRequest, nomination: Nomination, actor: Actor, template: str, more: dict[str, Any]
) -> HttpResponse:
    form = AnswerForm(request.POST if "answer" in request.POST else None)
    if form.is_valid():
        with errors_on(form):
            decisions.answer(nomination, actor, form.cleaned_data["answer"])
            messages.success(request, str(_("Thank you. Your nomination is back in the queue, with your answer.")))
            return redirect(request.path)
    mark_read(Nomination.objects.filter(pk=nomination.pk))
    context = {"nomination": nomination, "collection": nomination.site.collection, "answer_form": form}
    return render(request, template, context | more)


def _act(request: HttpRequest, nomination: Nomination, form: AdjustmentForm) -> HttpResponse | None:
    """Do what the button asks, and return None if the form must be corrected. A decision leads to the next one."""
    if request.POST.get("action") == "separate":
        with errors_as_message(request):
            decisions.separate(nomination, signed_in(request))
            messages.success(request, _("The site now has a producer of its own."))
        return redirect(nomination)
    if form.is_bound:
        changed = None
        if form.is_valid():
            with errors_on(form):
                changed = decisions.adjust(nomination, signed_in(request), *form.chosen())
        if changed is None:
            return None
        if request.POST.get("action") != "approve":
            messages.success(request, _("The changes are saved.") if changed else _("Nothing was changed."))
            return redirect(nomination)
    if not decide(request, Nomination.objects.filter(pk=nomination.pk)) or request.POST["action"] == "reconsider":
        return redirect(nomination)
    collection = nomination.site.collection
    collections = collections_for(request.user, Ability.DECIDE) if works_across(request) else [collection]
    waiting = Nomination.objects.filter(site__collection__in=collections, state=Nomination.State.PENDING).order_by("pk")
    following = waiting.filter(pk__gt=nomination.pk).first() or waiting.first()
    if not following:
        return redirect("collection:queue", *list_args(request, collection))
    text = _("You have decided on %(last)s. This is the next nomination in the queue.")
    messages.info(request, text % {"last": nomination.site})
    return redirect(following)
