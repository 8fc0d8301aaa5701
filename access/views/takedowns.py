from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from access import takedowns
from access.filters import TakedownFilters
from access.forms import TakedownForm
from access.models import Takedown
from collection.listing import Badge, Column, Listing
from collection.permissions import Ability, collection_for, signed_in
from collection.templatetags.pieces import person


def _state(takedown: Takedown) -> Badge:
    if takedown.lifted_at:
        return Badge(str(_("Lifted")))
    return Badge(str(_("Reading room")), "busy") if takedown.spares_reading_room else Badge(str(_("In force")), "bad")


def look_up_link(url: str) -> str:
    return f"{reverse('access:look_up')}?{urlencode({'url': url})}"


COLUMNS = [
    Column("url", _("Address"), lambda t: t.url, "url", lambda t: look_up_link(t.url), "url"),
    Column("extent", _("Covers"), Takedown.get_extent_display, "extent"),
    Column("from", _("Captured from"), lambda t: t.captured_from, "captured_from", style="day"),
    Column("until", _("Until"), lambda t: t.captured_until, "captured_until", style="day"),
    Column("state", _("State"), _state, "lifted_at"),
    Column("reason", _("Reason"), lambda t: t.reason),
    Column("by", _("By"), lambda t: person(t.created_by)),
    Column("made", _("Made"), lambda t: t.created_at, "created_at", style="date"),
]


@login_required
def takedown_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.MANAGE if request.method == "POST" else Ability.VIEW, slug)
    rows = collection.takedowns.select_related("created_by")
    listing = Listing(request, TakedownFilters(request.GET, rows), COLUMNS, "-made")
    if request.method == "POST":
        count = sum(takedowns.lift(each, signed_in(request)) for each in listing.selected())
        if count:
            messages.success(request, ngettext("%d takedown is lifted.", "%d takedowns are lifted.", count) % count)
        else:
            messages.error(request, _("Tick at least one takedown that is in force."))
        return redirect(request.get_full_path())
    others = Takedown.objects.filter(lifted_at=None).exclude(collection=collection).count()
    return listing.respond("access/takedowns.html", {"collection": collection, "others": others}, f"{slug}-takedowns")


@login_required
def new_takedown(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = TakedownForm(request.POST or None, initial={"url": request.GET.get("url", "")})
    try:
        if form.is_valid():
            takedown = takedowns.take_down(collection, signed_in(request), **form.cleaned_data)
            count = takedowns.covered_by(takedown).count()
            text = ngettext(
                "Taken down. It covers %s archived copy.", "Taken down. It covers %s archived copies.", count
            )
            messages.success(request, text % f"{count:,}")
            return redirect("access:takedowns", slug)
    except ValidationError as error:
        form.add_error(None, error)
    return render(request, "access/new_takedown.html", {"collection": collection, "form": form})
