"""Fetching and capturing through a real proxy, which is asked only for this module's servers."""

import socket
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from crawler.fetcher import Fetcher
from crawler.guard import Guard
from crawler.http import proxy_replies, tunnels
from crawler.http.proxy_check import check_proxy
from crawler.http.shared_cache import SharedCache
from crawler.log import read_log
from crawler.shortages import ProxyDownError
from crawler.statuses import FetchError, Status
from tests.crawler.browsing import browsers  # noqa: F401
from tests.crawler.signin.conftest import member  # noqa: F401
from tests.crawler.support import ENVIRONMENT, LOOPBACK, asked, assert_sound, crawl_command, engine_for, records
from tests.crawler.test_fetcher import certified
from tests.support import proxies
from tests.support.members import Club
from tests.support.proxies import FORBIDDEN_ADDRESS, PASSWORD, SQUIDS_OWN_NAME, http_proxy
from tests.testweb.casebook import ADDRESSES, GIF, page
from tests.testweb.wire import NOT_FOUND, Raw, Reply, Server

PICTURE = Reply(GIF, "image/gif", headers={"Cache-Control": "max-age=600"})
SITES_OWN = {"Via": "1.1 varnish", "X-Cache": "Hit from cloudfront", "Age": "7", "Cache-Control": "max-age=600"}


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """The proxy opens tunnels to `secure` and `tunnelled`, and only forwards to `forwarded`. All serve `pages`."""
    pages = {}

    def answer(request):
        found = pages.get(request.target, NOT_FOUND)
        return found(request) if callable(found) else found

    tls = certified(tmp_path_factory.mktemp("tls"), "localhost", 30)
    with (
        Server(ADDRESSES, 0, answer, tls=tls) as secure,
        Server(ADDRESSES, 0, answer) as tunnelled,
        Server(ADDRESSES, 0, answer) as forwarded,
        http_proxy([secure.port, tunnelled.port]) as proxy,
    ):
        yield SimpleNamespace(pages=pages, secure=secure, tunnelled=tunnelled, forwarded=forwarded, proxy=proxy)


@pytest.fixture
def web(servers):
    servers.pages.clear()
    for server in (servers.secure, servers.tunnelled, servers.forwarded):
        server.log.clear()
    servers.guard = replace(LOOPBACK, proxy=servers.proxy.setting())
    return servers


@pytest.fixture
def closed_port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield sock.getsockname()[1]


@pytest.fixture
def names(monkeypatch):
    """All that this machine's resolver knows."""
    known = {}

    def resolve(host, *_, **__):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(0, 0, 0, "", (address, 0)) for address in known[host]]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    tunnels._knows_outside_names.cache_clear()
    return known


def fetch(guard, url, **request):
    with closing(Fetcher(guard, "test")) as fetcher:
        exchange = fetcher.fetch(url, **request)
    with exchange.body:
        exchange.payload = exchange.body.read()
    return exchange


def failure_of(guard, url):
    with pytest.raises(FetchError) as caught:
        fetch(guard, url)
    assert PASSWORD not in str(caught.value)
    return caught.value


@pytest.mark.parametrize("engine", ["plain", "browser"])
@pytest.mark.parametrize("way", ["secure", "forwarded"])
def test_a_capture_holds_the_sites_own_exchanges(web, way, engine, tmp_path, request):
    if engine == "browser":
        request.getfixturevalue("browsers")
    server = getattr(web, way)
    forbidden = server.url("/a.gif", FORBIDDEN_ADDRESS)
    script = "<script>fetch('/' + ['da', 'ta'].join(''), {method: 'GET'})</script>"
    web.pages["/"] = page(f"<img src=/a.gif><img src={forbidden}>{script}")
    web.pages |= {"/a.gif": PICTURE, "/data": Reply(b"{}", "application/json")}
    seed = server.url("/", "localhost")
    out = tmp_path / "out"
    options = {"guard": replace(Guard.parse("127.0.0.0/8 ::1"), proxy=web.guard.proxy), "awaits_proxy": True}
    outcome = engine_for(seed, out, engine=engine, options=options, max_tries=1).run()
    assert outcome.seeds[0].captured
    assert_sound(out)
    statuses = {line.url: (line.status, line.rule) for line in read_log(out)}
    assert statuses[f"{seed}a.gif"] == (200, "")
    assert (f"{seed}data" in statuses) == (engine == "browser")
    assert statuses[forbidden] == (Status.PROXY, "proxy-forbids")
    assert not any("proxy-authorization" in each.headers or each.host == FORBIDDEN_ADDRESS for each in server.log)
    exchanges = [record for record in records(out) if record.rec_type in ("request", "response")]
    assert len(exchanges) >= 6
    for record in exchanges:
        head = record.http_headers.to_str().lower()
        assert not any(word in head for word in ("proxy", "via:", "x-cache", "gateway.example", "get http"))
        assert record.rec_headers["WARC-IP-Address"] is None
        assert FORBIDDEN_ADDRESS not in record.rec_headers["WARC-Target-URI"]


def test_a_tunnel_leaves_a_plain_exchange_as_it_is(web):
    web.pages["/"] = Reply(b"text", headers={"odd-CASE": "1", **SITES_OWN})
    through, direct = (fetch(guard, web.tunnelled.url()) for guard in (web.guard, LOOPBACK))
    assert (through.request_head, through.head, through.address) == (direct.request_head, direct.head, "127.0.0.1")


def test_a_forwarded_answer_is_fresh_and_keeps_the_sites_own_headers(web):
    for text in (b"first", b"second"):
        web.pages["/"] = Reply(text, headers=SITES_OWN)
        exchange = fetch(web.guard, web.forwarded.url())
        assert exchange.payload == text
    assert "gateway.example" in web.forwarded.log[0].headers["via"]
    assert {name: exchange.header_values(name.lower()) for name in SITES_OWN} == {n: [v] for n, v in SITES_OWN.items()}
    assert b"gateway" not in exchange.head


def test_a_forwarded_request_keeps_its_body(web):
    web.pages["/"] = lambda request: Reply(request.body)
    assert fetch(web.guard, web.forwarded.url(), method="POST", body=b"a=1").payload == b"a=1"


@pytest.mark.parametrize("status", [401, 403, 407, 500, 502, 503])
def test_a_sites_own_error_is_the_sites(web, status):
    web.pages["/"] = Reply(b"mine", status=f"{status} No", headers={"Proxy-Authenticate": "Basic realm=x"})
    exchange = fetch(web.guard, web.forwarded.url())
    assert (exchange.status, exchange.payload) == (status, b"mine")


def test_the_proxys_errors_are_not_answers(web, closed_port):
    web.pages["/dropped"] = lambda request: None
    rules = {
        web.secure.url("/", FORBIDDEN_ADDRESS): "proxy-forbids",
        web.tunnelled.url("/", FORBIDDEN_ADDRESS): "proxy-forbids",
        web.forwarded.url("/", FORBIDDEN_ADDRESS): "proxy-forbids",
        f"https://127.0.0.1:{closed_port}/": "proxy-forbids",
        f"http://127.0.0.1:{closed_port}/": "proxy-cannot-reach",
    }
    for url, rule in rules.items():
        error = failure_of(web.guard, url)
        assert (error.status, error.rule) == (Status.PROXY, rule)
        assert "GLEANERY_PROXY" in str(error)
    assert failure_of(web.guard, web.forwarded.url("/dropped")).status == Status.PROXY


@pytest.mark.parametrize("way", ["secure", "forwarded"])
def test_a_proxy_that_refuses_us_or_is_down_is_named(web, way, closed_port):
    url = getattr(web, way).url()
    good = web.guard.proxy
    assert check_proxy(web.guard, url) == ""
    for proxy, words in [
        (replace(good, password=f"not-{PASSWORD}"), "refuses the user name or password"),
        (replace(good, username=""), "asks for a user name"),
        (replace(good, port=closed_port), "cannot be reached"),
    ]:
        guard = replace(LOOPBACK, proxy=proxy)
        with pytest.raises(ProxyDownError, match=f"{words}.*GLEANERY_PROXY"):
            fetch(guard, url)
        assert words in check_proxy(guard, url) and PASSWORD not in check_proxy(guard, url)


def test_exceptions_go_directly_and_still_pass_the_guard(web, names):
    names["inside.example"] = [FORBIDDEN_ADDRESS]
    url = web.forwarded.url("/", "inside.example")
    for exceptions in (".example", f"{FORBIDDEN_ADDRESS}/32"):
        proxy = web.proxy.setting(exceptions)
        assert fetch(replace(LOOPBACK, proxy=proxy), url).address == FORBIDDEN_ADDRESS
        assert failure_of(Guard(proxy=proxy), url).rule == "private-address"


def test_the_guard_refuses_private_targets_but_not_the_proxy(web, names, tmp_path):
    guard = replace(Guard.parse("127.0.0.2"), proxy=web.guard.proxy)  # which is at 127.0.0.1
    names |= {"localhost": ["127.0.0.1"], SQUIDS_OWN_NAME: ["127.0.0.2", "127.0.0.1"]}
    for host in ("127.0.0.1", "localhost", SQUIDS_OWN_NAME):
        for server in (web.secure, web.forwarded):
            assert failure_of(guard, server.url("/", host)).rule == "private-address"
    web.pages["/"] = Reply(status="302 Found", headers={"Location": web.forwarded.url("/secret")})
    outcome = engine_for(web.forwarded.url("/", "127.0.0.2"), tmp_path, options={"guard": guard}).run()
    assert "GLEANERY_ALLOW_NETWORKS" in outcome.seeds[0].problem
    assert {request.host for request in web.forwarded.log} == {"127.0.0.2"}


def test_a_name_that_cannot_be_checked_is_not_left_to_the_proxy_by_default(web, names):
    url = web.forwarded.url("/", SQUIDS_OWN_NAME)
    error = failure_of(web.guard, url)
    assert error.status == Status.PROXY and "GLEANERY_PROXY_DNS" in str(error)
    names[tunnels.OUTSIDE_NAME] = ["127.0.0.1"]
    tunnels._knows_outside_names.cache_clear()
    assert failure_of(web.guard, url).status == Status.DNS_FAILED
    assert not web.forwarded.log


def test_a_proxy_can_be_trusted_with_outside_names(web, names):
    guard = Guard(proxy=web.proxy.setting(dns="true"))
    assert failure_of(guard, web.forwarded.url("/", "localhost")).rule == "private-address"
    if proxies.KIND == "squid":
        assert fetch(guard, web.forwarded.url("/", SQUIDS_OWN_NAME)).status == 404


def test_captures_share_a_file_whose_address_only_the_proxy_knows(web, names, tmp_path):
    names["localhost"] = ["127.0.0.1"]
    web.pages |= dict.fromkeys(["/1", "/2"], page("<img src=/a.gif>")) | {"/a.gif": PICTURE}
    options = {"guard": web.guard, "cache": SharedCache(tmp_path / "cache")}
    for name in "12":
        engine_for(web.forwarded.url(f"/{name}", "localhost"), tmp_path / name, options=options).run()
        assert [line.status for line in read_log(tmp_path / name) if "a.gif" in line.url] == [200]
    assert asked(web.forwarded).count("/a.gif") == 1


@pytest.mark.parametrize("engine", ["plain", "browser"])
def test_a_capture_loses_nothing_when_the_proxy_dies_in_the_middle_of_a_file(web, engine, tmp_path, request):
    if engine == "browser":
        request.getfixturevalue("browsers")

    def dying():
        yield b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"
        yield 0.1
        web.proxy.stop()

    script = "<script>fetch('/' + ['da', 'ta'].join(''))</script>"
    web.pages |= {"/": page(script if engine == "browser" else "<a href=/data>on</a>"), "/data": Raw(dying())}
    arguments = {"seeds": web.tunnelled.url(), "folder": tmp_path, "engine": engine, "options": {"guard": web.guard}}
    try:
        with pytest.raises(ProxyDownError):
            engine_for(**arguments, max_tries=1).run()
    finally:
        web.proxy.stop()
        web.proxy.start()
    web.pages["/data"] = Reply(b"all of it", "text/plain")
    assert not engine_for(**arguments, name="resumed").run().problem
    assert_sound(tmp_path)
    assert [(line.status, line.size) for line in read_log(tmp_path) if line.url.endswith("/data")] == [(200, 9)]
    assert all(line.status > 0 for line in read_log(tmp_path))


def test_a_password_that_never_left_is_not_a_try(member, serve):  # noqa: F811
    club = Club()
    server = serve(club)

    def last_page(request):
        del club["/door"]
        stopping.append(True)
        return replace(club.form(), close_delimited=True)

    stopping = []
    club["/door"] = last_page
    dial = tunnels._dial

    def dial_until_stopped(proxy, limits):
        if stopping:
            raise ProxyDownError("down")
        return dial(proxy, limits)

    with http_proxy([server.port]) as proxy, pytest.MonkeyPatch.context() as patch:
        options = {"guard": replace(LOOPBACK, proxy=proxy.setting())}
        patch.setattr(tunnels, "_dial", dial_until_stopped)
        with pytest.raises(ProxyDownError):
            member(server, options=options).run()
        assert [request.method for request in server.log] == ["GET"]
        stopping.clear()
        assert member(server, options=options).run().sign_in == "confirmed"


def test_the_crawl_command_names_the_setting_and_resumes(web, tmp_path):
    web.pages["/"] = page("Hello")

    def crawl(setting):
        options = ["--out", tmp_path, "--delay", 0, "--engine", "plain"]
        return crawl_command(web.forwarded.url(), *options, env=ENVIRONMENT | {"GLEANERY_PROXY": setting})

    for setting in (web.proxy.url.replace("http", "socks5"), web.proxy.url.replace("@", "x@")):
        refused = crawl(setting)
        assert refused.returncode == 1 and "GLEANERY_PROXY" in refused.stderr and PASSWORD not in refused.stderr
    assert not web.forwarded.log
    assert crawl(web.proxy.url).returncode == 0
    assert "gateway.example" in web.forwarded.log[-1].headers["via"]


def test_only_the_last_proxys_marks_are_taken_out():
    head = (
        b"HTTP/1.1 200 OK\r\nVia: 1.1 cdn,\r\n 1.1 gate (squid/6.1)\r\nCache-Status: cdn; hit\r\nX-Cache: HIT\r\n"
        b"Cache-Status: gate;fwd=miss\r\nProxy-Connection: close\r\n\r\n"
    )
    expected = b"HTTP/1.1 200 OK\r\nVia: 1.1 cdn\r\nCache-Status: cdn; hit\r\nX-Cache: HIT\r\n\r\n"
    assert proxy_replies.without_additions(head) == expected
