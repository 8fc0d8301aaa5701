"""The Access tab: what holds each site back, the launch, and the policy."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from access import launching, permissions
from access.explaining import count_holds, standing_of, with_standing
from access.filters import ReadinessFilters
from access.forms import BulkForm, PolicyForm
from access.models import Answer, Permission
from access.rules import today
from access.viewers import client_address, in_reading_room
from collection.listing import Column, Listing
from collection.models import Site
from collection.permissions import Ability, collection_for, require, signed_in


def _permission(site: Any) -> Permission:
    return getattr(site, "permission", None) or Permission()


COLUMNS = [
    Column("site", _("Site"), str, "producer__name", lambda site: reverse("access:site", args=[site.pk])),
    Column("url", _("Address"), lambda site: site.url, "url", style="url"),
    Column("type", _("Producer type"), lambda site: site.producer.type, "producer__type__name"),
    Column("level", _("Open to"), lambda site: standing_of(site).badge, "level"),
    Column("holds", _("Held back because"), lambda site: standing_of(site).why),
    Column("notice", _("Notice"), lambda site: _permission(site).noticed_on, "permission__noticed_on", style="day"),
    Column("answer", _("Owner's answer"), lambda site: _permission(site).get_answer_display(), "permission__answer"),
]


@login_required
def readiness(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    sites = collection.sites.filter(state__in=Site.COLLECTED)
    rows = with_standing(sites.select_related("producer__type", "permission"))
    listing = Listing(request, ReadinessFilters(request.GET, rows), COLUMNS, "site", one_pass=True)
    if request.method == "POST":
        require(request.user, Ability.CURATE, collection)
        _record(request, listing.selected())
        return redirect(request.get_full_path())
    per_type = dict(sites.values_list("producer__type").annotate(Count("pk")))
    context = {
        "collection": collection,
        "site_count": sum(per_type.values()),
        "holds": count_holds(rows),
        "types": [(kind, per_type.get(kind.pk, 0)) for kind in collection.producer_types.all()],
        "policy": permissions.policy_in_words(collection),
        "answers": Answer.choices,
    }
    return listing.respond("access/readiness.html", context, f"{slug}-readiness")


def _record(request: HttpRequest, sites: QuerySet[Site]) -> None:
    form, actor, site_ids = BulkForm(request.POST), signed_in(request), list(sites.values_list("pk", flat=True))
    try:
        if not site_ids:
            raise ValidationError(_("Tick at least one site."))
        if not form.is_valid():
            raise ValidationError(form.errors.as_data())
        given = form.cleaned_data
        if given["action"] == "notice":
            count = permissions.record_notice(site_ids, given["on"] or today(), actor)
        else:
            count = permissions.record_answer(site_ids, given["answer"], actor, source=given["source"], on=given["on"])
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, ngettext("Recorded for %d site.", "Recorded for %d sites.", count) % count)


@login_required
@require_POST
def launch(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    chosen = request.POST.get("type", "").replace("\0", "")
    kind = get_object_or_404(collection.producer_types, slug=chosen) if chosen else None
    try:
        if "dark" in request.POST:
            launching.take_dark(collection, signed_in(request), kind)
            messages.success(request, _("The launch is undone: the public sees nothing of %s.") % (kind or collection))
        else:
            launching.launch(collection, signed_in(request), kind)
            messages.success(request, _("%s is launched: its published records are public.") % (kind or collection))
    except ValidationError as error:
        messages.error(request, error.messages[0])
    return redirect("access:readiness", slug)


@login_required
def policy(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE if request.method == "POST" else Ability.VIEW, slug)
    details = permissions.details_of(collection)
    form = PolicyForm(request.POST or None, instance=details, initial={"policy": collection.policy})
    if form.is_valid():
        permissions.set_policy(collection, signed_in(request), **form.cleaned_data)
        messages.success(request, _("The policy is saved, and applies from now on."))
        return redirect("access:policy", slug)
    context = {
        "collection": collection,
        "form": form,
        "policy": permissions.policy_in_words(collection),
        "networks": settings.READING_ROOM,
        "address": client_address(request),
        "in_reading_room": in_reading_room(request),
    }
    return render(request, "access/policy.html", context)
