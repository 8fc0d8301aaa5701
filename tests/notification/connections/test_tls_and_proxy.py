"""The way to the mail servers: certificates, passwords and the outbound proxy."""

from dataclasses import replace
from pathlib import Path

import pytest

from archive_site import services
from archive_site.environment import SetupError
from core.mail_oauth_settings import read_settings
from core.mail_token_requests import request_token
from core.server_connections import Server, ServerError, proxy_to, trusted_bundle
from crawler.http.outbound_proxy import OutboundProxy
from notification.mail_checks import check_mailbox, check_sending, send_test_message
from tests.support.proxies import PASSWORD, http_proxy
from tests.support.servers import free_port
from tests.testweb.wire import Reply


@pytest.fixture
def attempt(settings, send_through):
    def connect(url):
        if url.startswith("smtp"):
            send_through(url)
            return check_sending()
        settings.IMAP_URL = url
        return check_mailbox()

    return connect


def use_proxy(settings, url, exceptions=""):
    settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, proxy=OutboundProxy.parse(url, exceptions))


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl", "imaps", "imap+tls"])
def test_the_certificate_and_its_name_are_checked(provider, settings, attempt, scheme):
    with pytest.raises(ServerError, match=r"is for another name. In (EMAIL|IMAP)_URL"):
        attempt(provider.url(scheme, "127.0.0.1"))
    trusted = settings.CA_FILE
    settings.CA_FILE = ""
    with pytest.raises(ServerError, match=r"not trusted.*GLEANERY_CA_FILE"):
        attempt(provider.url(scheme))
    assert not provider.tokens.requests
    settings.CA_FILE = trusted
    attempt(provider.url(scheme))
    assert len(provider.tokens.requests) == 1


def test_the_token_service_may_have_a_certificate_from_our_own_authority(provider, settings, web, certificates):
    answer = Reply(b'{"access_token": "issued"}', "application/json")
    url = web({"/token": answer}, tls=certificates.context).url("/token", "localhost")
    oauth = read_settings(provider.variables(TOKEN_URL=url))
    Path(trusted_bundle()).unlink()  # as when temporary files are cleared
    assert request_token(oauth, "archive", "", "")["access_token"] == "issued"
    settings.CA_FILE = ""
    with pytest.raises(ServerError, match=r"not trusted.*GLEANERY_CA_FILE"):
        request_token(oauth, "archive", "", "")


def test_each_mistake_in_an_address_is_told_in_plain_words(provider, attempt):
    for url, words in {
        provider.url("smtp+tls", login="archive:hunter2"): "password in EMAIL_URL. To sign in by OAuth, leave",
        provider.url("imaps", login="archive:hunter2"): "password in IMAP_URL",
        provider.url("smtp+tls", login="archive:pässword"): "EMAIL_URL must be in ASCII",
        provider.url("smtp+tls", login=""): "wants a valid sign-in. Check the user in EMAIL_URL",
        provider.url("smtp+tls", login="a:b").replace("+tls", ""): r"Begin EMAIL_URL with smtp\+tls://",
        provider.url("smtp+tls").replace("+tls", "+ssl"): "Check the scheme and the port in EMAIL_URL",
        provider.url("imaps") + "/Nowhere": "“Nowhere” cannot be opened",
        f"smtp://127.0.0.1:{free_port()}": r"\(Connection refused\). Check the scheme, host and port in EMAIL_URL",
        "imaps://archive:pass/word@localhost": "IMAP_URL must look like",
    }.items():
        with pytest.raises(ServerError, match=words):
            attempt(url)
    for url in ("mail.example", "smtp://archive:hunter2/x@mail.example", "smtp://"):
        with pytest.raises(SetupError, match="EMAIL_URL must look like"):
            services.mail_server(url)
    assert services.mail_server("smtps://mail.example:465").items() >= {("EMAIL_USE_SSL", True)}


def test_mail_and_tokens_go_through_the_proxy_unless_excepted(provider, settings, attempt, db):
    ports = provider.ports
    with http_proxy([ports["smtp+tls"], ports["imaps"]]) as proxy:
        use_proxy(settings, proxy.url)
        send_test_message("tester@library.example")
        assert provider.post.recipients == ["tester@library.example"] and check_mailbox().messages == 0
        for scheme in ("smtp+ssl", "imap+tls"):  # as with Squid's default, which allows only 443
            with pytest.raises(ServerError, match=f"add localhost to GLEANERY_NO_PROXY.*port {ports[scheme]}"):
                attempt(provider.url(scheme))
        for exceptions in ("localhost", "127.0.0.0/8"):
            use_proxy(settings, proxy.url, exceptions)
            attempt(provider.url("smtp+ssl"))

        wrong = proxy.url.replace(PASSWORD, "hunter2")
        use_proxy(settings, wrong)
        with pytest.raises(ServerError, match="password than GLEANERY_PROXY gives"):
            attempt(provider.url("smtp+tls"))
        use_proxy(settings, wrong, "localhost")  # now only the token service is behind it
        for url in (provider.tokens.url, provider.tokens.url.replace("http:", "https:")):
            settings.MAIL_OAUTH = read_settings(provider.variables(TOKEN_URL=url))
            with pytest.raises(ServerError, match=r"token service.*check GLEANERY_PROXY") as raised:
                check_sending()
            assert "hunter2" not in str(raised.value)
    use_proxy(settings, proxy.url)
    with pytest.raises(ServerError, match=r"cannot be reached.*GLEANERY_PROXY"):
        check_mailbox()


def test_a_relay_on_this_machine_is_not_sought_on_the_proxys(settings):
    use_proxy(settings, "http://proxy.example:3128")
    assert not proxy_to(Server("EMAIL_URL", "localhost", 25))
    assert proxy_to(Server("EMAIL_URL", "relay.example", 25))
