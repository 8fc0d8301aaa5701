"""One site: its archivability report, and the buttons of its panel."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from appraisal.analysis import frequency_advice
from appraisal.live_checks import archivability_checks
from appraisal.models import Examination, Survey
from appraisal.views.frame import report
from appraisal.views.holdings import answer_risk
from collection.models import Nomination, Site
from collection.permissions import Ability, require, signed_in, site_for
from core.web.form_errors import errors_as_message


@login_required
def examination_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    if request.method != "POST":
        return render(request, "appraisal/examination.html", {"collection": site.collection, "site": site})
    if "adopt" in request.POST:
        require(request.user, Ability.DECIDE, site.collection)
        with errors_as_message(request):
            archivability_checks.adopt_profile(get_object_or_404(Examination, site=site), signed_in(request))
            messages.success(request, _("The site now has the advised profile."))
    else:
        require(request.user, Ability.NOMINATE, site.collection)
        archivability_checks.ask_for(site)
    if nomination := site.nominations.filter(state__in=Nomination.UNDECIDED).first():
        return redirect(nomination.get_absolute_url() + ("" if "adopt" in request.POST else "#archivability"))
    return redirect("appraisal:examination", pk)


@login_required
@require_POST
def act_on_site(request: HttpRequest, pk: int) -> HttpResponse:
    action = request.POST.get("action", "")
    site = site_for(request.user, Ability.SCHEDULE if action == "follow" else Ability.CAPTURE, pk=pk)
    if action == "follow":
        count = frequency_advice.follow(Survey.objects.filter(site=site), signed_in(request))
        report(request, count, _("Sites moved: %d."), _("No other bucket is advised."))
    else:
        answer_risk(request, action, Site.objects.filter(pk=pk))
    return redirect(site)
