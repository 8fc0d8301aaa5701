from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models import Count, Max, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from acquisition.agents import handovers, overdue
from acquisition.forms.schedule import BucketChoiceForm
from acquisition.models import Crawl, Handover
from acquisition.views.schedule.common import object_for
from collection.models import Bucket, Collection
from collection.permissions import Ability, collection_for, signed_in
from core.web.form_errors import errors_on
from core.web.merging_form import MergingForm
from core.web.pieces import person

DELIVERIES_SHOWN = 10


class AgentField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return person(obj)


class HandoverForm(MergingForm, BucketChoiceForm):
    agent = AgentField(User.objects.none(), label=_("Agent"), empty_label=None)
    hours_allowed = forms.fields_for_model(Handover, ["hours_allowed"])["hours_allowed"]

    def __init__(self, collection: Collection, data: Any = None, changing: Handover | None = None) -> None:
        super().__init__(collection, data)
        self.fields["agent"].queryset = handovers.agents_of(collection)  # type: ignore[attr-defined]
        if changing:
            self.initial.update(bucket=changing.bucket, agent=changing.agent, hours_allowed=changing.hours_allowed)
            self.fields["bucket"].disabled = self.fields["agent"].disabled = True


def agents(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.SCHEDULE if request.method == "POST" else Ability.VIEW, slug)
    handed = Handover.objects.in_force().filter(bucket__collection=collection)
    changing = handed.filter(bucket__slug=request.GET.get("bucket", "")).first()
    if request.method == "POST" and "bucket" in request.GET and "bucket" not in request.POST and not changing:
        messages.error(request, _("Someone else has taken this bucket back, so nothing was saved."))
        return redirect("acquisition:agents", slug)
    form = HandoverForm(collection, request.POST if request.method == "POST" else None, changing)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            made = handovers.hand_over(given["bucket"], given["agent"], signed_in(request), given["hours_allowed"])
            text = ngettext(
                "%(agent)s has the bucket “%(bucket)s”, with %(hours)d hour for each new crawl.",
                "%(agent)s has the bucket “%(bucket)s”, with %(hours)d hours for each new crawl.",
                made.hours_allowed,
            )
            terms = {"agent": person(made.agent), "hours": made.hours_allowed, "bucket": made.bucket}
            messages.success(request, text % terms)
            return redirect("acquisition:agents", slug)
    deliveries = collection.warc_imports.exclude(crawl=None).select_related("crawl__bucket", "uploaded_by")
    context = {
        "collection": collection,
        "form": form,
        "changing": changing,
        "has_agents": handovers.agents_of(collection).exists(),
        "rows": _rows(collection),
        "deliveries": deliveries.order_by("-pk")[:DELIVERIES_SHOWN],
    }
    with timezone.override(collection.time_zone):
        return render(request, "acquisition/agents/agents.html", context)


@require_POST
def take_back(request: HttpRequest, pk: int) -> HttpResponse:
    handover, collection = object_for(request, Ability.SCHEDULE, Handover.objects.all(), pk, "bucket__collection")
    count = handovers.take_back(handover, signed_in(request))
    text = _("Gleanery will capture the bucket “%s” itself again.") % handover.bucket
    messages.success(request, f"{text} {_capturing_message(count)}" if count else text)
    return redirect("acquisition:agents", collection.slug)


@require_POST
def capture_overdue(request: HttpRequest, pk: int) -> HttpResponse:
    bucket, collection = object_for(request, Ability.SCHEDULE, Bucket.objects.all(), pk)
    _announce(request, overdue.capture_overdue(bucket, signed_in(request)))
    return redirect("acquisition:schedule", collection.slug)


@require_POST
def capture_missing(request: HttpRequest, pk: int) -> HttpResponse:
    crawl, _collection = object_for(request, Ability.SCHEDULE, Crawl.objects.all(), pk, "bucket__collection")
    _announce(request, overdue.capture_here(overdue.missing_from(crawl), signed_in(request)))
    return redirect(crawl)


def _rows(collection: Collection) -> list[dict[str, Any]]:
    handed = Handover.objects.filter(bucket__collection=collection)
    in_force = set(handed.in_force().values_list("pk", flat=True))
    crawls = Crawl.objects.filter(bucket__handover__in=handed).values_list("bucket")
    fetched, delivered = (dict(crawls.annotate(Max(name))) for name in ("fetched_at", "deliveries__uploaded_at"))
    owed = overdue.awaited().filter(crawl__bucket__collection=collection).values_list("crawl__bucket")
    counts, oldest = dict(owed.annotate(Count("request", distinct=True))), dict(owed.annotate(Min("crawl")))
    return [
        {"handover": each, "in_force": each.pk in in_force, "awaited": counts.get(each.pk, 0)}
        | {"fetched": fetched.get(each.pk), "delivered": delivered.get(each.pk), "oldest_owed": oldest.get(each.pk)}
        for each in handed.select_related("bucket", "agent").order_by("pk")
    ]


def _announce(request: HttpRequest, count: int) -> None:
    if count:
        messages.success(request, _capturing_message(count))
    else:
        messages.error(request, _("No site was left to capture, or those that were may not be captured just now."))


def _capturing_message(count: int) -> str:
    text = ngettext("Gleanery is capturing %s site itself.", "Gleanery is capturing %s sites itself.", count)
    return text % f"{count:,}"
