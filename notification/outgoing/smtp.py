"""Handing one message to the mail server, and telling exactly how far it got."""

import smtplib
from contextlib import suppress
from email.utils import formataddr, parseaddr
from enum import Enum, auto
from typing import NamedTuple

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend
from django.core.mail.message import sanitize_address
from django.utils.encoding import force_bytes
from django.utils.translation import gettext as _

from core.mail import ascii_address, mail_connection
from core.text import one_line
from notification.models import Notice
from notification.outgoing.refusal_causes import is_about_recipient

# The server is closing, or our sign-in is missing or has ended (RFC 4954, and Microsoft's 430).
_ABOUT_OUR_SESSION = (421, 430, 432, 530, 534, 535, 538)


class Result(Enum):
    SENT = auto()
    FILED = auto()  # there is no mail server
    OUTAGE = auto()  # not sent, and no other message would be
    DEFERRED = auto()  # not sent, but worth another try
    REFUSED = auto()  # not sent, for a cause that lies with us or is not given
    BAD_ADDRESS = auto()
    UNKNOWN = auto()  # the line went dead once the server had the message


class Handover(NamedTuple):
    result: Result
    detail: str = ""


class MailClient:
    """One connection. `open` raises OSError or ValueError if the server cannot be used."""

    def __init__(self) -> None:
        self._backend = mail_connection()
        self._sender = parseaddr(settings.DEFAULT_FROM_EMAIL)[1]

    def open(self) -> None:
        self._sender = ascii_address(self._sender)
        if isinstance(self._backend, EmailBackend):
            self._backend.open()

    def close(self) -> None:
        with suppress(OSError):
            self._backend.close()

    def hand_over(self, notice: Notice) -> Handover:
        try:
            recipient = sanitize_address(ascii_address(notice.address), "utf-8")
        except ValueError as error:
            return Handover(Result.BAD_ADDRESS, f"Invalid address: {error}")
        try:
            message = self._message(notice, recipient)
            content = message.message().as_bytes(linesep="\r\n")  # type: ignore[call-arg]
            if isinstance(self._backend, EmailBackend) and self._backend.connection:
                return self._send(self._backend.connection, recipient, content)
            message.send()
        except (OSError, ValueError) as error:
            return Handover(Result.OUTAGE, str(error))
        return Handover(Result.FILED)

    def _message(self, notice: Notice, recipient: str) -> EmailMessage:
        domain = self._sender.rpartition("@")[2]
        headers = {"Message-ID": f"<notice.{notice.reference}@{domain}>", "Content-Language": notice.language}
        sender = formataddr((one_line(settings.INSTITUTION), self._sender))
        return EmailMessage(notice.subject, notice.text, sender, [recipient], headers=headers)

    def _send(self, server: smtplib.SMTP, recipient: str, content: bytes) -> Handover:
        server.ehlo_or_helo_if_needed()
        code, reply = server.mail(self._sender, ["BODY=8BITMIME"] if server.has_extn("8bitmime") else [])
        if code != 250:
            return Handover(Result.OUTAGE, refusal_advice(code, _reply_text(code, reply)))
        code, reply = server.rcpt(recipient)
        if code in (250, 251):
            try:
                code, reply = server.data(content)
            except smtplib.SMTPDataError as error:
                code, reply = error.smtp_code, force_bytes(error.smtp_error)
            except OSError as error:
                return Handover(Result.UNKNOWN, f"The mail server did not confirm the message: {error}")
            if code == 250:
                return Handover(Result.SENT)
        with suppress(OSError):
            server.rset()
        words = _reply_text(code, reply)
        if code in _ABOUT_OUR_SESSION:
            return Handover(Result.OUTAGE, refusal_advice(code, words))
        if code < 500:
            return Handover(Result.DEFERRED, words)
        # Microsoft 365 words a fault of our own mailbox, such as being full, as it would one of the recipient's.
        is_theirs = is_about_recipient(words) and "STOREDRV.Submission" not in words
        return Handover(Result.BAD_ADDRESS if is_theirs else Result.REFUSED, words)


def refusal_advice(code: int, words: str) -> str:
    """Return what to do about a refusal that is not the recipient's fault, followed by the server's words."""
    if code in (430, 530, 534, 535, 538):
        advice = _("The server wants a valid sign-in. Check the user in EMAIL_URL, and its password or OAuth settings.")
    elif code >= 500:
        advice = _("The server refuses our mail. Check that EMAIL_URL may send from the address in GLEANERY_CONTACT.")
    else:
        advice = _("The server in EMAIL_URL cannot take mail for the moment.")
    return f"{advice} {_('It says: %s') % words[:350]}"


def _reply_text(code: int, reply: bytes) -> str:
    return one_line(f"{code} {reply.decode(errors='replace')}")[:500]
