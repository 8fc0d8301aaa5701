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

from collection.accounts.people import find_person
from collection.models import PasswordMail
from core.mail import send_to_each

PAUSE_BETWEEN_MAILS = timedelta(minutes=5)  # anyone can ask, so anyone could flood a mailbox


def reset_link(user: User) -> str:
    """Return a link that works for three days, or until the person changes their password or signs in."""
    if not user.is_active:
        raise ValidationError(_("This account is deactivated. Reactivate it first."))
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return settings.APP_URL + reverse("collection:new_password", args=parts)


def mail_reset_link(name: str) -> None:
    """Mail a password link if the account exists. Return nothing, so that nobody learns who has an account."""
    user = find_person(name)
    if not (settings.MAIL_IS_SENT and user and user.is_active and user.email):
        return
    PasswordMail.objects.filter(sent_at__lt=timezone.now() - PAUSE_BETWEEN_MAILS).delete()
    mail, is_first = PasswordMail.objects.get_or_create(user=user)
    text = _(
        "Someone asked for a new password for your account, %(name)s.\n\n"
        "Open this link within three days to choose one. If you did not ask, you can ignore this.\n\n%(link)s\n"
    ) % {"name": user.username, "link": reset_link(user)}
    if is_first and not send_to_each([user.email], _("Choose a new password"), text):
        mail.delete()


def unlock(user: User) -> None:
    """End the lockout that wrong passwords caused."""
    forget_failures(username=user.username)
