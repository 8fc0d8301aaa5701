"""The one place where a program's token or password becomes a user, and so where their limits are applied."""

from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from collection.accounts import gate
from collection.accounts.refusals import RefusedError, report_refusal
from collection.accounts.tokens import find_token, use_token
from collection.audit.sign_ins import record_failure
from collection.models import ApiToken


class TokenAuthentication(authentication.TokenAuthentication):
    """`Authorization: Token SECRET`, checked against the stored hashes."""

    def authenticate(self, request: Request) -> tuple[User, Any] | None:
        """Refuse writes by a read-only token here, because a route could replace a permission class with its own."""
        found = super().authenticate(request)
        if found and request.method not in SAFE_METHODS and not found[1].can_write:
            raise PermissionDenied(_("This token can only read. Make one that can write under “API tokens”."))
        return found

    def authenticate_credentials(self, key: str) -> tuple[User, Any]:
        token: ApiToken | None = find_token(key)
        if not token:
            record_failure("token-refused", _("An unknown or revoked API token was refused"))
            raise AuthenticationFailed(_("This token is unknown or revoked. Make a new one under “API tokens”."))
        return use_token(token), token


class PasswordAuthentication(authentication.BasicAuthentication):
    """A user name and password, as WASAPI's clients send them. It works only where a password alone would sign in."""

    def authenticate_credentials(self, userid: str, password: str, request: Any = None) -> tuple[User, None]:
        try:
            gate.require_passwords(userid)
            user, _token = super().authenticate_credentials(userid, password, request)
            gate.check_for_one_request(request, user)
        except RefusedError as error:
            report_refusal(request, error.username, str(error))
            raise AuthenticationFailed(f"{error} {_('Give the program an API token instead.')}") from None
        return user, None
