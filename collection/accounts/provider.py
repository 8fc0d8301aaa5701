"""Talking to the OpenID provider, through Authlib. That is slow to load, so import this module where it is used.

Nothing is cached: few people sign in, and so new keys and a provider that is down are noticed at once.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.integrations.base_client import InvalidIDTokenError, MismatchingIssuerError, OAuthError
from authlib.integrations.django_client import DjangoIntegration, DjangoOAuth2App
from authlib.integrations.requests_client import OAuth2Session
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from joserfc.errors import ClaimError, JoseError
from joserfc.jwk import KeySet

from collection.accounts.claims import GOOGLE, Claims, is_storable, read_claims
from collection.accounts.provider_settings import WELL_KNOWN, ProviderSettings, is_secure
from collection.accounts.refusals import RefusedError
from core.server_connections import Server, certificate_fault, proxy_to, request_options, way_out_advice

TIMEOUT_SECONDS = 10
_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_turns = threading.BoundedSemaphore(4)  # a silent provider must not hold all the threads that make pages

log = logging.getLogger(__name__)


class ProviderError(RefusedError):
    """The provider is down or is wrongly set up. The message names the setting."""

    status = 502


class _Session(OAuth2Session):
    """The provider may be on a private network, and its certificate must be right, so the fetcher does not suit."""

    def request(self, method: str, url: str, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        server = Server.at("GLEANERY_OIDC_ISSUER", url)
        advice = _("Try again later, or ask your administrator to check GLEANERY_OIDC_ISSUER.")
        try:
            response = super().request(method, url, *args, **kwargs | request_options(server, TIMEOUT_SECONDS))
        except OSError as error:  # its own words may hold the proxy's password
            silence = f"{_('The sign-on provider cannot be reached.')} {advice} {way_out_advice(server)}"
            raise ProviderError(certificate_fault(server, error) or silence) from None
        is_oauth_error = method.upper() == "POST" and response.status_code in (400, 401)
        if response.status_code != 200 and not is_oauth_error:
            text = _("%(url)s answered with the status %(status)d.") % {"url": url, "status": response.status_code}
            raise ProviderError(f"{text} {advice} {way_out_advice(server) if proxy_to(server) else ''}".strip())
        return response


class _Client(DjangoOAuth2App):
    client_cls = _Session


def return_address() -> str:
    return settings.APP_URL + reverse("collection:sign_on_return")


def begin(request: HttpRequest, destination: str) -> str:
    """Return the address at which the visitor signs in. The session keeps what `finish` will check."""
    with _client() as client:
        attempt = client.create_authorization_url(return_address())
        client.save_authorize_data(request, redirect_uri=return_address(), destination=destination, **attempt)
    return attempt["url"]


def finish(request: HttpRequest) -> tuple[Claims, str]:
    """Check the provider's answer. Return who has signed in, and where they were going."""
    attempt = _integration().get_state_data(request.session, request.GET.get("state"))
    if not attempt:
        raise RefusedError(_("This sign-in is too old, or was begun in another browser. Please try again."))
    if request.GET.get("error") == "access_denied":
        raise RefusedError(_("The sign-in was cancelled, or the provider does not let you use this archive."))
    with _client() as client:
        # Google's tokens name it in two ways.
        issuers = [GOOGLE, "accounts.google.com"] if _provider().issuer == GOOGLE else []
        options = {"iss": {"values": issuers or [client.server_metadata["issuer"]]}}
        token = client.authorize_access_token(request, claims_options=options)
        said = token["userinfo"] if "id_token" in token else {}  # Authlib puts the checked ID token here
        if not said.get("sub") or not is_storable(said["sub"]):
            raise ProviderError(_bad_token(_("it names nobody")))
        # Some providers give the details only when asked. Entra ID, whose tokens have a tid, has no more to give.
        has_more = is_secure(client.server_metadata.get("userinfo_endpoint", "")) and "tid" not in said
        if has_more and "email" not in said:
            details = client.userinfo(token=token)
            if details.get("sub") != said["sub"]:
                raise ProviderError(_bad_token(_("its details are someone else's")))
            said = {**details, **said}
    return read_claims(said, _provider()), attempt["destination"]


def check_provider() -> str:
    """Return what is wrong with the provider and how to mend it, or "" if it works or there is none."""
    if not settings.OIDC:
        return ""
    try:
        with _client() as client:
            KeySet.import_key_set(client.fetch_jwk_set())
            try:
                client.fetch_access_token(return_address(), code="only-a-check")
            except OAuthError as error:
                if error.error not in ("invalid_grant", "invalid_request"):  # those fault the code, not the secret
                    raise
    except RefusedError as error:
        return str(error)
    return ""


@contextmanager
def _client() -> Iterator[_Client]:
    """Yield a client that knows the provider's addresses, and turn whatever goes wrong into a ProviderError."""
    if not _turns.acquire(timeout=0.5):
        raise ProviderError(_("The provider in GLEANERY_OIDC_ISSUER is slow to answer. Please try again."))
    try:
        yield _discover()
    except RefusedError:
        raise
    except Exception as error:  # a provider can provoke anything in the libraries below
        raise ProviderError(_explain(error)) from error
    finally:
        _turns.release()


def _discover() -> _Client:
    provider = _provider()
    scopes = dict.fromkeys(["openid", "email", "profile", *provider.more_scopes])
    client = _Client(
        _integration(),
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        server_metadata_url=provider.issuer + WELL_KNOWN,
        client_kwargs={"scope": " ".join(scopes), "code_challenge_method": "S256"},
    )
    metadata = client.load_server_metadata()
    if not all(is_secure(metadata[name]) for name in _ENDPOINTS):
        raise ProviderError(_("The provider in GLEANERY_OIDC_ISSUER gives addresses that do not use HTTPS."))
    if "client_secret_basic" not in metadata.get("token_endpoint_auth_methods_supported", ["client_secret_basic"]):
        client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
    return client


def _provider() -> ProviderSettings:
    assert settings.OIDC
    return settings.OIDC


def _integration() -> DjangoIntegration:
    return DjangoIntegration("provider")


def _explain(error: Exception) -> str:
    if isinstance(error, MismatchingIssuerError):
        return _(
            "The provider calls itself by another address than GLEANERY_OIDC_ISSUER. Your administrator must copy "
            "“issuer” from %s. For Entra ID, it must hold your tenant's ID."
        ) % (_provider().issuer + WELL_KNOWN)
    if isinstance(error.__cause__, ClaimError) and error.__cause__.claim in ("exp", "iat", "nbf"):
        return _(
            "The token from the provider in GLEANERY_OIDC_ISSUER has expired, or is not valid yet. "
            "Ask your administrator to check the server's clock."
        )
    if isinstance(error, InvalidIDTokenError | JoseError):
        return _bad_token(_quoted(error))
    if isinstance(error, OAuthError) and error.error in ("invalid_client", "unauthorized_client"):
        return _(
            "The provider does not accept GLEANERY_OIDC_CLIENT_ID with GLEANERY_OIDC_CLIENT_SECRET. If the secret has "
            "expired, your administrator must make a new one. The provider says: %s"
        ) % _quoted(error)
    if isinstance(error, OAuthError):
        setting = "GLEANERY_OIDC_SCOPES" if error.error == "invalid_scope" else "GLEANERY_OIDC_CLIENT_ID"
        return _(
            "The provider refused. Try again, or ask your administrator to compare %(setting)s and GLEANERY_URL with "
            "what is registered there. The provider says: %(words)s"
        ) % {"setting": setting, "words": _quoted(error)}
    log.warning("The sign-on provider's answer could not be read: %s", type(error).__name__)
    return _("The answer is not that of an OpenID provider. Ask your administrator to check GLEANERY_OIDC_ISSUER.")


def _bad_token(fault: str) -> str:
    text = _(
        "The provider sent a token that cannot be trusted (%s). Ask your administrator to check "
        "GLEANERY_OIDC_ISSUER and GLEANERY_OIDC_CLIENT_ID."
    )
    return text % fault


def _quoted(error: Exception) -> str:
    return " ".join(str(error).replace(_provider().client_secret, "…").split())[:400].rstrip(":")
