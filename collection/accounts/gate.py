"""The one gate that every way in passes. Nothing else signs anyone in."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from axes.handlers.proxy import AxesProxyHandler
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import SESSION_KEY, login, logout
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.accounts import identities, second_factor
from collection.accounts.claims import Claims
from collection.accounts.refusals import LockedOutError, RefusedError
from collection.accounts.sessions import JOINING, WAY, Way, rests_on_password
from collection.accounts.tokens import revoke_tokens
from collection.audit.log import Kind, record
from collection.audit.origins import as_person
from collection.models import GroupRole

BACKEND = "django.contrib.auth.backends.ModelBackend"
PATIENCE = timedelta(minutes=30)  # between two steps, which may include installing an app
SHORT_SESSION = timedelta(hours=12)  # so that the provider is asked again each day
_WAITING = "waiting-for-code"
_NEWCOMER = "newcomer"


@dataclass(frozen=True)
class Attempt:
    """Someone who has shown who they are."""

    user: User
    way: Way
    destination: str = ""
    claims: Claims | None = None  # if they came from the provider


def enter(request: HttpRequest, attempt: Attempt) -> str:
    """Sign someone in, or hold them for their second factor. Return where to send them, or raise RefusedError."""
    _check(request, attempt)
    if not _needs_code(attempt):
        return _admit(request, attempt)
    request.session.cycle_key()
    held = {
        "user": attempt.user.pk,
        "password": attempt.user.get_session_auth_hash(),
        "way": attempt.way,
        "destination": attempt.destination,
        "claims": attempt.claims and asdict(attempt.claims),
    }
    _keep(request, _WAITING, held)
    return reverse("collection:code")


def waiting(request: HttpRequest) -> Attempt | None:
    """Return the attempt that waits for a code. Raises RefusedError if it would no longer be let in."""
    held = _kept(request, _WAITING)
    user = held and User.objects.filter(pk=held["user"]).first()
    if not user or not constant_time_compare(user.get_session_auth_hash(), held["password"]):
        return None
    attempt = Attempt(user, Way(held["way"]), held["destination"], held["claims"] and Claims(**held["claims"]))
    _check(request, attempt)
    return attempt


def enter_with_code(request: HttpRequest, attempt: Attempt, code: str) -> str:
    second_factor.use_code(attempt.user, code)
    return _admit(request, attempt)


def enter_with_new_factor(request: HttpRequest, attempt: Attempt, sealed: str, code: str) -> tuple[str, list[str]]:
    """Set up the second factor that is required. Return where to send the person, and their recovery codes."""
    with as_person(attempt.user):
        codes = second_factor.set_up(attempt.user, sealed, code, session_key=request.session.session_key)
    return _admit(request, attempt), codes


def check_for_one_request(request: HttpRequest, user: User) -> None:
    """Raise RefusedError unless a password alone lets this person in. A program that sends one can give no code."""
    attempt = Attempt(user, Way.PASSWORD)
    _check(request, attempt)
    if _needs_code(attempt):
        raise RefusedError(_("This account needs a second factor, which a program cannot give."), user.username)


def passwords_are_allowed() -> bool:
    return not (settings.OIDC and settings.OIDC.is_only_way)


def require_passwords(username: str = "") -> None:
    if not passwords_are_allowed():
        raise RefusedError(_("This archive does not use passwords. Sign in through your institution."), username)


def remember_newcomer(request: HttpRequest, claims: Claims) -> None:
    """Hold on to someone whom the provider has vouched for, and who has no account yet."""
    request.session.cycle_key()
    _keep(request, _NEWCOMER, asdict(claims))


def newcomer(request: HttpRequest) -> Claims | None:
    held = _kept(request, _NEWCOMER)
    return Claims(**held) if held and settings.OIDC and held["issuer"] == settings.OIDC.issuer else None


def end_password_sessions(application: Callable[[HttpRequest], HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Middleware that signs out whoever came in by password before the provider became the only way."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        session = request.session
        if not passwords_are_allowed() and SESSION_KEY in session and rests_on_password(session.get(WAY)):
            logout(request)
        return application(request)

    return middleware


def _check(request: HttpRequest, attempt: Attempt) -> None:
    name = attempt.user.username
    if not attempt.user.is_active:
        raise RefusedError(_("This account is deactivated. An administrator can reactivate it."), name)
    if rests_on_password(attempt.way):
        require_passwords(name)
    # Anyone can have an account at Google, so that and an old password must not do where passwords are barred.
    needs_more = attempt.way == Way.JOINING_BY_PASSWORD and not passwords_are_allowed()
    if needs_more and not (attempt.claims and identities.is_expected(attempt.claims, attempt.user)):
        text = _("The provider does not confirm this account's address. Ask an administrator for a link to connect it.")
        raise RefusedError(text, name)
    if attempt.way != Way.COMMAND_LINE and not AxesProxyHandler.is_allowed(request, {"username": name}):
        minutes = settings.AXES_COOLOFF_TIME.seconds // 60
        raise LockedOutError(
            ngettext(
                "After several wrong passwords, this account is locked for %d minute.",
                "After several wrong passwords, this account is locked for %d minutes.",
                minutes,
            )
            % minutes,
            name,
        )


def _needs_code(attempt: Attempt) -> bool:
    """Return whether a code must follow. The provider asks for a second factor of its own, once it is connected."""
    has_factor = second_factor.factor_of(attempt.user) is not None
    if rests_on_password(attempt.way):
        return has_factor or second_factor.is_required()
    return has_factor and attempt.way in JOINING


def _admit(request: HttpRequest, attempt: Attempt) -> str:
    user = attempt.user
    with transaction.atomic(), as_person(user):
        if attempt.claims and attempt.way == Way.JOINING_BY_LINK:
            _take_over(request, user, attempt.claims)
        elif attempt.claims:
            identities.connect(user, attempt.claims)
    request.session.pop(_WAITING, None)
    request.session.pop(_NEWCOMER, None)
    with transaction.atomic():
        login(request, user, BACKEND)
        record(Kind.SIGN_IN, "signed-in", _("Signed in (%s)") % attempt.way.replace("-", " "), user.username)
    request.session[WAY] = attempt.way
    request.session.set_expiry(None if rests_on_password(attempt.way) else SHORT_SESSION)
    if attempt.claims and attempt.claims.has_too_many_groups and GroupRole.objects.exists():
        messages.error(request, too_many_groups())
    return attempt.destination or reverse(settings.LOGIN_REDIRECT_URL)


def _take_over(request: HttpRequest, user: User, claims: Claims) -> None:
    """Connect an account by its link. Someone else may have put this address on it, and must gain nothing by that."""
    before = (user.is_superuser, set(user.roles.all()))
    identities.connect(user, claims)
    user.set_unusable_password()
    user.save(update_fields=["password"])
    if before != (user.is_superuser, set(user.roles.all())) and user.api_tokens.exists():
        revoke_tokens(user.api_tokens.all())
        messages.error(request, _("Your groups have changed this account's roles, so its API tokens are revoked."))


def too_many_groups() -> str:
    return _(
        "You are in so many groups that the provider named none, so they give you no role here. Your administrator "
        "can have it send only the groups that are assigned to Gleanery, or set GLEANERY_OIDC_GROUPS_CLAIM to “roles”."
    )


def _keep(request: HttpRequest, key: str, value: dict[str, Any]) -> None:
    request.session[key] = [time.time() + PATIENCE.total_seconds(), value]


def _kept(request: HttpRequest, key: str) -> Any:
    until, value = request.session.get(key, (0, None))
    return value if time.time() < until else None
