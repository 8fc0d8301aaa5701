from functools import partial

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from access.models import Takedown
from access.policy import takedowns
from access.policy.effects import name_of
from access.views.takedowns import take_down_or_ask
from collection.filters import SiteSearch
from collection.models import Collection, Contact, Site
from collection.permissions import Ability, collection_for, collections_for, require, signed_in
from collection.views.reach import Reach, list_args
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_on
from core.web.ids import id_in
from core.web.listing import Badge, Column, Listing
from notification.filters import InboxFilters
from notification.forms.staff import GrantTakedownForm, ReplyDecisionForm
from notification.incoming import inbox, waiting_replies
from notification.models import Incoming
from notification.templatetags.notices import standing
from notification.views.questions import answer_or_ask, report_answer

MAX_TICKED = 200  # with more sites than this, a decision is for all of them


def _about(item: Incoming) -> object:
    names = [str(site) for site in item.sites.all()]
    if not names:
        return Badge(str(_("Not matched")), "busy")
    return _("%(site)s and %(count)d more") % {"site": names[0], "count": len(names) - 1} if names[1:] else names[0]


def _address(item: Incoming, collections: list[Collection]) -> str:
    """Return a message's page. Mail that matches no site is shown within the first collection."""
    own = [each for each in collections if item.collection_id in (each.pk, None)]
    return reverse("notification:incoming", args=[own[0].slug, item.pk]) if own else ""


def inbox_list(request: HttpRequest, slug: str | None = None) -> HttpResponseBase:
    reach = Reach(request, Ability.CURATE, slug)
    collection = reach.collection
    everything = inbox.inbox_of(collection, request.user) if collection else inbox.visible_to(request.user)
    items = everything.defer("text").prefetch_related("sites__producer")
    columns = [
        Column("subject", _("Subject"), str, "subject", lambda item: _address(item, reach.collections)),
        Column("kind", _("Kind"), Incoming.get_kind_display, "kind"),
        Column("from", _("From"), lambda item: item.sender, "sender", style="url"),
        Column("about", _("About"), _about),
        Column("state", _("State"), standing, "state"),
        Column("outcome", _("Outcome"), lambda item: item.outcome),
        Column("received", _("Received"), lambda item: item.received_at, "received_at", style="date"),
    ]
    listing = Listing(request, reach.filters(InboxFilters(request.GET, items)), reach.columns(columns), "-received")
    if request.method == "POST":
        chosen = listing.selected().filter(state=Incoming.State.PENDING)
        question = _closing_question(request, chosen)
        if question and (page := ask_first(request, question, collection=collection)):
            return page
        if count := inbox.close(chosen, request.POST.get("outcome", ""), signed_in(request)):
            messages.success(request, ngettext("%d message is closed.", "%d messages are closed.", count) % count)
        else:
            messages.error(request, _("Tick at least one message that is still to do."))
        return redirect(request.get_full_path())
    context = reach.context | {"has_any": everything.exists()}
    return listing.respond("notification/inbox.html", context, reach.export_name("inbox"))


def _closing_question(request: HttpRequest, chosen: QuerySet[Incoming]) -> Question | None:
    """Return what to ask if any of these messages may be an objection, which closing would pass over."""
    objections = chosen.filter(Q(kind=Incoming.Kind.TAKEDOWN) | Q(kind=Incoming.Kind.OTHER, collection__isnull=False))
    names = [f"{item.sender}: {item}" for item in objections]
    held = waiting_replies.held_back_by(chosen).select_related("producer").order_by("sort_name", "pk")
    if not (names or held):
        return None
    return Question(
        title=str(_("Close these messages with no decision?")),
        effect=str(_("Nothing is taken down or refused. A site that waits only for one of these replies will open.")),
        button=str(_("Close them")),
        cancel_url=request.get_full_path(),
        groups=[
            Group(str(_("Replies and takedown requests")), names, is_warning=True),
            Group(str(_("Sites that wait for them")), [name_of(site) for site in held], is_warning=True),
        ],
    )


def incoming_page(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE, slug)
    actor = signed_in(request)
    item = get_object_or_404(inbox.inbox_of(collection, request.user), pk=pk)
    if "download" in request.GET:
        return _original(request, item)
    action = request.POST.get("action")
    if action == "take-down":
        require(actor, Ability.MANAGE, collection)
    if action and item.state == Incoming.State.DONE:
        messages.error(request, _("This message has been dealt with already, so nothing was changed."))
        return redirect(request.path)
    sites = list(item.sites.select_related("producer", "permission").order_by("sort_name"))
    ticked = sites if len(sites) <= MAX_TICKED else []
    decision = ReplyDecisionForm(ticked, request.POST if action == "decide" else None)
    extent = Takedown.Extent.SITE if item.is_for_whole_site else Takedown.Extent.URL
    asked_for = {"url": item.url, "extent": extent}
    takedown = GrantTakedownForm(request.POST if action == "take-down" else None, initial=asked_for)
    to_inbox = redirect(reverse("notification:inbox", args=list_args(request, collection)) + "?state=pending")
    if decision.is_valid():
        given = dict(decision.cleaned_data)
        site_ids = given.pop("sites", [site.pk for site in sites])
        record = partial(inbox.record_decision, item, site_ids, actor=actor, **given)
        if page := answer_or_ask(request, decision, record, site_ids, collection):
            return page
        if not decision.errors:
            report_answer(request, site_ids)
            item.refresh_from_db(fields=["state"])
            if item.state == Incoming.State.DONE:
                return to_inbox
            messages.info(request, _("Record an answer for the other sites, or close the message."))
            return redirect(request.path)
    if takedown.is_valid():
        with errors_on(takedown):
            draft = takedowns.drafted(collection, actor, reason=inbox.reason_for(item), **takedown.cleaned_data)
            grant = partial(inbox.grant_takedown, item, collection, actor, **takedown.cleaned_data)
            return take_down_or_ask(request, draft, grant) or to_inbox
    if action == "close":
        this = Incoming.objects.filter(pk=pk)
        question = waiting_replies.held_back_by(this).exists() and _closing_question(request, this)
        if question and (page := ask_first(request, question, collection=collection)):
            return page
        inbox.close(this, request.POST.get("outcome", ""), actor)
        messages.success(request, _("The message is closed."))
        return to_inbox
    if action == "file":
        site = get_object_or_404(_sites_for(request, collection, item), pk=id_in(request.POST.get("site", "")))
        inbox.file_under(item, site, actor)
        return redirect("notification:incoming", site.collection.slug, pk)
    context = {"collection": collection, "item": item, "sites": sites[:20], "more_sites": len(sites[20:])}
    context |= {"decision": decision, "takedown": takedown, "offered": _suggested_sites(request, collection, item)}
    return render(request, "notification/incoming.html", context)


def _sites_for(request: HttpRequest, collection: Collection, item: Incoming) -> QuerySet[Site]:
    """Return the sites that a message may be filed under. One that matches no site may concern any collection."""
    collections = [collection] if item.collection_id else collections_for(request.user, Ability.CURATE)
    return Site.objects.filter(collection__in=collections)


def _suggested_sites(request: HttpRequest, collection: Collection, item: Incoming) -> QuerySet[Site]:
    """Return sites to file it under: those searched for, or else those that the sender's address points to."""
    sites = _sites_for(request, collection, item).filter(state__in=Site.COLLECTED, listing_of=None)
    sites = sites.exclude(incoming=item).select_related("producer").order_by("sort_name")
    if words := request.GET.get("q", "").strip():
        return SiteSearch().filter(sites, words)[:10]
    domain = item.sender.rpartition("@")[2]
    if item.collection_id or "." not in domain:
        return sites.none()
    theirs = Contact.objects.filter(address__iexact=item.sender).values("producer")
    return sites.filter(Q(producer__in=theirs) | Q(url__contains=f"{domain}/"))[:10]


def _original(request: HttpRequest, item: Incoming) -> HttpResponse:
    if item.has_private_links and not request.user.is_superuser:
        raise PermissionDenied
    if item.original is None:
        raise Http404
    headers = {"Content-Disposition": content_disposition_header(True, f"message-{item.pk}.eml")}
    return HttpResponse(bytes(item.original), content_type="application/octet-stream", headers=headers)
