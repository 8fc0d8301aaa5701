"""A real OpenID provider on loopback: oidc-provider-mock."""

from contextlib import contextmanager
from operator import attrgetter

import pytest


@contextmanager
def openid_provider():
    """Its address, which is also its issuer."""
    from oidc_provider_mock import run_server_in_thread

    with pytest.MonkeyPatch.context() as patch, run_server_in_thread(require_nonce=True) as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        _adapt_to_our_authlib(patch)
        yield f"http://localhost:{server.server_port}"


def _adapt_to_our_authlib(patch):
    """Its last release for Python 3.11 uses names that Authlib's server side has since changed. Ours is a client."""
    from authlib.oauth2 import OAuth2Request
    from oidc_provider_mock._app import OpenIDCode

    def claims(code, client):
        config = code.get_jwt_config(None)
        return {"iss": config["iss"], "aud": [client.get_client_id()]}

    for name in ("data", "redirect_uri"):
        patch.setattr(OAuth2Request, name, property(attrgetter(f"payload.{name}")), raising=False)
    patch.setattr(OpenIDCode, "get_client_claims", claims)
    patch.setattr(OpenIDCode, "resolve_client_private_key", lambda code, client: code.get_jwt_config(None)["key"])
