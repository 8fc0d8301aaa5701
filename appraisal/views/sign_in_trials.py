"""The page on which a curator tries signing in to a site."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from appraisal.live_checks import sign_in_trials
from appraisal.models import SignInTrial
from collection.models import SitePassword
from collection.permissions import Ability, signed_in, site_for
from collection.sites.credentials import problem_with
from core.web.form_errors import errors_as_message


def trial_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    if request.method == "POST":
        with errors_as_message(request):
            sign_in_trials.ask_for(site, signed_in(request))
        return redirect("appraisal:sign_in_trial", pk)
    stored = SitePassword.objects.filter(site=site).first()
    context = {
        "collection": site.collection,
        "site": site,
        "stored": stored,
        "problem": stored and problem_with(stored),
        "trial": SignInTrial.objects.filter(site=site).first(),
    }
    return render(request, "appraisal/sign_in_trial.html", context)


@never_cache
def trial_picture(request: HttpRequest, pk: int) -> HttpResponse:
    return picture_response(get_object_or_404(SignInTrial, site=site_for(request.user, Ability.CURATE, pk=pk)))


def picture_response(trial: SignInTrial) -> HttpResponse:
    if not trial.picture:
        raise Http404
    return HttpResponse(bytes(trial.picture), "image/jpeg")
