from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from collection import nominations
from collection.filters import NominationFilters
from collection.forms.nominations import NominationForm
from collection.listing import Column, Listing
from collection.models import Nomination
from collection.permissions import Ability, collection_for, require, signed_in, site_for
from collection.templatetags.pieces import person, state_badge

COLUMNS = [
    Column("site", _("Site"), lambda n: str(n.site), "site__producer__name", lambda n: n.site.get_absolute_url()),
    Column("url", _("Address"), lambda n: n.site.url, "site__url", style="url"),
    Column("type", _("Producer type"), lambda n: n.site.producer.type, "site__producer__type__name"),
    Column("reason", _("Reason"), lambda n: n.reason),
    Column("by", _("Nominated by"), lambda n: n.nominator and person(n.nominator), "nominator__first_name"),
    Column("date", _("Date"), lambda n: n.created_at, "created_at", style="date"),
    Column("state", _("State"), state_badge, "state"),
]


@login_required
def nominate(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.NOMINATE, slug)
    require(request.user, Ability.VIEW, collection)
    form = NominationForm(collection, request.POST or None, request.GET.dict())
    if form.is_valid():
        try:
            nomination = nominations.nominate(collection, form.proposal(), signed_in(request))
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, _("The site is nominated, and awaits a decision."))
            return redirect(nomination.site)
    template = "collection/own_fields.html" if getattr(request, "htmx", None) else "collection/nominate.html"
    return render(request, template, {"collection": collection, "form": form})


@login_required
def queue(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.DECIDE if request.method == "POST" else Ability.VIEW, slug)
    rows = Nomination.objects.filter(site__collection=collection).select_related("site__producer__type", "nominator")
    asked = {"state": Nomination.State.PENDING} | request.GET.dict()
    listing = Listing(request, NominationFilters(asked, rows), COLUMNS, "date")
    if request.method == "POST":
        decide(request, listing.selected())
        return redirect(request.get_full_path())
    return listing.respond("collection/queue.html", {"collection": collection}, f"{slug}-nominations")


@login_required
@require_POST
def decide_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.DECIDE, pk=pk)
    decide(request, site.nominations.all())
    return redirect(site)


def decide(request: HttpRequest, chosen: QuerySet[Nomination]) -> None:
    try:
        if request.POST.get("action") == "reject":
            count = nominations.reject(chosen, signed_in(request), request.POST.get("reason", ""))
            message = ngettext("%d site is rejected.", "%d sites are rejected.", count)
        else:
            count = nominations.approve(chosen, signed_in(request))
            message = ngettext("%d site is approved.", "%d sites are approved.", count)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return
    if count:
        messages.success(request, message % count)
    else:
        messages.error(request, _("Tick at least one nomination that awaits a decision."))
