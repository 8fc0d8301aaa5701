"""Fetching new mail from the folder that IMAP_URL names. Nothing on the server is changed, not even a flag."""

import hashlib
import imaplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from notification.incoming.limits import MAX_BYTES
from notification.incoming.parser import Mail
from notification.models import MailLink

TIMEOUT = 30


class MailboxError(Exception):
    """The mailbox cannot be read. The error's text never holds the password."""


def new_mail(*, remember: bool = True) -> Iterator[tuple[str, Mail]]:
    """Yield each new message, with a name for it. A message counts as read once the caller asks for the next."""
    from imap_tools.errors import ImapToolsError

    try:
        with _folder() as (mailbox, identity):
            link = MailLink.objects.filter(name=MailLink.IMAP, folder=identity).first()
            last = link.last_uid if link else 0
            # "5:*" also names the newest message when its number is below 5.
            for uid in sorted(uid for uid in map(int, mailbox.uids(f"UID {last + 1}:*")) if uid > last):
                status, parts = mailbox.client.uid("FETCH", str(uid), f"(BODY.PEEK[]<0.{MAX_BYTES + 1}>)")
                if status != "OK":
                    raise MailboxError(_("The server refused to hand over message %d.") % uid)
                if raw := next((part[1] for part in parts if isinstance(part, tuple)), None):
                    yield f"imap:{uid}", Mail(raw)
                if remember:
                    position = {"folder": identity, "last_uid": uid}
                    MailLink.objects.update_or_create(name=MailLink.IMAP, defaults=position)
    except (OSError, imaplib.IMAP4.error, ImapToolsError, MailboxError) as error:
        if remember:
            MailLink.report(MailLink.IMAP, str(error) or type(error).__name__)
        raise MailboxError(_("The mailbox cannot be read: %s") % " ".join(str(error).split())) from None
    if remember:
        MailLink.report(MailLink.IMAP)


@contextmanager
def _folder() -> Iterator[tuple[Any, str]]:
    """Open the folder, and yield it with a name that changes when its messages are renumbered."""
    from imap_tools import MailBox, MailBoxStartTls, MailBoxUnencrypted

    wrong = MailboxError(_("IMAP_URL must look like imaps://user:password@host/INBOX."))
    try:
        url = urlsplit(settings.IMAP_URL)
        host, port = url.hostname, url.port
    except ValueError:
        raise wrong from None
    if not host or not url.username or url.scheme not in ("imaps", "imap+ssl", "imap+tls", "imap"):
        raise wrong
    mailbox: Any
    if url.scheme == "imap":
        mailbox = MailBoxUnencrypted(host, port or 143, TIMEOUT)
    elif url.scheme == "imap+tls":
        mailbox = MailBoxStartTls(host, port or 143, TIMEOUT, ssl.create_default_context())
    else:
        mailbox = MailBox(host, port or 993, TIMEOUT, ssl_context=ssl.create_default_context())
    try:
        user, password = unquote(url.username), unquote(url.password or "")
        (mailbox.login if (user + password).isascii() else mailbox.login_utf8)(user, password, None)
        name = unquote(url.path.strip("/")) or "INBOX"
        validity = mailbox.folder.status(name, ["UIDVALIDITY"])["UIDVALIDITY"]
        mailbox.folder.set(name, readonly=True)
        yield mailbox, hashlib.sha256(f"{user}@{host}/{name};{validity}".encode()).hexdigest()
    finally:
        with suppress(OSError, imaplib.IMAP4.error):
            mailbox.client.logout()
