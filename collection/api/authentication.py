from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from collection.accounts import find_token
from collection.models import ApiToken


class TokenAuthentication(authentication.TokenAuthentication):
    """`Authorization: Token SECRET`, checked against the stored hashes."""

    def authenticate_credentials(self, key: str) -> tuple[User, Any]:
        token: ApiToken | None = find_token(key)
        if not token:
            raise AuthenticationFailed(_("This token is unknown or revoked. Make a new one under “API tokens”."))
        return token.user, token
