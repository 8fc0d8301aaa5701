"""Links from the command line, which work when the provider, a password or a phone does not."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core import signing
from django.urls import reverse
from django.utils.translation import gettext as _

from collection.audit.log import Kind, record

LIFETIME = timedelta(minutes=15)


def sign_in_link(user: User) -> str:
    """Return a link that works until the person next signs in."""
    record(Kind.PERSON, "sign-in-link", _("Link made for signing in"), user)
    token = _signer().sign_object([user.pk, str(user.last_login)])
    return settings.APP_URL + reverse("collection:sign_in_link", args=[token])


def holder_of(token: str) -> User | None:
    try:
        pk, last_login = _signer().unsign_object(token, max_age=LIFETIME)
    except signing.BadSignature:
        return None
    user = User.objects.filter(pk=pk).first()
    return user if user and str(user.last_login) == last_login else None


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="sign-in-link", sep=".")
