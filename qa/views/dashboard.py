"""How a collection is doing against its verification policy, and that policy."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.permissions import Ability, collection_for, require
from core.web.form_errors import succeeds
from qa.forms import PeriodForm, PolicyForm
from qa.models import Case, Code
from qa.review import rates
from qa.review.policies import policy_of, set_policy

OVERDUE_SHOWN = 8


def dashboard(request: HttpRequest, slug: str) -> HttpResponse:
    collection = collection_for(request.user, Ability.VIEW, slug)
    cases = Case.objects.filter(site__collection=collection)
    overdue = cases.filter(due_at__lt=timezone.now()).select_related("site__producer", "holder").order_by("due_at")
    with timezone.override(collection.time_zone):
        form = PeriodForm(request.GET)
        context = {
            "collection": collection,
            "policy": policy_of(collection),
            "form": form,
            "queued": cases.count(),
            "overdue": overdue[:OVERDUE_SHOWN],
            "overdue_count": overdue.count(),
        }
        if form.is_valid():
            since, until = form.cleaned_data["period"]
            days = next(each for each in (1, 7, 28, 365) if (until - since).days <= 31 * each or each == 365)
            findings = rates.commonest_findings(collection, since, until).most_common()
            trend = rates.trend(collection, since, until, days)
            context |= {
                "form": PeriodForm({name: form.cleaned_data[name] for name in form.fields}),
                "rates": rates.Rates(*map(sum, zip(*(each for _day, each in trend), strict=True))),
                "pages_opened": rates.pages_opened(collection, since, until),
                "trend": trend,
                "days": days,
                "finding_bars": [(Code(code).label, count) for code, count in findings],
            }
        return render(request, "qa/dashboard.html", context)


def policy_page(request: HttpRequest, slug: str) -> HttpResponse:
    """Show and change the policy. With `?rate=`, show the workload of a rate that is not saved."""
    collection = collection_for(request.user, Ability.VIEW, slug)
    policy = policy_of(collection)
    rate = policy.rate
    form = PolicyForm(request.POST if request.method == "POST" else None, instance=policy)
    if form.is_bound:
        require(request.user, Ability.MANAGE, collection)
        if succeeds(form, lambda: set_policy(collection, **form.cleaned_data)):
            messages.success(request, _("The policy is saved. It applies to future captures."))
            return redirect(request.path)
    if "rate" in request.GET:
        tried = PolicyForm(request.GET)
        tried.is_valid()
        rate = tried.cleaned_data.get("rate", rate)
    context = {"collection": collection, "form": form, "rate": rate, "workload": rates.workload(collection, rate)}
    return render(request, "qa/policy.html", context | {"minutes_each": rates.MINUTES_EACH})
