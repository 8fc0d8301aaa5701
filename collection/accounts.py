"""The first administrator, and API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.core import signing
from django.core.exceptions import PermissionDenied
from django.db import transaction

from collection.models import ApiToken

FIRST_LINK_LIFETIME = timedelta(days=7)


def first_administrator_token() -> str | None:
    """None once there is an administrator. Only someone who can read the server's output learns it."""
    return None if _has_administrator() else _signer().sign(secrets.token_urlsafe(6))


def accepts_first_administrator(token: str) -> bool:
    try:
        _signer().unsign(token, max_age=FIRST_LINK_LIFETIME)
    except signing.BadSignature:
        return False
    return not _has_administrator()


@transaction.atomic
def create_first_administrator(user: User) -> None:
    if _has_administrator():
        raise PermissionDenied
    user.is_superuser = user.is_staff = True
    user.save()


def create_token(user: User, name: str) -> str:
    """Returns the secret, which cannot be had again."""
    secret = new_secret()
    ApiToken.objects.create(user=user, name=name, digest=digest_of(secret))
    return secret


def find_token(secret: str) -> ApiToken | None:
    return ApiToken.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()


def new_secret() -> str:
    return secrets.token_hex(24)


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()  # 192 random bits need no slow hash


def _has_administrator() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="first-administrator", sep=".")
