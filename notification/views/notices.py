"""Every message, letter and call, and what became of it."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.models import Collection
from collection.permissions import Ability, collection_for, collections_for, require, signed_in
from core.jobs import enqueue_on_commit
from core.text import some_of
from core.web.confirmation import Group, Question, ask_first
from core.web.listing import PER_PAGE, Column, Listing
from notification import tasks
from notification.filters import NoticeFilters
from notification.models import Attempt, Notice
from notification.outgoing import delivery_status
from notification.outgoing.letters import wording_of
from notification.templatetags.notices import standing


def _sites(notice: Any) -> str:
    more = (notice.site_count or 0) - 1
    first = (notice.first_url or "").partition("://")[2].removesuffix("/")
    return _("%(site)s and %(count)d more") % {"site": first, "count": more} if more > 0 else first


COLUMNS = [
    Column("to", _("To"), lambda notice: notice.address, "address", Notice.get_absolute_url, "contact"),
    Column("sites", _("About"), _sites, style="url"),
    Column("kind", _("Letter"), lambda n: n.get_channel_display() if n.is_logged else n.get_kind_display(), "kind"),
    Column("state", _("State"), standing, "state"),
    Column("sent", _("Sent"), lambda notice: notice.sent_at, "sent_at", style="date"),
    Column("detail", _("Note"), lambda notice: notice.detail[:160]),
    Column("id", _("No."), lambda notice: notice.pk, "id", style="number"),
]
_BULK_ACTIONS = {  # with the states to which each applies
    "again": delivery_status.CAN_GO_AGAIN,
    "arrived": (Notice.State.UNKNOWN,),
    "cancel": delivery_status.CAN_BE_CANCELLED,
}
_QUESTIONS = {  # each with its effect and its button
    "again": (
        _("Send these messages again?"),
        _("Mail cannot be taken back, and an owner who had the first copy gets a second."),
        _("Send again"),
    ),
    "arrived": (
        _("Did these messages arrive?"),
        _("They then count as notice from the day of sending. Under opt-out, their sites may open at once."),
        _("They did arrive"),
    ),
    "cancel": (
        _("Cancel these messages?"),
        _("They are never sent. To write to these owners after all, you need a new round."),
        _("Cancel the messages"),
    ),
    "returned": (
        _("Mark this message as undeliverable?"),
        _("It no longer counts as notice, and the owner's next address may be written to. This cannot be undone."),
        _("Mark it as undeliverable"),
    ),
    "close-link": (
        _("Close this message's link?"),
        _("Nobody can answer through it any more. This cannot be undone."),
        _("Close the link"),
    ),
}


def _with_sites(notices: QuerySet[Notice]) -> QuerySet[Notice]:
    """Add what `_sites` reads."""
    theirs = Attempt.objects.filter(notice=OuterRef("pk"))
    return notices.defer("text").annotate(
        first_url=Subquery(theirs.values("site__url")[:1]),
        site_count=Subquery(theirs.order_by().values("notice").annotate(count=Count("pk")).values("count")),
    )


def listing_of(request: HttpRequest, notices: QuerySet[Notice], sort: str) -> Listing:
    return Listing(request, NoticeFilters(request.GET, _with_sites(notices)), COLUMNS, sort, ids_first=True)


def _ask(request: HttpRequest, collection: Collection, action: str, notices: QuerySet[Notice]) -> HttpResponse | None:
    named = Group(_("Messages"), [f"{each.address}: {_sites(each)}" for each in notices])
    return ask_first(request, Question(*_QUESTIONS[action], request.get_full_path(), [named]), collection=collection)


def act_on(request: HttpRequest, collection: Collection, notices: QuerySet[Notice]) -> HttpResponse:
    """Carry out the POST's action on those of the messages to which it applies, and name the others."""
    name = request.POST.get("action", "")
    states = _BULK_ACTIONS.get(name, ())
    chosen = notices.filter(state__in=states)
    if not chosen.exists():
        messages.error(request, _("Nothing was changed. This works only on messages that are not known to be sent."))
        return redirect(request.get_full_path())
    if page := _ask(request, collection, name, chosen):
        return page
    left_out = list(notices.exclude(state__in=states).values_list("address", flat=True))
    count = delivery_status.ACTIONS[name](chosen, signed_in(request))
    messages.success(request, ngettext("%d message was updated.", "%d messages were updated.", count) % count)
    if left_out:
        messages.info(request, _("Left out, as this does not apply to them: %s") % some_of(left_out))
    enqueue_on_commit(tasks.send_notices)
    return redirect(request.get_full_path())


def notice_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE, slug)
    listing = listing_of(request, collection.notices.exclude(state=Notice.State.DRAFT), "-id")
    if request.method == "POST":
        return act_on(request, collection, listing.selected())
    return listing.respond("notification/notices.html", {"collection": collection}, f"{slug}-messages")


def notice_page(request: HttpRequest, pk: int) -> HttpResponse:
    known = Notice.objects.filter(collection__in=collections_for(request.user, Ability.VIEW))
    notice = get_object_or_404(known.select_related("collection", "round"), pk=pk)
    require(request.user, Ability.CURATE, notice.collection)
    if request.method == "POST":
        action = request.POST.get("action")
        this = Notice.objects.filter(pk=pk)
        if action in ("returned", "close-link") and (
            page := _ask(request, notice.collection, action, _with_sites(this))
        ):
            return page
        if action == "returned":
            if delivery_status.ACTIONS[action](this, signed_in(request)):
                messages.success(request, _("It no longer counts as notice."))
            else:
                messages.error(request, _("Only a sent message with no answer can be marked as undeliverable."))
        elif action == "close-link":
            delivery_status.close_link(this, signed_in(request))
            messages.success(request, _("The link no longer opens the owner's page."))
        else:
            return act_on(request, notice.collection, _with_sites(this))
        return redirect(notice)
    attempts = notice.attempts.select_related("site__producer")
    context = {
        "collection": notice.collection,
        "notice": notice,
        "letter": wording_of(notice),
        "attempts": Paginator(attempts, PER_PAGE).get_page(request.GET.get("page")),
        "incoming": notice.incoming.defer("original", "text").order_by("-pk")[:PER_PAGE],
    }
    return render(request, "notification/notice.html", context)
