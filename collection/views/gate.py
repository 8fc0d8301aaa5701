"""What the pages that lead through the gate share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from collection.accounts import gate
from collection.accounts.refusals import RefusedError, report_refusal

View = Callable[..., Any]


def shows_refusals(view: View) -> View:
    """Answer with a page that says why, if the view raises RefusedError."""

    @wraps(view)
    def wrapper(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return view(request, *args, **kwargs)
        except RefusedError as error:
            report_refusal(request, error.username, str(error))
            return render(request, "collection/accounts/refused.html", {"reason": error}, status=error.status)

    return never_cache(wrapper)


def way_in(view: View) -> View:
    """Mark a view at which people sign in."""
    return login_not_required(shows_refusals(view))


def through_gate(request: HttpRequest, attempt: gate.Attempt) -> HttpResponse:
    return redirect(gate.enter(request, attempt))


def ways_in(request: HttpRequest) -> dict[str, Any]:
    """Return what a page needs to offer the provider, a password or both."""
    return {
        "provider": settings.OIDC and (settings.OIDC.name or _("single sign-on")),
        "passwords_are_allowed": gate.passwords_are_allowed(),
        "newcomer": gate.newcomer(request),
    }


def notice_sign_out(request: HttpRequest) -> None:
    """Begin a new session if an action has just ended this one. Django would refuse to save a message in it."""
    if not request.session.exists(request.session.session_key or ""):
        logout(request)
