"""Connecting and signing in to the mailbox that IMAP_URL names."""

import imaplib
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from core import mail_oauth
from core.server_connections import Server, ServerError, connect, explained, quoted, tls_context

TIMEOUT = 30
_PORTS = {"imaps": 993, "imap+ssl": 993, "imap+tls": 143, "imap": 143}


@dataclass(frozen=True)
class Account:
    server: Server
    scheme: str
    user: str
    password: str = field(repr=False)
    folder: str

    @property
    def is_encrypted(self) -> bool:
        return self.scheme != "imap"


class _Client(imaplib.IMAP4):
    def __init__(self, account: Account) -> None:
        self._account = account
        super().__init__(account.server.host, account.server.port, timeout=TIMEOUT)

    def _create_socket(self, timeout: float) -> socket.socket:
        return connect(self._account.server, timeout, secure=self._account.scheme in ("imaps", "imap+ssl"))


def own_account() -> Account:
    """Return what IMAP_URL says. Raises ServerError."""
    with suppress(ValueError):
        url = urlsplit(settings.IMAP_URL.strip())
        if url.hostname and url.username and url.scheme in _PORTS:
            server = Server("IMAP_URL", url.hostname, url.port or _PORTS[url.scheme])
            folder = unquote(url.path.strip("/")) or "INBOX"
            return Account(server, url.scheme, unquote(url.username), unquote(url.password or ""), folder)
    raise ServerError(_("IMAP_URL must look like imaps://user:password@host/INBOX."))


@contextmanager
def opened(account: Account) -> Iterator[tuple[Any, dict[str, int]]]:
    """Yield imap_tools' mailbox, in the folder and only for reading, and the folder's status. Raises ServerError."""
    from imap_tools import BaseMailBox
    from imap_tools.errors import ImapToolsError

    class Mailbox(BaseMailBox):
        def _get_mailbox_client(self) -> imaplib.IMAP4:
            return _Client(account)

    mailbox = None
    try:
        with explained(account.server):
            mailbox = Mailbox()
            if account.scheme == "imap+tls":
                mailbox.client.starttls(tls_context())
            _sign_in(mailbox, account)
            yield mailbox, _enter_folder(mailbox, account)
    except (imaplib.IMAP4.error, ImapToolsError) as error:
        text = _("The server at %(server)s broke off. If that lasts, check %(setting)s. The cause: %(words)s")
        raise ServerError(text % (account.server.words | {"words": _words_of(error, account)})) from None
    finally:
        if mailbox:
            with suppress(OSError, imaplib.IMAP4.error):
                mailbox.client.logout()


def _sign_in(mailbox: Any, account: Account) -> None:
    from imap_tools.errors import MailboxLoginError

    if mail_oauth.uses_oauth(account.user, account.password):
        authenticate = partial(_authenticate, mailbox.client)
        mail_oauth.sign_in(account.server, account.user, authenticate, is_encrypted=account.is_encrypted)
        return
    login = mailbox.login if (account.user + account.password).isascii() else mailbox.login_utf8
    try:
        login(account.user, account.password, None)
    except imaplib.IMAP4.abort:
        raise
    except (MailboxLoginError, imaplib.IMAP4.error) as error:
        raise mail_oauth.password_refused(account.server, _words_of(error, account)) from None


def _authenticate(client: imaplib.IMAP4, responder: mail_oauth.Responder) -> str:
    try:
        client.authenticate("XOAUTH2", lambda _challenge: responder().encode())
    except imaplib.IMAP4.abort:
        raise
    except imaplib.IMAP4.error as error:
        return str(error) or "NO"
    return ""


def _enter_folder(mailbox: Any, account: Account) -> dict[str, int]:
    from imap_tools.errors import ImapToolsError

    try:
        status = mailbox.folder.status(account.folder, ["UIDVALIDITY", "MESSAGES"])
        mailbox.folder.set(account.folder, readonly=True)
    except imaplib.IMAP4.abort:
        raise
    except (ImapToolsError, imaplib.IMAP4.error) as error:
        # Microsoft 365 takes a token that gives no right to the mailbox, and objects only here.
        text = _(
            "The folder “%(folder)s” cannot be opened. Check its name at the end of IMAP_URL, and that this login has "
            "access to the mailbox. The server says: %(words)s"
        )
        raise ServerError(text % {"folder": account.folder, "words": _words_of(error, account)}) from None
    return status


def _words_of(error: Exception, account: Account) -> str:
    _status, lines = getattr(error, "command_result", ("", [error]))
    return quoted(lines[-1] if lines else error, account.password)
