"""A provider that is down, wrongly set up or sends a bad token."""

import json
import os
import time
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from django.urls import reverse
from joserfc import jwt
from joserfc.jwk import ECKey, OctKey

from collection.accounts.provider import check_provider, return_address
from collection.accounts.provider_settings import WELL_KNOWN, ProviderSettings
from collection.models import Identity
from crawler.http.outbound_proxy import OutboundProxy
from tests.collection.accounts.signing_in import sign_in, visitor, who
from tests.crawler.test_fetcher import certified
from tests.support.proxies import http_proxy
from tests.support.servers import free_port
from tests.testweb.wire import Reply

BEGIN, RETURN = reverse("collection:sign_on"), reverse("collection:sign_on_return")
KEY, OTHER_KEY = (ECKey.generate_key(parameters={"kid": "1"}) for _key in range(2))
SECRET = "the client's secret"


def as_json(value, status="200 OK"):
    return Reply(json.dumps(value).encode(), "application/json", status)


@pytest.fixture
def scripted(web, settings, curator):
    """A provider whose answers a test can spoil, and at which the curator is known."""
    server = web({"/keys": as_json({"keys": [KEY.as_dict(private=False)]})})
    server.issuer = server.url().rstrip("/")
    server.metadata = {
        "issuer": server.issuer,
        "authorization_endpoint": f"{server.issuer}/authorize",
        "token_endpoint": f"{server.issuer}/token",
        "jwks_uri": f"{server.issuer}/keys",
        "id_token_signing_alg_values_supported": ["ES256", "HS256", "none"],
    }
    server.pages[WELL_KNOWN] = lambda request: as_json(server.metadata)
    settings.OIDC = ProviderSettings(server.issuer, "gleanery", SECRET)
    Identity.objects.create(user=curator, issuer=server.issuer, subject="7")
    return server


def come_back(client, server, sign=lambda claims: jwt.encode({"alg": "ES256", "kid": "1"}, claims, KEY), **changes):
    asked = parse_qs(urlsplit(client.get(BEGIN)["Location"]).query)
    assert asked["code_challenge_method"] == ["S256"]
    now = int(time.time())
    claims = {"iss": server.issuer, "aud": "gleanery", "sub": "7", "nonce": asked["nonce"][0], "iat": now}
    token = sign(claims | {"exp": now + 60} | changes)
    reply = {"access_token": "a", "token_type": "Bearer"} | ({"id_token": token} if token else {})
    server.pages.setdefault("/token", as_json(reply))
    return client.get(RETURN, {"code": "c", "state": asked["state"][0]})


def test_an_unspoilt_token_leads_in(scripted, reader):
    come_back(reader, scripted)
    assert who(reader) == "curator"


def test_details_that_the_token_lacks_are_asked_for(scripted, reader):
    scripted.metadata["userinfo_endpoint"] = f"{scripted.issuer}/details"
    scripted.pages["/details"] = as_json({"sub": "7", "groups": ["qa"]})
    come_back(reader, scripted)
    assert Identity.objects.get().groups == ["qa"]


def test_details_about_someone_else_are_refused(scripted, reader):
    scripted.metadata["userinfo_endpoint"] = f"{scripted.issuer}/details"
    scripted.pages["/details"] = as_json({"sub": "8", "groups": ["qa"]})
    assert come_back(reader, scripted).status_code == 502 and not who(reader)


BAD_TOKENS = {
    "another key": {"sign": lambda claims: jwt.encode({"alg": "ES256", "kid": "1"}, claims, OTHER_KEY)},
    "a shared key": {"sign": lambda claims: jwt.encode({"alg": "HS256", "kid": "1"}, claims, OctKey.generate_key())},
    "no signature": {
        "sign": lambda claims: "eyJhbGciOiJub25lIn0." + jwt.encode({"alg": "ES256"}, claims, KEY).split(".")[1] + "."
    },
    "no token": {"sign": lambda claims: None},
    "rubbish": {"sign": lambda claims: "rubbish"},
    "another issuer": {"iss": "https://other.example"},
    "another client": {"aud": "other"},
    "another client's, passed on": {"aud": "other", "azp": "gleanery"},
    "another sign-in": {"nonce": "other"},
    "another sign-in, with an excuse": {"nonce": "other", "nonce_supported": False},
    "expired": {"exp": 1000},
    "from the future": {"iat": 9_000_000_000},
    "nobody": {"sub": ""},
    "an overlong subject": {"sub": "7" * 300},
}


@pytest.mark.parametrize("fault", BAD_TOKENS)
def test_a_bad_token_is_refused_with_the_settings_name(fault, scripted, reader):
    page = come_back(reader, scripted, **BAD_TOKENS[fault])
    assert page.status_code == 502 and "GLEANERY_OIDC_ISSUER" in page.text and not who(reader)
    assert ("clock" in page.text) == (fault in ("expired", "from the future"))


def test_an_expired_secret_is_named_and_not_shown(scripted, reader, caplog):
    words = f"AADSTS7000222: The provided client secret keys are expired. {SECRET} <b>"
    scripted.pages["/token"] = as_json({"error": "invalid_client", "error_description": words}, "401 Unauthorized")
    page = come_back(reader, scripted).text
    assert "GLEANERY_OIDC_CLIENT_SECRET" in page and "AADSTS7000222" in page and "<b>" not in page
    assert "s secret" not in page + caplog.text and "GLEANERY_OIDC_CLIENT_SECRET" in check_provider()


def test_the_check_tells_a_right_secret_from_a_wrong_one(provider, settings, cast):
    client = provider.http.post(f"{provider.url}/oauth2/clients", json={"redirect_uris": [return_address()]}).json()
    settings.OIDC = replace(settings.OIDC, client_id=client["client_id"])
    page = cast.client("administrator").post(reverse("collection:sign_in_settings"), {"action": "check"}, follow=True)
    assert "does not accept GLEANERY_OIDC_CLIENT_ID with GLEANERY_OIDC_CLIENT_SECRET" in page.text
    settings.OIDC = replace(settings.OIDC, client_secret=client["client_secret"])
    assert check_provider() == ""


@pytest.mark.parametrize("fault", ["down", "503", "a page", "a list", "no addresses", "another name", "no HTTPS"])
def test_a_broken_provider_is_named_and_passwords_go_on_working(fault, scripted, reader, settings):
    replies = {
        "503": Reply(status="503 Unavailable"),
        "a page": Reply(b"<h1>Welcome</h1>"),
        "a list": as_json([]),
        "no addresses": as_json({"issuer": scripted.issuer}),
        "another name": as_json(scripted.metadata | {"issuer": f"{scripted.issuer}/{{tenantid}}/v2.0"}),
        "no HTTPS": as_json(scripted.metadata | {"token_endpoint": "http://127.0.0.2/token"}),
    }
    scripted.pages[WELL_KNOWN] = replies.get(fault)
    if fault == "down":
        settings.OIDC = replace(settings.OIDC, issuer=f"http://127.0.0.1:{free_port()}")
    page = reader.get(BEGIN)
    assert page.status_code == 502 and "GLEANERY_OIDC_ISSUER" in page.text
    assert "GLEANERY_OIDC_ISSUER" in check_provider() and sign_in(reader).status_code == 302


def test_an_answer_works_once_and_only_in_the_browser_that_asked(curator, provider, reader):
    Identity.objects.create(user=curator, issuer=provider.url, subject="curator")
    answer = provider.answer(reader, {"sub": "curator"})
    assert [client.get(answer).status_code for client in (visitor(), reader, reader)] == [403, 302, 403]
    assert "Ring this number" not in reader.get(RETURN, {"error": "x", "error_description": "Ring this number"}).text


def test_a_proxy_that_is_down_is_named_unless_the_provider_is_an_exception(provider, settings):
    address = f"http://name:proxy-password@127.0.0.1:{free_port()}"
    settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, proxy=OutboundProxy.parse(address))
    assert "GLEANERY_PROXY" in check_provider() and "proxy-password" not in check_provider()
    for exception in ("localhost", "127.0.0.0/8"):
        settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, proxy=OutboundProxy.parse(address, exception))
        assert check_provider() == ""


def test_a_secure_provider_is_reached_through_the_proxy_and_its_certificate_is_checked(web, settings, tmp_path):
    server = web({"/keys": as_json({"keys": [KEY.as_dict(private=False)]})}, tls=certified(tmp_path, "localhost", 30))
    issuer = server.url("/", "localhost").rstrip("/")
    paths = {"issuer": "", "authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys"}
    server.pages[WELL_KNOWN] = as_json({name: issuer + path for name, path in paths.items()})
    server.pages["/token"] = as_json({"error": "invalid_grant"}, "400 Bad Request")
    settings.OIDC = ProviderSettings(issuer, "gleanery", SECRET)
    with http_proxy([urlsplit(issuer).port]) as proxy:
        settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, proxy=proxy.setting())
        assert "GLEANERY_CA_FILE" in check_provider()
        settings.CA_FILE = str(tmp_path / "site.pem")
        assert check_provider() == ""
        settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, proxy=replace(proxy.setting(), password="wrong"))
        assert "GLEANERY_PROXY" in check_provider()


WHOLE = {"ISSUER": "https://id.example/realms/x", "CLIENT_ID": "gleanery", "CLIENT_SECRET": "s"}


def read(monkeypatch, values):
    monkeypatch.setattr(os, "environ", {f"GLEANERY_OIDC_{name}": value for name, value in values.items()})
    return ProviderSettings.from_environment()


def test_the_settings_are_read_as_people_paste_them(monkeypatch):
    assert read(monkeypatch, {"ISSUER": "", "ONLY": "false"}) is None
    for ending in ("/", f"{WELL_KNOWN} "):
        found = read(monkeypatch, WHOLE | {"ISSUER": WHOLE["ISSUER"] + ending, "ONLY": "True"})
        assert found == ProviderSettings(WHOLE["ISSUER"], "gleanery", "s", is_only_way=True)


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"ONLY": "1"}, "ISSUER"),
        (WHOLE | {"CLIENT_SECRET": ""}, "CLIENT_SECRET"),
        (WHOLE | {"ISSUER": "http://id.example"}, "ISSUER"),
        (WHOLE | {"ONLY": "perhaps"}, "ONLY"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, values, named):
    with pytest.raises(ValueError, match=f"GLEANERY_OIDC_{named}"):
        read(monkeypatch, values)
