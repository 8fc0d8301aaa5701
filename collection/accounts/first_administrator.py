"""The one-time link by which the first administrator is made."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.core import signing
from django.core.exceptions import PermissionDenied
from django.db import transaction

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


def _has_administrator() -> bool:
    return User.objects.filter(is_superuser=True, is_active=True).exists()


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="first-administrator", sep=".")
