"""Administration: ordering an erasure, and its record."""

import django_filters
from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from acquisition.worker.presence import WORK, idle_queues
from collection.permissions import require_administrator, signed_in
from core.web.confirmation import Group, Question, ask_first
from core.web.fields import DayField
from core.web.form_errors import errors_on
from core.web.listing import Badge, Column, Listing
from core.web.pieces import person
from preservation.erasure import orders
from preservation.models import Erasure, Removal


class ErasureForm(forms.Form):
    addresses = forms.CharField(
        label=_("Addresses"),
        help_text=_(
            "One on each line: the original address, or its address in the archive. End it with * to take everything "
            "below it too; write *.example.org for a whole domain. A page's images have addresses of their own."
        ),
        widget=forms.Textarea({"rows": 4, "spellcheck": "false"}),
    )
    captured_from = DayField(
        label=_("Captured from"),
        required=False,
        help_text=_("Leave both dates empty for every capture, past and future."),
    )
    captured_until = DayField(label=_("Captured until"), required=False)
    same_content = forms.BooleanField(
        label=_("Also erase identical copies at other addresses"),
        help_text=_(
            "On every site and of every date, in later captures too. Many sites share the same scripts and icons."
        ),
        required=False,
    )
    reason = forms.CharField(
        label=_("Order or reason"),
        max_length=500,
        help_text=_("Such as the court and the case's number. It is kept permanently."),
    )


class ErasureFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("reason", "icontains", label=_("Order or reason"))
    address = django_filters.CharFilter("addresses", "icontains", label=_("Address"))


class RecordFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("url", "icontains", label=_("Address"))


def state_of(erasure: Erasure) -> Badge:
    if erasure.finished_at:
        return Badge(str(_("Finished, lifted"))) if erasure.lifted_at else Badge(str(_("Finished")), "good")
    return Badge(str(_("Held up")), "bad") if erasure.problem else Badge(str(_("Under way")), "busy")


COLUMNS = [
    Column("number", _("Erasure"), str, "id", Erasure.get_absolute_url),
    Column("reason", _("Order or reason"), lambda erasure: erasure.reason, "reason"),
    Column("addresses", _("Addresses"), lambda erasure: len(erasure.addresses), style="number"),
    Column("erased", _("Copies erased"), lambda erasure: erasure.record_count, "record_count", style="number"),
    Column("state", _("State"), state_of, "finished_at"),
    Column("by", _("Ordered by"), lambda erasure: person(erasure.ordered_by)),
    Column("ordered", _("Ordered"), lambda erasure: erasure.ordered_at, "ordered_at", style="date"),
]
RECORD_COLUMNS = [
    Column("url", _("Address"), lambda record: record.url, "url", style="url"),
    Column(
        *("at", _("Captured"), lambda record: record.at, "at"),
        lambda record: record.capture.get_absolute_url() if record.capture else "",
        "date",
    ),
    Column("size", _("Size"), lambda record: record.size, "size", style="bytes"),
    Column("digest", _("Digest"), lambda record: record.digest, style="checksum"),
    Column("erased", _("Left the index"), lambda record: record.erased_at, "erased_at", style="date"),
]


def erasure_list(request: HttpRequest) -> HttpResponseBase:
    require_administrator(request.user)
    listing = Listing(request, ErasureFilters(request.GET, orders.with_counts()), COLUMNS, "-number")
    return listing.respond("preservation/erasures/list.html", {}, "erasures")


def new_erasure(request: HttpRequest) -> HttpResponse:
    """Order an erasure in two steps. The second carries the first's values, so what is erased is what was shown."""
    require_administrator(request.user)
    form = ErasureForm(request.POST or None, initial={"addresses": request.GET.get("url", "")})
    if form.is_valid() and "change" not in request.POST:
        with errors_on(form):
            erasure = orders.draft(**form.cleaned_data | {"addresses": form.cleaned_data["addresses"].splitlines()})
            preview = orders.preview(erasure)
            is_understood = bool(request.POST.get("understood"))
            if is_understood and (request.POST.get("shown") == preview.mark or orders.given_already(erasure)):
                return redirect(orders.order_erasure(erasure, signed_in(request)))
            context = {"form": form, "erasure": erasure, "preview": preview, "has_changed": is_understood}
            return render(request, "preservation/erasures/preview.html", context)
    return render(request, "preservation/erasures/new.html", {"form": form})


def _lifting_question(erasure: Erasure) -> Question:
    return Question(
        gettext("Stop erasing later captures?"),
        gettext("Later captures and imports of these addresses will be kept, and may be shown to the public."),
        gettext("Stop erasing"),
        erasure.get_absolute_url(),
        [Group(f"{erasure}: {erasure.reason}", erasure.addresses)],
    )


def erasure_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    require_administrator(request.user)
    erasure = get_object_or_404(orders.with_counts(), pk=pk)
    if request.method == "POST":
        if not erasure.lifted_at and (page := ask_first(request, _lifting_question(erasure))):
            return page
        orders.lift(erasure, signed_in(request))
        messages.success(request, _("Later captures of these addresses will be kept. What was erased stays erased."))
        return redirect(erasure)
    records = erasure.records.select_related("capture")
    removed = erasure.removals.exclude(name=Removal.STRAYS).values_list("name", flat=True)
    context = {
        "erasure": erasure,
        "state": state_of(erasure),
        "uncut": records.exclude(file=None).values("file").distinct().count(),
        "stores": orders.progress_by_store(erasure),
        "removed": removed.order_by("name").distinct(),
        "no_workers": not erasure.finished_at and WORK in idle_queues(),
    }
    listing = Listing(request, RecordFilters(request.GET, records), RECORD_COLUMNS, "url")
    return listing.respond("preservation/erasures/erasure.html", context, f"erasure-{pk}")
