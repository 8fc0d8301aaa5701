"""The one place where a token becomes a user, and so where its limits are applied."""

from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from collection.accounts.tokens import find_token, use_token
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
            raise AuthenticationFailed(_("This token is unknown or revoked. Make a new one under “API tokens”."))
        return use_token(token), token
