"""Giving a code at sign-in, and looking after one's own second factor."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from collection.accounts import gate, second_factor
from collection.accounts.refusals import report_refusal
from collection.forms.accounts import CodeForm, FirstCodeForm, OwnFirstCodeForm
from collection.permissions import signed_in
from collection.views.gate import notice_sign_out, shows_refusals, way_in, ways_in
from core.web.form_errors import errors_on

_OFFERED = "second-factor-offered"  # its key in the session
_OWN_PAGE = "collection/accounts/second_factor.html"


@way_in
@sensitive_post_parameters()
def code(request: HttpRequest) -> HttpResponse:
    """Take the code that follows a password. Someone who must have a second factor, and has none, sets it up here."""
    attempt = gate.waiting(request)
    if not attempt:
        return redirect("staff_home")
    if not second_factor.factor_of(attempt.user):
        return _set_up_at_gate(request, attempt)
    form = CodeForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            destination = gate.enter_with_code(request, attempt, form.cleaned_data["code"])
            _warn_of_few_codes(request, attempt.user)
            return redirect(destination)
        report_refusal(request, attempt.user.username, _("The code was wrong."))
    return render(request, "collection/accounts/code.html", {"form": form})


def _set_up_at_gate(request: HttpRequest, attempt: gate.Attempt) -> HttpResponse:
    sealed = _offered_secret(request, attempt.user)
    form = FirstCodeForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            destination, codes = gate.enter_with_new_factor(request, attempt, sealed, form.cleaned_data["code"])
            return _show_codes(request, codes, destination)
    context = {"form": form, "offer": second_factor.offer(attempt.user, sealed)}
    return render(request, "collection/accounts/code.html", context)


@shows_refusals
@sensitive_post_parameters()
def own_second_factor(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    factor = second_factor.factor_of(user)
    context = ways_in(request) | {"factor": factor, "is_required": second_factor.is_required()}
    if not (user.has_usable_password() and gate.passwords_are_allowed()):
        return render(request, _OWN_PAGE, context)
    if not factor:
        return _set_up_own(request, user, context)
    form = CodeForm(request.POST or None)
    form.fields["code"].widget.attrs.pop("autofocus")
    if form.is_valid():
        with errors_on(form):
            second_factor.use_code(user, form.cleaned_data["code"])
            if request.POST.get("action") != "remove":
                return _show_codes(request, second_factor.renew_recovery_codes(user), request.path)
            second_factor.remove(user, session_key=request.session.session_key)
            notice_sign_out(request)
            messages.success(request, _("Your second factor is removed."))
            return redirect(request.path)
        report_refusal(request, user.username, _("The code was wrong."))
    return render(request, _OWN_PAGE, context | {"form": form})


def _set_up_own(request: HttpRequest, user: User, context: dict[str, Any]) -> HttpResponse:
    sealed = _offered_secret(request, user)
    form = OwnFirstCodeForm(user, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            key = request.session.session_key
            codes = second_factor.set_up(user, sealed, form.cleaned_data["code"], session_key=key)
            return _show_codes(request, codes, request.path)
    return render(request, _OWN_PAGE, context | {"form": form, "offer": second_factor.offer(user, sealed)})


def _offered_secret(request: HttpRequest, user: User) -> str:
    """Return the same secret until it is taken, so that a mistyped code needs no new scan."""
    offered_to, sealed = request.session.get(_OFFERED, (None, ""))
    if offered_to != user.pk:
        sealed = second_factor.new_sealed_secret()
        request.session[_OFFERED] = [user.pk, sealed]
    return sealed


def _show_codes(request: HttpRequest, codes: list[str], destination: str) -> HttpResponse:
    request.session.pop(_OFFERED, None)
    return render(request, "collection/accounts/recovery_codes.html", {"codes": codes, "destination": destination})


def _warn_of_few_codes(request: HttpRequest, user: User) -> None:
    factor = second_factor.factor_of(user)
    if factor and len(factor.recovery_digests) < 3:
        messages.error(request, _("You are running out of recovery codes. Make new ones under Your account."))
