"""Codes from an authenticator app (RFC 6238), recovery codes, and whether everyone must have them."""

import math
import re
import secrets
from datetime import timedelta
from typing import NamedTuple

import pyotp
from cryptography.fernet import InvalidToken
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from pyotp.exceptions import OTPVerificationError

from collection.accounts.refusals import LockedOutError
from collection.accounts.sessions import end_sessions
from collection.accounts.tokens import digest_of
from collection.audit.log import Kind, record
from collection.models import SecondFactor, SignInPolicy
from core.sealing import seal, unseal

SEALED_FOR = "second factors"
RECOVERY_CODES = 10
FREE_TRIES = 5
FIRST_PAUSE = timedelta(minutes=15)
MAX_DOUBLINGS = 6  # which makes 16 hours
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"  # without those that look alike


class Offer(NamedTuple):
    """A new secret, in the two forms in which an app can take it."""

    key: str
    qr_code: str  # a data: address


def is_required() -> bool:
    return SignInPolicy.objects.filter(requires_second_factor=True).exists()


@transaction.atomic
def set_required(required: bool) -> None:
    """Require a second factor with every password. Whoever is in without one is signed out, to set one up."""
    SignInPolicy.objects.update_or_create(pk=1, defaults={"requires_second_factor": required})
    if required:
        end_sessions(User.objects.filter(second_factor=None).values_list("pk", flat=True), only_by_password=True)


def factor_of(user: User) -> SecondFactor | None:
    return SecondFactor.objects.filter(user=user).first()


def new_sealed_secret() -> str:
    return seal(SEALED_FOR, pyotp.random_base32())


def offer(user: User, sealed_secret: str) -> Offer:
    import segno  # slow to load, and seldom needed

    app = _app(sealed_secret)
    # Apps split the label at its colon.
    address = app.provisioning_uri(user.username, issuer_name=settings.INSTITUTION.replace(":", " ")[:60])
    return Offer(" ".join(re.findall("....", app.secret)), segno.make_qr(address).svg_data_uri(scale=4, light="#fff"))


@transaction.atomic
def set_up(user: User, sealed_secret: str, code: str, *, session_key: str | None) -> list[str]:
    """Store a secret once a code shows that the app has it, and sign other browsers out. Return recovery codes."""
    step = _step_of(sealed_secret, _plain(code))
    if step is None:
        raise ValidationError({"code": _("That code is not right. Check that your phone shows the right time.")})
    defaults = {"sealed_secret": sealed_secret, "last_step": step}
    _factor, is_new = SecondFactor.objects.get_or_create(user=user, defaults=defaults)
    if not is_new:
        raise ValidationError(_("This account already has a second factor."))
    end_sessions([user.pk], only_by_password=True, keep=session_key)
    return renew_recovery_codes(user)


@transaction.atomic
def renew_recovery_codes(user: User) -> list[str]:
    """Return new codes in place of the old. Only hashes are kept, which 79 random bits make safe."""
    codes = [_recovery_code() for _code in range(RECOVERY_CODES)]
    for factor in SecondFactor.objects.filter(user=user):
        factor.recovery_digests = [digest_of(_plain(code)) for code in codes]
        factor.save(update_fields=["recovery_digests"])
    record(Kind.PERSON, "recovery-codes", _("New recovery codes made"), user)
    return codes


@transaction.atomic
def remove(user: User, *, session_key: str | None = None) -> None:
    """Forget the app and the recovery codes, and sign out the browsers that they let in."""
    SecondFactor.objects.filter(user=user).delete()
    end_sessions([user.pk], only_by_password=True, keep=None if is_required() else session_key)


def use_code(user: User, code: str) -> None:
    """Use up a code of either kind, or raise ValidationError or LockedOutError. Call this outside any transaction.

    Wrong codes are counted for the account, from whatever address they come: six digits are soon guessed.
    """
    with transaction.atomic():
        factor = SecondFactor.objects.select_for_update().filter(user=user).first()
        if not factor:
            raise ValidationError(_("This account no longer has a second factor."))
        _refuse_if_locked(factor)
        problem = _spend(factor, _plain(code))
        factor.failures = factor.failures + 1 if problem else 0
        if factor.failures >= FREE_TRIES:
            factor.locked_until = timezone.now() + FIRST_PAUSE * 2 ** min(factor.failures - FREE_TRIES, MAX_DOUBLINGS)
        factor.save()
    if problem:
        _refuse_if_locked(factor)
        raise ValidationError({"code": problem})


def _spend(factor: SecondFactor, code: str) -> str:
    """Mark the code as used, or return what is wrong with it."""
    if digest_of(code) in factor.recovery_digests:
        factor.recovery_digests.remove(digest_of(code))
        return ""
    try:
        step = _step_of(factor.sealed_secret, code)
    except InvalidToken:
        return _(
            "Your app's codes cannot be checked, because the archive's secret key (GLEANERY_SECRET_KEY) has changed. "
            "Enter a recovery code, or ask an administrator to reset your second factor."
        )
    if step is None:
        return _("That code is not right.")
    if step <= factor.last_step:
        return _("That code has been used. Wait until your app shows the next one.")
    factor.last_step = step
    return ""


def _refuse_if_locked(factor: SecondFactor) -> None:
    now = timezone.now()
    if factor.locked_until and factor.locked_until > now:
        minutes = math.ceil((factor.locked_until - now).total_seconds() / 60)
        text = ngettext(
            "After several wrong codes, no code works for %d minute. An administrator can reset your second factor.",
            "After several wrong codes, no code works for %d minutes. An administrator can reset your second factor.",
            minutes,
        )
        raise LockedOutError(text % minutes, factor.user.username)


def _step_of(sealed_secret: str, code: str) -> int | None:
    """Return the half minute to which the code belongs, if that is this one or its neighbour."""
    try:
        return _app(sealed_secret).verify_and_get_timecode(code, valid_window=1)
    except OTPVerificationError:
        return None


def _recovery_code() -> str:
    return "-".join("".join(secrets.choice(_ALPHABET) for _letter in range(4)) for _group in range(4))


def _plain(code: str) -> str:
    return re.sub(r"[\W_]", "", code).lower()


def _app(sealed_secret: str) -> pyotp.TOTP:
    return pyotp.TOTP(unseal(SEALED_FOR, sealed_secret))
