"""Django's SMTP backend, with OAuth, the outbound proxy, and errors that say what to change."""

import smtplib
import socket
import ssl
from contextlib import suppress
from functools import partial
from typing import Any

from django.core.mail.backends.smtp import EmailBackend
from django.utils.translation import gettext as _

from core import mail_oauth
from core.server_connections import Server, ServerError, connect, explained, quoted, tls_context


class _Smtp(smtplib.SMTP):
    def __init__(self, server: Server, *args: Any, context: ssl.SSLContext | None = None, **kwargs: Any) -> None:
        self._server = server
        self._is_secure = context is not None
        super().__init__(*args, **kwargs)

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        return connect(self._server, timeout, secure=self._is_secure)


class SmtpBackend(EmailBackend):
    @property
    def server(self) -> Server:
        return Server("EMAIL_URL", self.host, self.port or (465 if self.use_ssl else 25))

    @property
    def connection_class(self) -> Any:
        return partial(_Smtp, self.server)

    @property
    def ssl_context(self) -> ssl.SSLContext:
        return tls_context()

    def open(self) -> bool | None:
        """Connect and sign in, or raise ServerError. Return whether the connection is new."""
        try:
            with explained(self.server):
                return self._open()
        except ServerError:
            with suppress(OSError):
                self.close()  # or a later message would go over a connection that has not signed in
            raise

    def _open(self) -> bool | None:
        if not f"{self.username}{self.password}".isascii():
            raise ServerError(_("The user name and password in EMAIL_URL must be in ASCII, with no accents."))
        try:
            is_new = super().open()
            if is_new and mail_oauth.uses_oauth(self.username, self.password):
                is_encrypted = bool(self.use_tls or self.use_ssl)
                mail_oauth.sign_in(self.server, self.username, self._authenticate, is_encrypted=is_encrypted)
        except smtplib.SMTPAuthenticationError as error:
            raise mail_oauth.password_refused(self.server, quoted(reply_of(error), self.password)) from None
        except smtplib.SMTPServerDisconnected:
            raise
        except smtplib.SMTPResponseException as error:
            text = _("The server at %(server)s (%(setting)s) turns us away. It says: %(words)s")
            raise ServerError(text % (self.server.words | {"words": quoted(reply_of(error))})) from None
        except smtplib.SMTPException as error:
            raise ServerError(_not_offered(str(error)) % self.server.words) from None
        return is_new

    def _authenticate(self, responder: mail_oauth.Responder) -> str:
        assert self.connection
        self.connection.ehlo_or_helo_if_needed()
        try:
            self.connection.auth("XOAUTH2", responder)
        except smtplib.SMTPAuthenticationError as error:
            return reply_of(error)
        return ""


def reply_of(error: smtplib.SMTPResponseException) -> str:
    words = error.smtp_error
    return f"{error.smtp_code} {words.decode(errors='replace') if isinstance(words, bytes) else words}"


def _not_offered(complaint: str) -> str:
    if "STARTTLS" in complaint:
        return _("The server at %(server)s offers no encryption (STARTTLS). Check the port in %(setting)s.")
    return _(
        "The server at %(server)s offers no sign-in by password here. Begin %(setting)s with smtp+tls://, or leave "
        "out the user name and password if it needs none. For OAuth, see GLEANERY_MAIL_OAUTH."
    )
