"""Suggested sites and shared links, which are decided on alike."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import F, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from appraisal.discovery import suggestions
from appraisal.filters import SharedLinkFilters, SuggestionFilters
from appraisal.models import Mention, Ranking, Suggestion, SuggestionDecision
from appraisal.sources import shared_links
from appraisal.views.common import drawn, from_live_web, is_export, read_from_captures, report
from collection.models import Collection, Nomination
from collection.permissions import Ability, abilities, collection_for, require, signed_in
from collection.sites.seed_keys import seed_key
from core.web.form_errors import errors_as_message
from core.web.ids import id_in
from core.web.listing import Column, Listing

UPDATE_SECONDS = 10
POSTS_SHOWN = 3
_FROM_CAPTURES = ("suggestions", "changes", "risks", "reappraisal")


def suggestion_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    rows = Suggestion.objects.filter(collection=collection).exclude(suggestions.OVERTAKEN).select_related("site")
    plain = is_export(request)
    columns = [
        Column("site", _("Site"), (lambda one: one.url) if plain else str, "key", lambda one: one.url, "name"),
        Column("why", _("Why"), (lambda one: " ".join(one.reasons)) if plain else drawn("suggestion"), style="why"),
        Column("linkers", _("Linking sites"), lambda one: one.linker_count, "linker_count", style="number"),
        Column("fit", _("Topic fit (%)"), lambda one: one.fit, "fit", style="number"),
        Column("score", _("Score"), lambda one: round(one.score, 1), "score", style="number"),
        _decision_column(request, collection),
    ]
    query = request.GET.copy()
    query.setdefault("state", "open")
    listing = Listing(request, SuggestionFilters(query, rows), columns, "-score")
    if request.method == "POST":
        return _decide(request, collection, listing, rows)
    context: dict[str, Any] = {"ranking": Ranking.objects.filter(pk=collection.pk).first(), "has_any": rows.exists()}
    context |= read_from_captures(collection) | {"state": query["state"]}
    return listing.respond("appraisal/suggestions.html", context, f"{slug}-suggestions")


def link_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    rows = shared_links.ranked_links(collection).select_related("site")
    posts = Mention.objects.filter(matches=True).annotate(source_name=F("source__name")).order_by("-at", "pk")
    if is_export(request):
        shown = rows
        link = Column("link", _("Link"), lambda one: one.url, "key")
        about = Column("posts", _("Title"), lambda one: one.title)
    else:
        shown = rows.prefetch_related(Prefetch("mentions", posts[:POSTS_SHOWN], to_attr="posts"))
        link = Column("link", _("Link"), lambda one: one.title or str(one), "key", lambda one: one.url, "name")
        about = Column("posts", _("Latest posts"), drawn("link"), style="why")
    columns = [
        link,
        about,
        Column("authors", _("Authors"), lambda one: one.author_count, "author_count", style="number"),
        Column("shared", _("Last shared"), lambda one: one.last_shared_at, "last_shared_at", style="date"),
        Column("heat", _("Heat"), lambda one: round(shared_links.heat_now(one), 1), "heat", style="number"),
        _decision_column(request, collection),
    ]
    query = request.GET.copy()
    query.setdefault("state", "open")
    filters = SharedLinkFilters(query, shown)
    sources = [(source.pk, str(source)[:60]) for source in collection.sources.order_by("name")]
    filters.form.fields["source"].widget = forms.Select(choices=[("", _("Any")), *sources])
    filters.form.fields["source"].label = _("Source")
    listing = Listing(request, filters, columns, "-heat")
    if request.method == "POST":
        return _decide(request, collection, listing, rows)
    context = from_live_web(collection) | {"state": query["state"], "has_any": rows.exists(), "has_sources": sources}
    return listing.respond("appraisal/links.html", context, f"{slug}-shared-links")


@require_POST
def update(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.VIEW, slug)
    if suggestions.refresh(collection, UPDATE_SECONDS):
        messages.success(request, _("The advice is up to date."))
    else:
        messages.success(request, _("Some captures were read. The rest are being read in the background."))
    page = request.POST.get("page")
    return redirect(f"appraisal:{page if page in _FROM_CAPTURES else 'suggestions'}", slug)


def _decision_column(request: HttpRequest, collection: Collection) -> Column:
    can = {ability.value: True for ability in abilities(request.user, collection)}
    value: Any = (lambda one: one.get_state_display()) if is_export(request) else drawn("decision", can=can)
    return Column("state", _("Decision"), value, style="decision")


def _decide(request: HttpRequest, collection: Collection, listing: Listing, rows: QuerySet) -> HttpResponse:
    """Act on the ticked rows, or on the one row that its own button names, as in “nominate 12”."""
    action, _space, pk = request.POST.get("action", "").partition(" ")
    require(request.user, Ability.NOMINATE if action == "nominate" else Ability.DECIDE, collection)
    chosen = rows.filter(pk=id_in(pk)) if pk else listing.selected()
    actor = signed_in(request)
    nothing = _("Nothing was changed. Tick at least one that is still undecided.")
    if action == "dismiss":
        report(request, suggestions.dismiss(collection, chosen, actor), _("Dismissed: %d."), nothing)
    elif action == "restore":
        report(request, suggestions.restore(collection, chosen), _("Put back: %d."), nothing)
    elif action in ("nominate", "approve"):
        with errors_as_message(request):
            items = list(chosen.prefetch_related(None))
            made = suggestions.nominate(collection, chosen, actor, and_approve=action == "approve")
            if not made or action == "approve":
                report(request, len(made), _("Nominated and approved: %d."), nothing)
            else:
                one = made[0] if len(made) == 1 else None
                text = _("%s is nominated.") % one.site if one else _("Nominated: %d.") % len(made)
                link = one.get_absolute_url() if one else reverse("collection:queue", args=[collection.slug])
                label = _("Review the nomination") if one else _("Review the nominations")
                messages.success(request, format_html('{} <a href="{}">{}</a>', text, link, label))
            _tell_the_rest(request, items, made)
    return redirect(request.get_full_path())


def _tell_the_rest(request: HttpRequest, items: list[SuggestionDecision], made: list[Nomination]) -> None:
    """Name the sites that joined a listed producer, and the chosen ones of which no nomination was made."""
    joined = [f"{each.site.short_url} ({each.site.producer.name})" for each in made if each.site.producer.listed]
    if joined:
        messages.info(request, _("Added to the listed producer of the same name: %s") % ", ".join(joined))
    nominated = {each.seed_key for each in made}
    left_out = [str(item) for item in items if seed_key(item.url) not in nominated]
    if left_out:
        messages.info(request, _("Left out, because the collection already has them: %s") % ", ".join(left_out))
