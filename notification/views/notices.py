"""Every message, letter and call, and what became of it."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.listing import PER_PAGE, Column, Listing
from collection.nudges import nudge
from collection.permissions import Ability, collection_for, collections_for, require, signed_in
from notification import fates, tasks
from notification.filters import NoticeFilters
from notification.letters import wording_of
from notification.models import Attempt, Notice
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
    Column("detail", _("Remark"), lambda notice: notice.detail[:160]),
    Column("id", _("No."), lambda notice: notice.pk, "id", style="number"),
]
_ACTIONS = {"again": fates.send_again, "arrived": fates.confirm, "cancel": fates.cancel}


def listing_of(request: HttpRequest, notices: QuerySet[Notice], sort: str) -> Listing:
    theirs = Attempt.objects.filter(notice=OuterRef("pk"))
    notices = notices.defer("text").annotate(
        first_url=Subquery(theirs.values("site__url")[:1]),
        site_count=Subquery(theirs.order_by().values("notice").annotate(count=Count("pk")).values("count")),
    )
    return Listing(request, NoticeFilters(request.GET, notices), COLUMNS, sort, ids_first=True)


def act_on(request: HttpRequest, notices: QuerySet[Notice]) -> None:
    action = _ACTIONS.get(request.POST.get("action", ""))
    if count := action(notices, signed_in(request)) if action else 0:
        messages.success(request, ngettext("Done, for %d message.", "Done, for %d messages.", count) % count)
        nudge(tasks.send_notices)
    else:
        messages.error(request, _("Nothing was changed. This works only on messages that are not known to be sent."))


@login_required
def notice_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.CURATE, slug)
    listing = listing_of(request, collection.notices.exclude(state=Notice.State.DRAFT), "-id")
    if request.method == "POST":
        act_on(request, listing.selected())
        return redirect(request.get_full_path())
    return listing.respond("notification/notices.html", {"collection": collection}, f"{slug}-messages")


@login_required
def notice_page(request: HttpRequest, pk: int) -> HttpResponse:
    known = Notice.objects.filter(collection__in=collections_for(request.user, Ability.VIEW))
    notice = get_object_or_404(known.select_related("collection", "round"), pk=pk)
    require(request.user, Ability.CURATE, notice.collection)
    if request.method == "POST":
        if request.POST.get("action") == "returned":
            if fates.bounce(notice, str(_("Staff marked it as undeliverable.")), signed_in(request)):
                messages.success(request, _("It no longer counts as notice."))
            else:
                messages.error(request, _("Only a message that was sent, and has had no answer, can be marked so."))
        elif request.POST.get("action") == "close-link":
            fates.close_link(notice, signed_in(request))
            messages.success(request, _("The link no longer opens the owner's page."))
        else:
            act_on(request, Notice.objects.filter(pk=pk))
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
