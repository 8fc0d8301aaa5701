"""Trying the mail server and the mailbox, for an administrator. Each raises ServerError, which says what to change."""

import smtplib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parseaddr
from typing import NamedTuple

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.message import sanitize_address
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core import mail_oauth
from core.mail import ascii_address, mail_connection, sender
from core.mail_backend import SmtpBackend, reply_of
from core.server_connections import ServerError, explained, quoted
from core.text import one_line
from notification.incoming import imap_connection
from notification.incoming.imap import fetch
from notification.incoming.parser import Mail
from notification.models import MailLink
from notification.outgoing.refusal_causes import is_about_recipient
from notification.outgoing.smtp import refusal_advice

HEAD_BYTES = 64 * 1024


class MailboxState(NamedTuple):
    folder: str
    messages: int
    newest_subject: str

    def __str__(self) -> str:
        text = ngettext(
            "The mailbox can be read. %(folder)s holds %(messages)d message.",
            "The mailbox can be read. %(folder)s holds %(messages)d messages.",
            self.messages,
        )
        return text % self._asdict()


def check_sending() -> None:
    """Sign in and offer our address as the sender, but send nothing."""
    with _signed_in() as server:
        server.ehlo_or_helo_if_needed()
        code, reply = server.mail(parseaddr(sender())[1])
        if code != 250:
            raise smtplib.SMTPResponseException(code, reply)


def send_test_message(address: str) -> None:
    text = _(
        "An administrator sent this message from %s, to try the archive's mail. It needs no answer.\n\n"
        "To see whether site owners' servers will trust such mail, open this message's headers in a mailbox outside "
        "your institution. Authentication-Results should say spf=pass, dkim=pass and dmarc=pass.\n"
    )
    subject = one_line(f"[{settings.INSTITUTION}] {_('Test message')}")
    try:
        recipient = sanitize_address(ascii_address(address), "utf-8")
    except ValueError:
        raise ServerError(_("Mail cannot be sent to an address that is spelled like this.")) from None
    with _signed_in() as server:
        headers = {"Auto-Submitted": "auto-generated"}
        message = EmailMessage(subject, text % settings.APP_URL, sender(), [recipient], headers=headers)
        try:
            server.send_message(message.message(), to_addrs=[recipient])
        except smtplib.SMTPRecipientsRefused as error:
            code, reply = error.recipients[recipient]
            words = f"{code} {quoted(reply)}"
            if is_about_recipient(words):
                raise ServerError(_("The server works, but refuses that address. It says: %s") % words) from None
            raise smtplib.SMTPResponseException(code, reply) from None
    MailLink.report(MailLink.SMTP)


def check_mailbox() -> MailboxState:
    """Open the mailbox and read its newest message, changing nothing there or here."""
    if not settings.IMAP_URL:
        raise ServerError(_("No mailbox is set up. Set IMAP_URL."))
    mail_oauth.forget_tokens()
    account = imap_connection.own_account()
    with imap_connection.opened(account) as (mailbox, status):
        uids = mailbox.uids("UID *") if status["MESSAGES"] else []
        newest = fetch(mailbox, int(uids[-1]), HEAD_BYTES) if uids else None
    return MailboxState(account.folder, status["MESSAGES"], one_line(Mail(newest).subject)[:200] if newest else "")


@contextmanager
def _signed_in() -> Iterator[smtplib.SMTP]:
    backend = mail_connection() if settings.MAIL_IS_SENT else None
    if not isinstance(backend, SmtpBackend):
        raise ServerError(_("No mail server is set up, so nothing is sent. Set EMAIL_URL."))
    try:
        sender()
    except ValueError:
        raise ServerError(_("GLEANERY_CONTACT is not an address that mail can be sent from.")) from None
    mail_oauth.forget_tokens()
    backend.open()
    assert backend.connection
    with explained(backend.server):
        try:
            yield backend.connection
        except smtplib.SMTPResponseException as error:
            raise ServerError(refusal_advice(error.smtp_code, quoted(reply_of(error)))) from None
        finally:
            with suppress(OSError):
                backend.close()
