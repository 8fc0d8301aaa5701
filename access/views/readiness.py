"""Readiness: what holds each site back, the launch, and the policy."""

from functools import partial
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from access.filters import ReadinessFilters
from access.forms import BulkForm, PolicyForm
from access.models import Answer, Permission
from access.policy import launches, permissions
from access.policy.bulk import among
from access.policy.effects import do_or_ask, name_of
from access.policy.explanations import count_holds, standing_of, with_standing
from access.policy.listings import shown_listings
from access.policy.rules import today
from access.policy.viewers import Viewer, client_address, in_reading_room
from collection.models import Collection, Site
from collection.permissions import Ability, collection_for, require, signed_in
from core.web.confirmation import Group, Question
from core.web.form_errors import errors_as_message
from core.web.listing import Column, Listing
from core.web.merging_form import SEEN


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


def readiness(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    sites = collection.sites.filter(state__in=Site.COLLECTED, listing_of=None)
    rows = with_standing(sites.select_related("producer__type", "permission"))
    listing = Listing(request, ReadinessFilters(request.GET, rows), COLUMNS, "site", one_pass=True)
    if request.method == "POST":
        require(request.user, Ability.CURATE, collection)
        with errors_as_message(request):
            if page := _record(request, collection, listing.selected()):
                return page
        return redirect(request.get_full_path())
    per_type = dict(sites.values_list("producer__type").annotate(Count("pk")))
    context = {
        "collection": collection,
        "site_count": sum(per_type.values()),
        "listed_count": collection.sites.exclude(listing_of=None).count(),
        "shown_count": shown_listings(Viewer(launched_collection=collection.pk)).filter(collection=collection).count(),
        "holds": count_holds(rows),
        "types": [(kind, per_type.get(kind.pk, 0)) for kind in collection.producer_types.all()],
        "policy": permissions.policy_in_words(collection),
        "answers": Answer.choices,
    }
    return listing.respond("access/readiness.html", context, f"{slug}-readiness")


def _record(request: HttpRequest, collection: Collection, ticked: QuerySet[Site]) -> HttpResponse | None:
    """Record a notice or an answer for the ticked sites, or return the page that asks first."""
    form = BulkForm(request.POST)
    site_ids = list(ticked.values_list("pk", flat=True))
    if not site_ids:
        raise ValidationError(_("Tick at least one site."))
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    given = form.cleaned_data
    actor = signed_in(request)
    if given["action"] == "notice":
        title = gettext("Record that these owners have had notice?")
        record = partial(permissions.record_notice, site_ids, given["on"] or today(), actor)
    else:
        title = gettext("Record the answer “%s”?") % Answer(given["answer"]).label
        record = partial(
            permissions.record_answer, site_ids, given["answer"], actor, source=given["source"], on=given["on"]
        )
    sites = Site.objects.filter(pk__in=among(site_ids)).select_related("producer").order_by("sort_name", "pk")
    named = Group(gettext("For these sites"), [name_of(site) for site in sites])
    question = Question(title, gettext("It applies at once."), gettext("Record it"), request.get_full_path(), [named])
    if page := do_or_ask(request, record, question, sites, collection):
        return page
    count = len(site_ids)
    messages.success(request, ngettext("Recorded for %d site.", "Recorded for %d sites.", count) % count)
    return None


@require_POST
def launch(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE, slug)
    chosen = request.POST.get("type", "").replace("\0", "")
    kind = get_object_or_404(collection.producer_types, slug=chosen) if chosen else None
    name = kind or collection
    back = reverse("access:readiness", args=[slug])
    if "dark" in request.POST:
        change = launches.undo_launch
        effect = gettext("The public will see none of its records and captures.")
        question = Question(gettext("Undo the launch of %s?") % name, effect, gettext("Undo the launch"), back)
        done = gettext("The launch is undone: the public sees nothing of %s.") % name
    else:
        change = launches.launch
        effect = gettext("Its published records become public at once, even where a site's captures stay closed.")
        question = Question(gettext("Launch %s?") % name, effect, gettext("Launch"), back)
        done = gettext("%s is launched: its published records are public.") % name
    action = partial(change, collection, signed_in(request), kind)
    with errors_as_message(request):
        if page := do_or_ask(request, action, question, collection.sites.all(), collection, always=True):
            return page
        messages.success(request, done)
    return redirect(back)


def policy(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.MANAGE if request.method == "POST" else Ability.VIEW, slug)
    details = permissions.details_of(collection)
    before = " ".join(permissions.policy_in_words(collection))
    form = PolicyForm(request.POST or None, instance=details, initial={"policy": collection.policy})
    if form.is_valid():
        values = {name: value for name, value in form.cleaned_data.items() if name != SEEN}
        after = " ".join(permissions.terms_in_words(values["policy"], form.instance))
        changes = [gettext("From: %s") % before, gettext("To: %s") % after] if after != before else []
        effect = gettext("It applies at once to every site of the collection.")
        groups = [Group(gettext("The policy"), changes)]
        question = Question(gettext("Change the policy?"), effect, gettext("Change the policy"), request.path, groups)
        save = partial(permissions.set_policy, collection, signed_in(request), **values)
        if page := do_or_ask(request, save, question, collection.sites.all(), collection):
            return page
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
