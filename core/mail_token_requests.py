"""Asking the provider for a token, through Authlib. That is slow to load, so import this module where it is used."""

from typing import Any

from authlib.integrations.base_client import OAuthError
from authlib.integrations.requests_client import AssertionSession, OAuth2Session
from django.utils.translation import gettext as _
from joserfc.errors import JoseError

from core.mail_oauth_settings import MailOAuth
from core.server_connections import Server, ServerError, certificate_fault, quoted, request_options, way_out_advice

TIMEOUT_SECONDS = 15


class _OurWayOut:
    """Makes a session use GLEANERY_PROXY, and say in our words why a request failed."""

    def request(self, *args: Any, **kwargs: Any) -> Any:
        _method, url, *_rest = args
        server = Server.at("GLEANERY_MAIL_TOKEN_URL", url)
        try:
            response = super().request(*args, **kwargs | request_options(server, TIMEOUT_SECONDS))  # type: ignore[misc]
        except OSError as error:  # its own words may hold the proxy's password
            raise ServerError(certificate_fault(server, error) or _no_answer(server, _("cannot be reached"))) from None
        is_json = "json" in response.headers.get("Content-Type", "")
        if response.status_code != 200 and not (is_json and 400 <= response.status_code < 429):
            raise ServerError(_no_answer(server, _("is not working (status %d)") % response.status_code))
        return response


class _ClientSession(_OurWayOut, OAuth2Session):
    pass


class _AccountSession(_OurWayOut, AssertionSession):
    pass


def request_token(oauth: MailOAuth, user: str, scope: str, refresh_token: str) -> dict[str, Any]:
    """Return the provider's answer, which has an `access_token`. Raises ServerError."""
    try:
        token = _as_account(oauth, user, scope) if oauth.private_key else _as_client(oauth, scope, refresh_token)
    except OAuthError as error:
        words = quoted(f"{error.error}: {error.description}", oauth.client_secret, refresh_token).rstrip(":")
        raise ServerError(f"{_refusal(oauth, str(error.error), words)} {_('The provider says: %s') % words}") from None
    except (ValueError, TypeError, LookupError, AttributeError):  # an answer that is not OAuth's
        token = {}
    access_token = token.get("access_token")
    if not (isinstance(access_token, str) and access_token and access_token.isascii()):
        raise ServerError(_("The provider's answer holds no token. Check GLEANERY_MAIL_TOKEN_URL."))
    return token


def _as_client(oauth: MailOAuth, scope: str, refresh_token: str) -> dict[str, Any]:
    method = "client_secret_post" if oauth.client_secret else "none"
    options: dict[str, Any] = {"token_endpoint_auth_method": method, "scope": scope or None}
    with _ClientSession(oauth.client_id, oauth.client_secret or None, **options) as session:
        if refresh_token:
            return session.refresh_token(oauth.token_url, refresh_token)
        return session.fetch_token(oauth.token_url, grant_type="client_credentials")


def _as_account(oauth: MailOAuth, user: str, scope: str) -> dict[str, Any]:
    """Sign a claim to act for the user, as RFC 7523 and Google's domain-wide delegation have it."""
    from joserfc.jwk import RSAKey

    try:
        key = RSAKey.import_key(oauth.private_key)
    except (ValueError, TypeError, JoseError):
        raise ServerError(_("The key in GLEANERY_MAIL_KEY_FILE is damaged. Download a new one.")) from None
    signing: dict[str, Any] = {"key": key, "header": {"alg": "RS256", "kid": oauth.key_id}, "claims": {"scope": scope}}
    with _AccountSession(oauth.token_url, oauth.client_id, user, oauth.token_url, **signing) as session:
        return session.refresh_token()


def _no_answer(server: Server, fault: str) -> str:
    text = _(
        "The token service at %(server)s %(fault)s. If that lasts, check GLEANERY_MAIL_OAUTH and any "
        "GLEANERY_MAIL_TOKEN_URL."
    )
    return f"{text % {'server': server, 'fault': fault}} {way_out_advice(server)}"


def _refusal(oauth: MailOAuth, code: str, words: str) -> str:
    """Return what to do about an OAuth error. Microsoft numbers its causes."""
    if oauth.private_key:
        if code in ("unauthorized_client", "access_denied"):
            return _(
                "The service account in GLEANERY_MAIL_KEY_FILE may not use this mailbox. Give it domain-wide "
                "delegation for https://mail.google.com/."
            )
        return _(
            "The provider refuses the key in GLEANERY_MAIL_KEY_FILE. Check that the key still exists, that the user "
            "in EMAIL_URL and IMAP_URL is a real mailbox, and this machine's clock."
        )
    if "AADSTS7000222" in words:
        return _("The secret in GLEANERY_MAIL_CLIENT_SECRET has expired. Make a new one, and put its value there.")
    if "AADSTS90002" in words:
        return _("Microsoft does not know the organisation in GLEANERY_MAIL_TENANT.")
    if code == "invalid_client":
        return _(
            "The provider does not accept GLEANERY_MAIL_CLIENT_ID with GLEANERY_MAIL_CLIENT_SECRET. The secret may "
            "have expired. Give its value, not its ID."
        )
    if code in ("invalid_grant", "interaction_required") and oauth.refresh_token:
        return _("GLEANERY_MAIL_REFRESH_TOKEN has expired, was withdrawn or lacks a permission. Put a new one there.")
    return _("The provider gives no token. Check GLEANERY_MAIL_CLIENT_ID, its permissions and any GLEANERY_MAIL_SCOPE.")
