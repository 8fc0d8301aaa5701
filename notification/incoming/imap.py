"""Fetching new mail from the folder that IMAP_URL names. Nothing on the server is changed, not even a flag."""

import hashlib
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from core.server_connections import ServerError
from notification.incoming.imap_connection import opened, own_account
from notification.incoming.limits import MAX_BYTES
from notification.incoming.parser import Mail
from notification.models import MailLink


class MailboxError(Exception):
    """The mailbox cannot be read. The error's text never holds the password."""


def new_mail(*, remember: bool = True) -> Iterator[tuple[str, Mail]]:
    """Yield each new message, with a name for it. A message counts as read once the caller asks for the next."""
    try:
        account = own_account()
        with opened(account) as (mailbox, status):
            # It changes when the folder's messages are renumbered.
            place = f"{account.user}@{account.server.host}/{account.folder};{status['UIDVALIDITY']}"
            identity = hashlib.sha256(place.encode()).hexdigest()
            link = MailLink.objects.filter(name=MailLink.IMAP, folder=identity).first()
            last = link.last_uid if link else 0
            # "5:*" also names the newest message when its number is below 5.
            for uid in sorted(uid for uid in map(int, mailbox.uids(f"UID {last + 1}:*")) if uid > last):
                if raw := fetch(mailbox, uid, MAX_BYTES + 1):
                    yield f"imap:{uid}", Mail(raw)
                if remember:
                    position = {"folder": identity, "last_uid": uid}
                    MailLink.objects.update_or_create(name=MailLink.IMAP, defaults=position)
    except ServerError as error:
        if remember:
            MailLink.report(MailLink.IMAP, str(error))
        raise MailboxError(_("The mailbox cannot be read: %s") % error) from None
    if remember:
        MailLink.report(MailLink.IMAP)


def fetch(mailbox: Any, uid: int, max_bytes: int) -> bytes | None:
    """Return the start of a message, or None if it has just been deleted."""
    status, parts = mailbox.client.uid("FETCH", str(uid), f"(BODY.PEEK[]<0.{max_bytes}>)")
    if status != "OK":
        raise ServerError(_("The server in IMAP_URL refused to hand over message %d.") % uid)
    return next((part[1] for part in parts if isinstance(part, tuple)), None)
