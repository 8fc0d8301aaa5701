"""Capturing with Chromium. Each page costs half a second, so each test makes its few pages count."""

import os
import signal
import socket
import subprocess
import sys
import threading
from itertools import pairwise

import pytest

from crawler.browser import chromium
from crawler.browser.pool import Guest, Pool
from crawler.browser.proxy import REFUSED
from crawler.guard import Guard
from crawler.http.shared_cache import SharedCache
from crawler.index import read_index
from crawler.log import read_log
from crawler.rules import make_rule
from crawler.statuses import Cancelled
from tests.crawler.browsing import browsers, data, notes, processes_of, texts  # noqa: F401
from tests.crawler.support import (
    ENVIRONMENT,
    articles,
    asked,
    assert_sound,
    crawl_command,
    engine_for,
    linking,
    rules_in,
    wait_until,
)
from tests.testweb import cases
from tests.testweb.casebook import GIF, js, page, redirect
from tests.testweb.hard_site import CaseWeb
from tests.testweb.wire import Reply

pytestmark = pytest.mark.usefixtures("browsers")

SHELL = "<div id=app></div><script>%s</script>"


def test_the_automatic_engine_gets_the_cases_that_need_scripts_and_renders_no_page_without_one(tmp_path):
    web = CaseWeb(cases, lambda case: case.browser or case.name in ("css", "links", "refresh"))
    with web.server:
        engine_for(f"{web.site}/", tmp_path, engine="automatic").run()
    assert web.faults(tmp_path) == {}
    assert set(texts(tmp_path)) == {"links/", "script-built/", "scroll/"}
    assert_sound(tmp_path)


def test_a_script_cannot_reach_a_server_outside_the_allowed_networks(serve, tmp_path):
    with socket.create_server(("127.0.0.2", 0)) as closed, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        port = closed.getsockname()[1]
        datagrams.bind(("127.0.0.2", port))
        there = f"127.0.0.2:{port}"
        script = f"""
            const to = (path, scheme = "http") => [scheme + ":/", "{there}", path].join("/");
            const tried = (promise) => promise.then(() => "reached", () => "failed");
            const ended = (source) => new Promise((resolve) => (source.onerror = source.onmessage = resolve));
            Promise.all([
              tried(fetch(to("fetch"))), tried(fetch(to("secure", "https"))), tried(fetch("/on" + "wards")),
              tried(fetch(to("post"), {{ method: "POST", body: "x", mode: "no-cors" }})),
              ended(new WebSocket(to("socket", "ws"))), ended(new WebSocket(to("secure-socket", "wss"))),
              ended(new Worker("/work" + "er")), ended(new SharedWorker("/shar" + "ed").port),
              tried(navigator.serviceWorker.register("/work" + "er")), tried(fetch("/all" + "owed")),
            ]).then(() => (app.textContent = "All were tried"));
            document.body.append(Object.assign(document.createElement("iframe"), {{ src: to("frame") }}));
            try {{
              const Call = frames[0].RTCPeerConnection ?? RTCPeerConnection;
              const call = new Call({{ iceServers: [{{ urls: "stun:{there}" }}] }});
              call.createDataChannel("x");
              call.setLocalDescription();
            }} catch {{}}
        """
        reach = f"fetch('http:/' + '/{there}/%s').catch(() => 0)"
        server = serve(
            {
                "/": page(SHELL % script),
                "/onwards": redirect(f"http://{there}/redirected"),
                "/worker": js(reach % "from-worker" + ".then(() => postMessage(1))"),
                "/shared": js(
                    "onconnect = ({ ports }) => " + reach % "from-shared" + ".then(() => ports[0].postMessage(1))"
                ),
                "/allowed": data(),
            }
        )
        engine_for(server.url(), tmp_path, engine="browser", options={"guard": Guard.parse("127.0.0.1/32")}).run()
        for listener, take in ((closed, closed.accept), (datagrams, lambda: datagrams.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()
    assert "All were tried" in texts(tmp_path)[""]
    assert "/allowed" in asked(server)
    refused = {url.rpartition("/")[2]: rule for url, rule in rules_in(tmp_path).items() if there in url}
    ways = ("fetch", "secure", "post", "redirected", "from-worker", "frame")
    assert {way: refused.get(way) for way in ways} == dict.fromkeys(ways, "private-address")
    assert refused["socket"] == refused["secure-socket"] == "live-connection"
    assert {line.url.split("/")[2] for line in read_log(tmp_path)} == {there, f"127.0.0.1:{server.port}"}


def test_the_browser_keeps_the_crawlers_manners(serve, tmp_path):
    front = """
        <form method=post action=sign><input name=name value=x></form><form action=find></form>
        <script src=common.js></script>
        <script>
          for (const name of ["priv" + "ate", "ad" + "vert", "a" + "1", "a" + "2"]) new Image().src = name;
          fetch("it" + "em", { method: "DELETE" }); fetch("fl" + "aky"); fetch("sec" + "ond");
          document.cookie = "script=1"; window.open("pop" + "up"); alert("Hello");
          onload = () => { document.forms[0].submit(); document.forms[1].requestSubmit(); };
        </script>"""
    tries = iter([Reply(status="502 Bad Gateway"), data()])
    server = serve(
        {
            "/robots.txt": Reply(b"User-agent: *\nDisallow: /private\nDisallow: /popup", "text/plain"),
            "/": Reply(front.encode(), headers={"Set-Cookie": "server=1"}),
            "/common.js": js("document.write('<a href=sec' + 'ond>Second</a>')"),
            "/second": page("<script src=common.js></script><script>location = ['th', 'ird'].join('')</script>"),
            "/third": Reply(b"The end", "text/plain"),
            "/flaky": lambda request: next(tries),
            "*": Reply(GIF, "image/gif"),
        }
    )
    rule = make_rule("exclude", "pattern", "advert")
    engine_for(server.url(), tmp_path, engine="browser", delay=0.4, rules=[rule], user_agent="Tester").run()
    once = ["/robots.txt", "/", "/common.js", "/a1", "/a2", "/third"]
    assert sorted(asked(server)) == sorted([*once, "/flaky", "/flaky", "/second", "/second"])
    assert {request.headers["user-agent"] for request in server.log} == {"Tester"}
    left_out = {url.rpartition("/")[2]: rule.partition(":")[0] for url, rule in rules_in(tmp_path).items()}
    assert left_out.pop("advert")
    assert left_out == {"private": "robots", "popup": "robots", "item": "unsafe-method"}
    assert all(after.began - before.ended >= 0.39 for before, after in pairwise(server.log))
    assert set(server.log[-1].headers["cookie"].split("; ")) == {"server=1", "script=1"}
    assert set(texts(tmp_path)) == {"", "second"}
    assert notes(tmp_path)[""] == {"rendered", "screenshot", "loads-pages"}
    assert [entry.hops for entry in read_index(tmp_path) if entry.url.endswith("third")] == ["LR"]


def test_a_crawl_delay_holds_for_a_pages_requests_and_does_not_use_up_its_time(serve, tmp_path, browsers):  # noqa: F811
    script = """(async () => {
      await Promise.all([1, 2, 3, 4, 5, 6, 7].map((n) => fetch("pa" + "rt" + n)));
      document.body.append(await (await fetch("la" + "st")).text());
    })()"""
    robots = Reply(b"User-agent: *\nCrawl-delay: 0.6", "text/plain")
    server = serve({"/robots.txt": robots, "/": page(SHELL % script), "*": Reply(b"All is here", "text/plain")})
    engine_for(server.url(), tmp_path, engine="browser", page_seconds=7).run()
    assert all(after.began - before.ended >= 0.59 for before, after in pairwise(server.log))
    assert "All is here" in texts(tmp_path)[""]


def test_a_fresh_file_that_only_scripts_ask_for_is_shared(serve, tmp_path, browsers):  # noqa: F811
    fresh = {"Cache-Control": "max-age=600", "Access-Control-Allow-Origin": "*"}
    pages = {"*": Reply(b"Common words", "text/plain", headers=fresh), "/robots.txt": Reply(b"", "text/plain")}
    server = serve(pages)
    script = f"""const at = (name) => "{server.url("/", "127.0.0.2")}" + name;
      fetch(at("open")).then((answer) => answer.text()).then((text) => document.body.append(text));
      fetch(at("keyed"), {{headers: {{"Content-Language": "de"}}}});"""
    cache = SharedCache(tmp_path / "cache")
    for site in ("a", "b"):
        pages[f"/{site}"] = page(SHELL % script)
        engine_for(server.url(f"/{site}"), tmp_path / site, engine="browser", options={"cache": cache}).run()
        assert "Common words" in texts(tmp_path / site)[site]
    assert notes(tmp_path / "b")["open"] == {"in-browser", "shared"}
    elsewhere = [request.target for request in server.log if request.host == "127.0.0.2"]
    assert sorted(elsewhere) == ["/keyed", "/keyed", "/open", "/robots.txt"]


def assert_gone(used):
    assert used and not any(browser.is_alive or os.path.exists(browser._folder) for browser in used)
    wait_until(lambda: not any(map(processes_of, used)))


def test_an_endless_script_costs_one_page(serve, tmp_path, browsers):  # noqa: F811
    server = serve({"/": page(SHELL % "for (;;);" + "<a href=beyond>On</a>"), "/beyond": page("Plain")})
    outcome = engine_for(server.url(), tmp_path, engine="automatic", page_seconds=2).run()
    assert notes(tmp_path) == {"robots.txt": set(), "": {"render-timeout"}, "beyond": set()}
    assert outcome.seeds[0].captured
    assert "ran out of time on 1 page" in outcome.problem
    assert_gone(browsers.browsers)


def test_a_killed_browser_costs_one_page(serve, tmp_path, browsers):  # noqa: F811
    killed = []

    def kill(request):
        killed.extend(browser for browser in browsers.browsers if browser.is_alive)
        assert len(processes_of(killed[0])) > 2
        os.killpg(killed[0].group, signal.SIGKILL)

    server = serve(
        {
            "/": linking("killed", "good"),
            "/killed": page(SHELL % "fetch('ki' + 'll')"),
            "/good": page(SHELL % "app.textContent = 'Still ' + 'here'"),
            "/kill": lambda request: data() if killed else kill(request) or data(),
        }
    )
    engine_for(server.url(), tmp_path, engine="automatic").run()
    assert notes(tmp_path)["killed"] == {"render-failed"}
    assert texts(tmp_path) == {"good": "\nStill here"}
    assert_sound(tmp_path)
    assert_gone(killed)


def test_a_capture_that_is_stopped_in_mid_page_renders_it_on_resuming(serve, tmp_path):
    pages = {"/": page(SHELL % "fetch('da' + 'ta').then((r) => r.json()).then((d) => (app.textContent = d.a))")}
    server = serve(pages)
    engine = engine_for(server.url(), tmp_path, engine="browser")
    pages["/data"] = lambda request: engine.stop()
    assert engine.run().interrupted
    pages["/data"] = data(a="Resumed")
    assert not engine_for(server.url(), tmp_path, engine="browser").run().interrupted
    assert texts(tmp_path) == {"": "\nResumed"}
    assert_sound(tmp_path)


def test_a_killed_crawler_leaves_no_browser_behind_though_that_hangs():
    code = (
        "import os, signal, threading; from crawler.browser.process import Browser; b = Browser(threading.Event()); "
        "os.killpg(b.group, signal.SIGSTOP); print(b._folder, flush=True); os.kill(os.getpid(), signal.SIGKILL)"
    )
    folder = subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT, capture_output=True, text=True).stdout
    orphan = type("Orphan", (), {"_folder": folder.strip()})
    assert "gleanery-" in orphan._folder
    wait_until(lambda: not processes_of(orphan) and not os.path.exists(orphan._folder))


def test_a_browser_that_cannot_be_started_costs_only_the_rendering(serve, tmp_path, monkeypatch, browsers):  # noqa: F811
    browsers.close()
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    outcome = engine_for(serve({"/": page(SHELL % "")}).url(), tmp_path, engine="automatic").run()
    assert (outcome.limit, outcome.seeds[0].captured, notes(tmp_path)[""]) == ("", True, {"render-failed"})


def test_a_full_pool_makes_others_wait_until_they_are_stopped():
    guest = Guest("Tester")
    threading.Timer(0.1, guest.cancel.set).start()
    full = Pool(0)
    with pytest.raises(Cancelled), full.visit(guest, lambda request: REFUSED):
        pass
    assert not full.browsers


def test_without_a_browser_pages_are_captured_as_sent_and_the_capture_says_how_to_get_one(serve, tmp_path, monkeypatch):
    monkeypatch.setenv(chromium.VARIABLE, "/no/such/chromium")
    server = serve(articles(2))
    outcome = engine_for(server.url(), tmp_path, engine="browser").run()
    assert outcome.seeds[0].captured
    assert outcome.problem.startswith("3 pages needed a browser") and chromium.VARIABLE in outcome.problem
    environment = ENVIRONMENT | {chromium.VARIABLE: "/no/such/chromium"}
    refused = crawl_command(server.url(), "--out", tmp_path / "other", "--browser", env=environment)
    assert (refused.returncode, refused.stderr) == (1, chromium.absence() + "\n")


def test_a_seed_is_opened_at_each_of_its_routes_even_after_a_redirect(serve, tmp_path):
    script = 'fetch("/data" + location.hash.slice(1)).then((r) => r.json()).then((d) => (app.innerText = d.text))'
    reports = {"/data/report/7": data(text="Dredging costs"), "/data/report/8": data(text="Otter counts")}
    server = serve({"/": redirect("/app/"), "/app/": page(SHELL % script), **reports})
    engine_for([server.url("/#/report/7"), server.url("/#/report/8")], tmp_path, engine="automatic").run()
    assert asked(server) == ["/robots.txt", "/", "/app/", *reports]
    assert texts(tmp_path)["app/"].split() == ["Dredging", "costs", "Otter", "counts"]
    assert_sound(tmp_path)
