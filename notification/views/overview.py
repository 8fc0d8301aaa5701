"""Owners' answers in figures and site by site, and the sites that need a contact."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, Prefetch, QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.models import Collection, Contact, Site
from collection.permissions import Ability, abilities, collection_for, signed_in
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message
from core.web.listing import Column, Listing
from notification.contacts import discovery
from notification.contacts.recipients import webmaster_of
from notification.filters import OutcomeFilters, WorklistFilters
from notification.models import LetterKind, Notice, NoticeSettings, Round
from notification.outgoing import refusals, rounds
from notification.preferences import first_letter, settings_of
from notification.responses import outcomes, permission_sync
from notification.responses.outcomes import Outcome

MAX_SEARCHED = 200  # while a person waits


def _site_columns(route: str) -> list[Column]:
    return [
        Column("name", _("Site"), str, "sort_name", lambda site: reverse(route, args=[site.pk]), "name"),
        Column("url", _("Address"), lambda site: site.url, "url", style="url"),
        Column("type", _("Producer type"), lambda site: site.producer.type, "producer__type__position"),
        Column("outcome", _("Outcome"), lambda site: outcomes.badge_of(site.outcome), "outcome"),
    ]


def _of_permission(name: str) -> Any:
    return lambda site: getattr(site.permission, name) if hasattr(site, "permission") else None


def _contacts(site: Site) -> str:
    failed = _("%s (does not work)")
    return "; ".join(failed % each if each.works is False else str(each) for each in site.producer.contacts.all())


def _next_step(site: Any, may_guess: bool) -> str:
    usable = {each.kind for each in site.producer.contacts.all() if each.works is not False}
    tried = {each.address for each in site.producer.contacts.all()}
    if any(each.kind == Contact.Kind.EMAIL for each in site.suggestions):
        return str(_("Check the suggestion"))
    for kind, step in (("phone", _("Call")), ("form", _("Use the web form")), ("post", _("Write by post"))):
        if kind in usable:
            return str(step)
    guess = webmaster_of(site.url) if may_guess else ""
    if guess and guess not in tried:
        return _("A round will try %s") % guess
    return str(_("Find a contact"))


def _summary(collection: Collection) -> dict[str, Any]:
    tallies = outcomes.tallies(collection)
    totals = {each: sum(tally.counts[each] for tally in tallies) for each in Outcome.values}
    answered = totals["granted"] + totals["restricted"] + totals["refused"]
    return {
        "tallies": tallies,
        "totals": totals,
        "total": sum(totals.values()),
        "answered": answered,
        "reached": answered + totals["sent"] + totals["silent"],
        "outcomes": Outcome.labels,
        "states": dict(collection.notices.values_list("state").annotate(Count("pk"))),
        "drafts": collection.rounds.filter(state=Round.State.DRAFT).count(),
        "refused": refusals.unresolved().filter(collection=collection).count(),
        "needing": outcomes.needing_contact(collection.sites.all()).count(),
        "deferred": collection.notices.filter(state=Notice.State.QUEUED, deferrals__gt=0).count(),
    }


def site_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE if request.method == "POST" else Ability.VIEW, slug)
    may_curate = Ability.CURATE in abilities(request.user, collection)
    sites = outcomes.with_outcomes(collection).select_related("producer__type", "permission")
    columns = [
        *_site_columns("notification:site" if may_curate else "site"),
        Column("noticed", _("Notice given"), _of_permission("noticed_on"), "permission__noticed_on", style="day"),
        Column("answered", _("Answered"), _of_permission("answered_on"), "permission__answered_on", style="day"),
    ]
    if may_curate:
        sites = sites.prefetch_related("producer__contacts")
        columns.append(Column("contacts", _("Contacts"), _contacts, style="contact"))
    listing = Listing(request, OutcomeFilters(request.GET, sites, collection), columns, "name", ids_first=True)
    if request.method == "POST":
        with errors_as_message(request):
            kind = request.POST.get("kind", "")
            return redirect(rounds.draft_round(collection, listing.selected(), kind, signed_in(request)))
        return redirect(request.get_full_path())
    context = {
        "collection": collection,
        "letters": LetterKind.choices,
        "first": first_letter(collection),
        "arranged": settings_of(collection),
        "paused": collection.rounds.filter(state=Round.State.PAUSED),
    }
    if not request.GET:  # whoever filters, sorts or pages is at work on the list
        context |= _summary(collection)
    return listing.respond("notification/sites.html", context, f"{slug}-notice-outcomes")


def worklist(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE, slug)
    sites = outcomes.needing_contact(outcomes.with_outcomes(collection)).select_related("producer__type")
    sites = sites.prefetch_related(
        "producer__contacts", Prefetch("found_contacts", discovery.suggested(), "suggestions")
    )
    may_guess = settings_of(collection).use_webmaster
    columns = [
        *_site_columns("notification:site"),
        Column("contacts", _("Contacts"), _contacts, style="url"),
        Column("suggested", _("Suggested"), lambda site: "; ".join(map(str, site.suggestions[:2])), style="url"),
        Column("step", _("Next step"), lambda site: _next_step(site, may_guess)),
    ]
    listing = Listing(request, WorklistFilters(request.GET, sites, collection), columns, "type", one_pass=True)
    if request.method == "POST":
        chosen = listing.selected().prefetch_related(None)
        question = _giving_up_question(request, collection, chosen) if request.POST.get("action") == "give-up" else None
        if question and (page := ask_first(request, question, collection=collection)):
            return page
        _act_on_worklist(request, collection, chosen)
        return redirect(request.get_full_path())
    return listing.respond("notification/worklist.html", {"collection": collection}, f"{slug}-needing-a-contact")


def _giving_up_question(request: HttpRequest, collection: Collection, sites: QuerySet[Site]) -> Question | None:
    """Return what to ask if counting these sites as unreachable changes who may read them."""
    arranged = settings_of(collection)
    fresh = sites.filter(notice_progress__exhausted_at=None)
    urls = list(fresh.values_list("url", flat=True))
    if not urls or arranged.last_resort == NoticeSettings.LastResort.WAIT:
        return None
    counted = list(sites.filter(notice_progress__exhausted_at__isnull=False).values_list("url", flat=True))
    return Question(
        title=str(_("Count these sites as unreachable?")),
        effect=_("This may open or close them. The collection's setting is: %s.") % arranged.get_last_resort_display(),
        button=str(_("Count as unreachable")),
        cancel_url=request.get_full_path(),
        groups=[Group(str(_("Sites")), urls), Group(str(_("Left out, as they are already unreachable")), counted)],
    )


def _act_on_worklist(request: HttpRequest, collection: Any, sites: Any) -> None:
    action = request.POST.get("action")
    actor = signed_in(request)
    count = sites.count()
    if not count:
        messages.error(request, _("Tick at least one site."))
    elif action == "accept":
        count = discovery.accept_best(sites, actor)
        text = ngettext("%d address is now a contact.", "%d addresses are now contacts.", count) % count
        messages.success(request, text if count else _("No e-mail address is suggested for these sites."))
    elif action == "give-up":
        ids = list(sites.values_list("pk", flat=True))
        count = permission_sync.exhaust(collection, ids, actor, str(_("No way to reach the owner could be found")))
        text = ngettext("%d site now counts as unreachable.", "%d sites now count as unreachable.", count)
        messages.success(request, text % count)
    elif count > MAX_SEARCHED:
        messages.error(
            request, _("Search at most %d sites at once. The rest are searched automatically.") % MAX_SEARCHED
        )
    else:
        count = discovery.search(list(sites))
        messages.success(request, ngettext("%d contact is suggested.", "%d contacts are suggested.", count) % count)
