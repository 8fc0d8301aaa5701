from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from acquisition.captures import trial_captures
from acquisition.captures.on_demand import name_of
from acquisition.forms.captures import ScopeForm
from acquisition.models import Capture
from acquisition.views.captures import capture_for
from collection.permissions import Ability, signed_in, site_for
from collection.profiles.crawl_settings import profile_of
from collection.profiles.descriptions import describe
from core.web.confirmation import Group, Question, ask_first
from core.web.form_errors import errors_as_message, errors_on


@login_required
@require_POST
def start_test(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CAPTURE, pk=pk)
    with errors_as_message(request):
        return redirect(trial_captures.start_test(site, signed_in(request)))
    return redirect(site)


@login_required
@require_POST
def decide_on_test(request: HttpRequest, pk: int) -> HttpResponse:
    capture = capture_for(request, Ability.CAPTURE, pk)
    with errors_as_message(request):
        if request.POST.get("action") == "discard":
            if page := ask_first(request, _discarding_question(capture), collection=capture.site.collection):
                return page
            trial_captures.discard_test(capture, signed_in(request))
            messages.success(request, _("The test capture was discarded."))
            return redirect(capture.site)
        trial_captures.keep_test(capture, signed_in(request))
        messages.success(request, _("The test capture is kept. It will never be public."))
    return redirect(capture)


def _discarding_question(capture: Capture) -> Question:
    return Question(
        _("Discard the test capture of %s?") % capture.site,
        _("Its files and its crawl log are removed. This cannot be undone."),
        _("Discard"),
        capture.get_absolute_url(),
        [Group(_("Test capture"), [name_of(capture)])],
    )


@login_required
def scope_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.VIEW, pk=pk)
    form = ScopeForm(request.GET if "url" in request.GET else None)
    context = {
        "collection": site.collection,
        "site": site,
        "form": form,
        "profile": describe(profile_of(site), site.url),
    }
    if form.is_valid():
        with errors_on(form):
            context["verdict"] = trial_captures.check_scope(site, form.cleaned_data["url"])
    return render(request, "acquisition/scope.html", context)
