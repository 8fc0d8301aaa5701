"""Editing a site's steps, and going on to a test capture of them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from acquisition.captures.trial_captures import start_test
from collection.forms.steps import StepsForm
from collection.permissions import Ability, signed_in, site_for
from collection.profiles.crawl_settings import profile_of
from collection.views.sites import done, page_about
from core.web.form_errors import errors_as_message, succeeds
from crawler.browser.chromium import absence


def edit_steps(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request.user, Ability.CURATE, pk=pk)
    form = StepsForm(site, request.POST or None)
    if not succeeds(form, lambda: form.save(signed_in(request))):
        is_plain = profile_of(site).engine == "plain"
        context = {"form": form, "heading": _("Steps"), "is_plain": is_plain, "browser_problem": absence()}
        return page_about(request, site, "steps", **context)
    if request.POST.get("then") == "test":
        with errors_as_message(request):
            return redirect(start_test(site_for(request.user, Ability.CAPTURE, pk=pk), signed_in(request)))
    return done(request, site, _("Saved. The steps apply from the next capture."))
