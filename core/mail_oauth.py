"""Signing in to a mail server by XOAUTH2, with tokens that are renewed before they end."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from core.locks import locked
from core.mail_oauth_settings import MailOAuth
from core.server_connections import Server, ServerError, is_loopback, quoted

KEPT_TOKEN = "mail-token"  # a file in the data folder, with the newest refresh token
MARGIN_SECONDS = 300  # longer than one connection sends for
MAX_LIFETIME_SECONDS = 3600

log = logging.getLogger(__name__)

Responder = Callable[..., str]


class _Token(NamedTuple):
    text: str
    renew_at: float


_tokens: dict[tuple[MailOAuth, str, str], _Token] = {}  # by the settings, the user and the scope


def uses_oauth(user: str | None, password: str | None) -> bool:
    """Return whether this login is by token. One of the two servers may well take a password, or want no login."""
    return bool(settings.MAIL_OAUTH and user and not password)


def forget_tokens() -> None:
    """Make the next sign-in ask the provider, as a check must: a token outlives the secret that it was got with."""
    _tokens.clear()


def sign_in(server: Server, user: str, authenticate: Callable[[Responder], str], *, is_encrypted: bool) -> None:
    """Sign in, or raise ServerError. `authenticate` runs the exchange, and returns the server's words if it refuses."""
    if not is_encrypted and not is_loopback(server.host):
        scheme = "imaps://" if server.setting == "IMAP_URL" else "smtp+tls://"
        text = _("A token is sent only over an encrypted connection. Begin %(setting)s with %(scheme)s.")
        raise ServerError(text % {"setting": server.setting, "scheme": scheme})
    oauth = settings.MAIL_OAUTH
    assert oauth
    scope = oauth.scope_for(server.setting)
    key = (oauth, user, scope)
    token = _tokens.get(key)
    if token and time.time() < token.renew_at and not authenticate(_responder(user, token.text)):
        return
    _tokens.pop(key, None)  # it is old, or was withdrawn
    token = _tokens[key] = _new_token(oauth, user, scope)
    refusal = authenticate(_responder(user, token.text))
    if refusal:
        raise ServerError(f"{_token_refused(oauth, server, user)} {_('It says: %s') % quoted(refusal, token.text)}")


def password_refused(server: Server, words: str) -> ServerError:
    text = _("The server at %(server)s refuses the user name or password in %(setting)s.")
    if settings.MAIL_OAUTH:
        advice = _("To sign in by OAuth, leave the password out.")
    else:
        advice = _("Microsoft 365 and Gmail want OAuth: see GLEANERY_MAIL_OAUTH.")
    return ServerError(f"{text % server.words} {advice} {_('It says: %s') % words}")


def _token_refused(oauth: MailOAuth, server: Server, user: str) -> str:
    text = _("The server at %(server)s refuses the token for %(user)s. Check that user in %(setting)s.")
    if oauth.provider == "microsoft":
        advice = _("The application needs permission for that mailbox, and SMTP AUTH and IMAP must be on for it.")
    else:
        advice = _("The token must be for that mailbox, and must allow mail.")
    return f"{text % (server.words | {'user': user})} {advice}"


def _responder(user: str, token: str) -> Responder:
    """Return a function that gives the token once. A server that refuses it asks again, and wants an empty line."""
    answers = iter([f"user={user}\x01auth=Bearer {token}\x01\x01"])
    return lambda *_challenge: next(answers, "")


def _new_token(oauth: MailOAuth, user: str, scope: str) -> _Token:
    from core.mail_token_requests import request_token

    asked_at = time.time()
    answer = _refresh(oauth, user, scope) if oauth.refresh_token else request_token(oauth, user, scope, "")
    lifetime = 0
    with suppress(TypeError, ValueError):
        lifetime = min(int(answer.get("expires_in", MAX_LIFETIME_SECONDS)), MAX_LIFETIME_SECONDS)
    return _Token(answer["access_token"], asked_at + lifetime - MARGIN_SECONDS)


def _refresh(oauth: MailOAuth, user: str, scope: str) -> dict[str, Any]:
    """Use the newest refresh token, and keep its successor. Some providers take each only once, hence the lock."""
    from core.mail_token_requests import request_token

    if not (settings.DATA_DIR / "secret-key").exists():
        raise ServerError(_("GLEANERY_MAIL_REFRESH_TOKEN needs the data folder. Start Gleanery once, and try again."))
    with locked(KEPT_TOKEN):
        newest = _kept_token(oauth)
        answer = request_token(oauth, user, scope, newest)
        successor = answer.get("refresh_token")
        if isinstance(successor, str) and successor not in ("", newest):
            _keep_token(oauth, successor)
    return answer


def _purpose(oauth: MailOAuth) -> str:
    """Return what a kept token is sealed for. A new token in the settings thus makes the kept one void."""
    return f"{KEPT_TOKEN} {oauth.refresh_token}"


def _kept_token(oauth: MailOAuth) -> str:
    from cryptography.fernet import InvalidToken

    from core.sealing import unseal

    try:
        return unseal(_purpose(oauth), (settings.DATA_DIR / KEPT_TOKEN).read_text())
    except (FileNotFoundError, InvalidToken, ValueError):
        return oauth.refresh_token


def _keep_token(oauth: MailOAuth, token: str) -> None:
    from core.sealing import seal

    draft = settings.DATA_DIR / f"{KEPT_TOKEN}.part"  # which a backup leaves out
    try:
        draft.write_text(seal(_purpose(oauth), token))
        draft.replace(settings.DATA_DIR / KEPT_TOKEN)
    except OSError as error:  # mail about a full disk must still go out, and the old token usually stays good
        log.warning("The mail provider's new refresh token could not be stored: %s", error.strerror)
