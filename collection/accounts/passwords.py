"""Links with which people choose a new password."""

from datetime import timedelta

from axes.utils import reset as forget_failures
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext as _

from collection.accounts.gate import passwords_are_allowed
from collection.accounts.identities import identity_of
from collection.accounts.people import find_person
from collection.audit.log import Kind, record
from collection.models import PasswordMail
from core.mail import send_to_each

PAUSE_BETWEEN_MAILS = timedelta(minutes=5)  # anyone can ask, so anyone could flood a mailbox


def has_only_sign_on(user: User) -> bool:
    """Return whether the provider alone lets this person in. A link in a mailbox must not be a way round it."""
    has_password = user.has_usable_password() and passwords_are_allowed()
    return not has_password and identity_of(user) is not None


def reset_link(user: User) -> str:
    """Return a link that works for three days, or until the person changes their password or signs in."""
    if not user.is_active:
        raise ValidationError(_("This account is deactivated. Reactivate it first."))
    if has_only_sign_on(user):
        raise ValidationError(_("This person signs in through the provider, and has no use for a password."))
    record(Kind.PERSON, "password-link", _("Link made for choosing a password"), user)
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return settings.APP_URL + reverse("collection:new_password", args=parts)


def mail_reset_link(name: str) -> None:
    """Mail a password link if the account exists. Return nothing, so that nobody learns who has an account."""
    user = find_person(name)
    if not (settings.MAIL_IS_SENT and user and user.is_active and user.email):
        return
    PasswordMail.objects.filter(sent_at__lt=timezone.now() - PAUSE_BETWEEN_MAILS).delete()
    mail, is_first = PasswordMail.objects.get_or_create(user=user)
    if is_first and not send_to_each([user.email], *_letter(user)):
        mail.delete()


def _letter(user: User) -> tuple[str, str]:
    if has_only_sign_on(user):
        text = _("Someone asked for a link to your account. You need none: sign in through your institution.\n\n%s\n")
        return _("Signing in"), text % (settings.APP_URL + reverse("collection:sign_in"))
    details = {"name": user.username, "link": reset_link(user)}
    if not passwords_are_allowed():
        text = _(
            "Someone asked for a link to your account, %(name)s.\n\nOpen it within three days to connect the account "
            "to your institution's sign-on. If you did not ask, you can ignore this.\n\n%(link)s\n"
        )
        return _("Connect your account"), text % details
    text = _(
        "Someone asked for a new password for your account, %(name)s.\n\n"
        "Open this link within three days to choose one. If you did not ask, you can ignore this.\n\n%(link)s\n"
    )
    return _("Choose a new password"), text % details


def unlock(user: User) -> None:
    """End the lockout that wrong passwords caused."""
    forget_failures(username=user.username)
