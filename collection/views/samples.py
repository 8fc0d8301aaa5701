from typing import Any

import django_filters
from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.filters import choice_filter
from collection.forms.samples import SampleForm
from collection.models import Nomination, Sample
from collection.permissions import Ability, collection_for, collections_for, require, signed_in
from collection.sites import samples
from collection.sites.producers import having_site
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on
from core.web.listing import Badge, Column, Listing
from core.web.pieces import person

MAX_STRATA_SHOWN = 100


class SampleFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("name", "icontains", label=_("Name"))
    method = choice_filter(_("Method"), Sample.Method.choices)


class EntryFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("name", "icontains", label=_("Name"))
    drawn = django_filters.ChoiceFilter(
        label=_("Show"),
        choices=[("yes", _("Drawn")), ("no", _("Not drawn"))],
        empty_label=_("The whole frame"),
        method="by_outcome",
    )

    def by_outcome(self, entries: QuerySet, name: str, value: str) -> QuerySet:
        return entries.filter(drawn=value == "yes")


def _producer_link(entry: Any) -> str:
    return reverse("collection:producer", args=[entry.producer_id]) if entry.producer_id else ""


COLUMNS = [
    Column("name", _("Sample"), str, "name", Sample.get_absolute_url),
    Column("frame", _("Drawn from"), lambda sample: sample.frame),
    Column("method", _("Method"), lambda sample: sample.get_method_display(), "method"),
    Column("size", _("Drawn"), lambda sample: sample.size, "size", style="number"),
    Column("of", _("Out of"), lambda sample: sample.frame_size, "frame_size", style="number"),
    Column("seed", _("Random seed"), lambda sample: sample.seed),
    Column("by", _("By"), lambda sample: person(sample.drawn_by)),
    Column("date", _("Date"), lambda sample: sample.drawn_at, "drawn_at", style="date"),
]
ENTRY_COLUMNS = [
    Column("number", _("Number"), lambda entry: entry.number, "number"),
    Column("name", _("Producer"), str, link=_producer_link),
    Column("stratum", _("Group"), lambda entry: entry.stratum, "stratum"),
    Column("drawn", _("Drawn"), lambda e: Badge(str(_("Yes")), "good") if e.drawn else Badge(str(_("No"))), "drawn"),
]


def sample_list(request: HttpRequest, slug: str) -> HttpResponseBase:
    collection = collection_for(request.user, Ability.VIEW, slug)
    filters = SampleFilters(request.GET, collection.samples.select_related("drawn_by"))
    listing = Listing(request, filters, COLUMNS, "-date")
    return listing.respond("collection/sites/samples.html", {"collection": collection}, f"{slug}-samples")


def new_sample(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.CURATE, slug)
    form = SampleForm(collection, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return redirect(samples.draw_sample(collection, samples.Design(**form.cleaned_data), signed_in(request)))
    context = {"collection": collection, "form": form, "heading": _("Draw a sample"), "submit": _("Draw")}
    lead = _("The draw is recorded permanently, with its method, its random seed and the list that it was drawn from.")
    return render(request, "collection/sites/form.html", context | {"lead": lead})


def sample_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    sample = get_object_or_404(Sample, pk=pk, collection__in=collections_for(request.user, Ability.VIEW))
    if request.method == "POST":
        with errors_as_message(request):
            if asking := _act(request, sample):
                return asking
        return redirect(sample)
    columns = [column for column in ENTRY_COLUMNS if sample.stratified_by or column.key != "stratum"]
    listing = Listing(request, EntryFilters({"drawn": "yes"} | request.GET.dict(), sample.entries), columns, "number")
    strata = sample.entries.values("stratum").annotate(size=Count("pk"), taken=Count("pk", Q(drawn=True)))
    context = {
        "collection": sample.collection,
        "sample": sample,
        "strata": strata.order_by("-size", "stratum")[:MAX_STRATA_SHOWN] if sample.stratified_by else [],
        "site_count": samples.sites_of(sample).count(),
        "to_find": having_site(samples.producers_of(sample), False).count(),
        "to_approve": samples.undecided(sample).count(),
        "to_reject": samples.undecided(sample, drawn=False).count(),
    }
    return listing.respond("collection/sites/sample.html", context, f"{sample.collection.slug}-sample-{pk}")


def _question(sample: Sample, approving: bool) -> Question:
    rows = list(samples.undecided(sample, drawn=approving).order_by("pk").values_list("site__url", "state"))
    returned = [url for url, state in rows if state == Nomination.State.RETURNED]
    groups = [
        Group(str(_("Returned with a question, and not yet answered")), returned, is_warning=True),
        Group(str(_("Waiting in the queue")), [url for url, state in rows if state != Nomination.State.RETURNED]),
    ]
    if approving:
        words = _("Approve the drawn nominations?"), _("Their captures will start."), _("Approve")
    else:
        words = _("Reject the nominations that were not drawn?"), _("They will not be captured."), _("Reject")
    title, effect, button = map(str, words)
    return Question(title, effect, button, sample.get_absolute_url(), groups)


def _act(request: HttpRequest, sample: Sample) -> HttpResponse | None:
    """Carry out the action that was posted, or return the page that asks first."""
    action = request.POST.get("action")
    if action in ("approve", "reject"):
        require(request.user, Ability.DECIDE, sample.collection)
        if asking := ask_first(request, _question(sample, action == "approve"), collection=sample.collection):
            return asking
    if action == "approve":
        count = samples.approve_drawn(sample, signed_in(request))
        messages.success(request, ngettext("%d site is approved.", "%d sites are approved.", count) % count)
    elif action == "reject":
        count = samples.reject_undrawn(sample, signed_in(request))
        messages.success(request, ngettext("%d site is rejected.", "%d sites are rejected.", count) % count)
    elif samples.reproduces(sample):
        messages.success(request, _("A new draw from the recorded frame and random seed gives the same result."))
    else:
        messages.error(request, _("A new draw gives another result: the stored frame has been altered."))
    return None
