import socket

import pytest

from crawler.fetcher import Fetcher
from crawler.guard import Guard
from crawler.statuses import FetchError, Status
from tests.crawler.support import engine_for, rules_in
from tests.testweb.casebook import page, redirect

FIRST_ONLY = Guard.parse("127.0.0.1")


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1 255.255.255.255 :: ::1 "  # noqa: SIM905
    "fe80::1 fd00::1 ff0e::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1".split(),
)
def test_an_address_that_is_not_globally_routable_is_refused(address):
    assert not Guard().permits(address)


def test_public_and_allowed_addresses_are_permitted():
    guard = Guard.parse("10.1.0.0/16, fd00::/8")
    assert all(map(guard.permits, ["93.184.216.34", "2606:2800::1", "10.1.2.3", "::ffff:10.1.2.3", "fd00::1"]))
    assert not guard.permits("10.2.0.1")


def test_a_bad_network_is_named():
    with pytest.raises(ValueError, match=r"GLEANERY_ALLOW_NETWORKS.*intranet"):
        Guard.parse("intranet")


def test_a_name_that_resolves_to_a_private_address_is_refused(serve):
    server = serve({"/": page("inside")})
    with pytest.raises(FetchError, match="private address") as refusal:
        Fetcher(Guard(), "test").fetch(server.url("/", "localhost"))
    assert (refusal.value.status, server.log) == (Status.BLOCKED, [])


def test_the_socket_gets_the_address_that_was_checked(serve, monkeypatch):
    server, real = serve({"/": page("hello")}), socket.getaddrinfo
    answers = iter([["127.0.0.2", "127.0.0.1"], ["127.0.0.2"]])
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **kw: [real(a, None, **kw)[0] for a in next(answers)])
    assert Fetcher(FIRST_ONLY, "test").fetch(server.url("/", "site.test")).address == "127.0.0.1"
    assert [request.host for request in server.log] == ["127.0.0.1"]


@pytest.mark.parametrize("robots", ["obey", "ignore"])
def test_the_guard_holds_across_redirects_and_for_requisites(serve, tmp_path, robots):
    server = serve(pages := {})
    inside = server.url("/secret", "127.0.0.2")
    pages |= {"/": redirect(inside), "/robots.txt": redirect("/none"), "/page": page(f'<img src="{inside}.gif">')}
    seeds = [server.url(), server.url("/page")]
    outcome = engine_for(seeds, tmp_path, robots=robots, robots_reason="Ours", options={"guard": FIRST_ONLY}).run()
    assert {request.host for request in server.log} == {"127.0.0.1"}
    assert rules_in(tmp_path)[inside] == rules_in(tmp_path)[f"{inside}.gif"] == "private-address"
    assert "GLEANERY_ALLOW_NETWORKS" in outcome.seeds[0].problem
    assert outcome.seeds[1].captured


def test_a_proxy_in_the_environment_is_no_way_round(serve, monkeypatch):
    proxy, site = serve({}), serve({"/": page("direct")})
    monkeypatch.setenv("http_proxy", proxy.url(""))
    monkeypatch.setenv("no_proxy", "")
    assert Fetcher(FIRST_ONLY, "test").fetch(site.url()).body.read() == b"direct"
    assert proxy.log == []


def test_the_allowance_for_servers_is_not_for_captures_and_never_covers_metadata(monkeypatch):
    monkeypatch.delenv("GLEANERY_ALLOW_NETWORKS", raising=False)
    monkeypatch.setenv("GLEANERY_ALLOW_SERVERS", "0.0.0.0/0, ::/0")
    guard = Guard.from_environment()
    for address in ("10.1.2.3", "fd12::1"):
        assert guard.for_servers().permits(address) and not guard.permits(address)
    never = "169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1 fd00:ec2::254 100.100.100.200 0.0.0.0"
    assert not any(map(guard.for_servers().permits, never.split()))
    assert not Guard().for_servers().permits("10.1.2.3")
    monkeypatch.setenv("GLEANERY_ALLOW_SERVERS", "catalogue")
    with pytest.raises(ValueError, match="GLEANERY_ALLOW_SERVERS"):
        Guard.from_environment()
