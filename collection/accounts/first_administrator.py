"""The one-time link by which the first administrator is made."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.core import signing
from django.core.exceptions import PermissionDenied
from django.db import transaction

from collection.accounts.people import administrators, set_administrator
from collection.audit.origins import as_person

FIRST_LINK_LIFETIME = timedelta(days=7)


def first_administrator_token() -> str | None:
    """Return a token for the link, or None once there is an administrator. Only the server's output shows it."""
    return None if administrators().exists() else _signer().sign(secrets.token_urlsafe(6))


def accepts_first_administrator(token: str) -> bool:
    try:
        _signer().unsign(token, max_age=FIRST_LINK_LIFETIME)
    except signing.BadSignature:
        return False
    return not administrators().exists()


@transaction.atomic
def create_first_administrator(user: User) -> None:
    if administrators().exists():
        raise PermissionDenied
    with as_person(user):
        user.save()
        set_administrator(user, True)


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="first-administrator", sep=".")
