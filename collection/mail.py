"""Plain mail to staff and nominators."""

import logging
from collections.abc import Iterable

from django.conf import settings
from django.core.mail import send_mass_mail

log = logging.getLogger(__name__)


def send_to_each(addresses: Iterable[str], subject: str, text: str) -> bool:
    """False if the mail server could not be used. Without one, `settings.MAIL_IS_SENT` is false and mail is filed."""
    subject = " ".join(f"[{settings.INSTITUTION}] {subject}".split())  # a line break would begin another header
    try:
        send_mass_mail([(subject, text, None, [address]) for address in addresses if address])
    except (OSError, ValueError) as error:
        log.warning("The mail “%s” was not sent: %s", subject, error)
        return False
    return True
