"""A pull through the proxy, from a server whose certificate is the institution's own."""

from contextlib import closing
from dataclasses import replace

import pytest

from acquisition.pulls.server import Login, PullError, Server
from crawler.guard import Guard
from tests.support.certificates import certificates  # noqa: F401
from tests.support.proxies import http_proxy
from tests.testweb.wire import Reply


def test_the_login_goes_through_a_tunnel_once_the_authority_is_named(web, settings, certificates, tmp_path):  # noqa: F811
    partner = web({"/list": Reply(b"files")}, tls=certificates.context)
    url = partner.url("/list", "localhost")

    def get(**changes):
        settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, **changes)
        with closing(Server(url, Login(token="secret"), tmp_path)) as server:
            exchange = server.get(url, {}, 100)
            with exchange.body:
                return exchange.content(100)

    with http_proxy([partner.port]) as proxy:
        with pytest.raises(PullError, match="GLEANERY_CA_FILE"):
            get(proxy=proxy.setting())
        assert get(ca_file=certificates.authority) == b"files"
    with pytest.raises(PullError, match="GLEANERY_PROXY"):
        get()


def test_a_server_on_our_own_network_needs_no_allowance_for_captures(web, settings, tmp_path):
    url = web({"/list": Reply(b"files")}).url("/list")
    settings.NETWORK_GUARD = Guard()
    with closing(Server(url, Login(), tmp_path)) as server, pytest.raises(PullError, match="GLEANERY_ALLOW_SERVERS"):
        server.get(url, {}, 100)
    settings.NETWORK_GUARD = Guard(servers=Guard.parse("127.0.0.0/8").allowed)
    with closing(Server(url, Login(), tmp_path)) as server:
        exchange = server.get(url, {}, 100)
        with exchange.body:
            assert exchange.content(100) == b"files"
