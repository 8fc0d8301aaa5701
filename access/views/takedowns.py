from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from access.filters import TakedownFilters
from access.forms import TakedownForm
from access.models import Takedown
from access.policy import takedowns
from access.policy.bulk import among
from access.policy.effects import do_or_ask
from collection.models import Collection, Site
from collection.permissions import Ability, collection_for, collections_for, signed_in
from core.web.confirmation import Group, Question
from core.web.form_errors import errors_on
from core.web.listing import Badge, Column, Listing
from core.web.pieces import person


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


def takedown_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.MANAGE if request.method == "POST" else Ability.VIEW, slug)
    rows = collection.takedowns.select_related("created_by")
    listing = Listing(request, TakedownFilters(request.GET, rows), COLUMNS, "-made")
    if request.method == "POST":
        return _lift(request, collection, list(listing.selected().filter(lifted_at=None)))
    others = Takedown.objects.filter(lifted_at=None).exclude(collection=collection).count()
    return listing.respond("access/takedowns.html", {"collection": collection, "others": others}, f"{slug}-takedowns")


def new_takedown(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    form = TakedownForm(request.POST or None, initial={"url": request.GET.get("url", "")})
    if form.is_valid():
        with errors_on(form):
            takedown = takedowns.drafted(collection, signed_in(request), **form.cleaned_data)
            make = partial(takedowns.take_down, collection, signed_in(request), **form.cleaned_data)
            return take_down_or_ask(request, takedown, make) or redirect("access:takedowns", slug)
    return render(request, "access/new_takedown.html", {"collection": collection, "form": form})


def take_down_or_ask(request: HttpRequest, draft: Takedown, make: Callable[[], Takedown]) -> HttpResponse | None:
    """Make the takedown and say what it covers, or else return the page that asks first."""
    site_ids = takedowns.site_ids_under(draft)
    named = [_name_of(draft)]
    if site_ids:
        group = Group(gettext("To take down"), named)
    else:
        group = Group(gettext("The archive holds nothing here, so check the address"), named, is_warning=True)
    question = Question(
        title=gettext("Take this down?"),
        effect=gettext("It closes at once, in every collection and in future captures. You can lift it again."),
        button=gettext("Take it down"),
        cancel_url=request.get_full_path(),
        groups=[group],
    )
    made: list[Takedown] = []
    sites = _own_sites(request, site_ids)
    if takedowns.same_in_force(draft):  # as after a double click, when the question would now read otherwise
        made.append(make())
    elif page := do_or_ask(request, lambda: made.append(make()), question, sites, draft.collection):
        return page
    count = takedowns.covered_by(made[0]).count()
    if count:
        summary = ngettext(
            "Taken down. It covers %s archived copy.", "Taken down. It covers %s archived copies.", count
        )
        messages.success(request, summary % f"{count:,}")
    else:
        text = _("The takedown is recorded, but covers nothing that the archive holds. Check its address and dates.")
        messages.warning(request, text)
    return None


def _lift(request: HttpRequest, collection: Collection, chosen: list[Takedown]) -> HttpResponse:
    if not chosen:
        messages.error(request, _("Tick at least one takedown that is in force."))
        return redirect(request.get_full_path())
    question = Question(
        title=ngettext("Lift this takedown?", "Lift these takedowns?", len(chosen)),
        effect=gettext("What they cover opens at once in every collection, unless something else closes it."),
        button=gettext("Lift"),
        cancel_url=request.get_full_path(),
        groups=[Group(gettext("To lift"), [f"{_name_of(each)}: {each.reason}" for each in chosen])],
    )

    def lift() -> None:
        for takedown in chosen:
            takedowns.lift(takedown, signed_in(request))

    sites = _own_sites(request, {pk for each in chosen for pk in takedowns.site_ids_under(each)})
    if page := do_or_ask(request, lift, question, sites, collection):
        return page
    count = len(chosen)
    messages.success(request, ngettext("%d takedown is lifted.", "%d takedowns are lifted.", count) % count)
    return redirect(request.get_full_path())


def _name_of(takedown: Takedown) -> str:
    return f"{takedown.url} ({takedown.get_extent_display().lower()})"


def _own_sites(request: HttpRequest, site_ids: set[int]) -> QuerySet[Site]:
    return Site.objects.filter(pk__in=among(site_ids), collection__in=collections_for(request.user, Ability.VIEW))
