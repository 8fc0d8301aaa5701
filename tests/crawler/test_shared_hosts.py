"""Sites that embed files from one host. The sites are folders of the first address, and the second is that host."""

import itertools
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from email.utils import formatdate

import pytest

from crawler import frontier
from crawler.capture.visits import Visitor
from crawler.cli import _originals
from crawler.earlier import earlier_in
from crawler.engine import Credentials
from crawler.guard import Guard
from crawler.http import shared_cache
from crawler.http.shared_cache import SharedCache
from crawler.index import read_index
from crawler.log import read_log
from crawler.politeness import LocalGate
from crawler.warc.writer import Original
from tests.crawler.support import assert_sound, engine_for, records, rules_in, wait_until
from tests.support.static_files import File, without_spot_checks
from tests.testweb.casebook import GIF, page, prose
from tests.testweb.wire import Reply

CDN = "127.0.0.2"
FRESH = {"Cache-Control": "public, max-age=600"}
NEVER = threading.Event()


def picture(headers=FRESH, **options):
    return Reply(GIF, "image/gif", headers=headers, **options)


class Web:
    def __init__(self, serve, folder):
        self.pages = {"/0.gif": picture()}
        self.server = serve(self.pages, latency=0.005)
        self.folder = folder
        self.gate = LocalGate()
        self.cache = SharedCache(folder / "cache")
        self.cdn = f"{CDN}:{self.server.port}"
        self.file = self.server.url("/0.gif", CDN)

    def engine(self, site, *, files=1, inner=0, out=None, options=None, **settings):
        embeds = "".join(f'<img src="http://{self.cdn}/{n}.gif">' for n in range(files))
        self.pages[f"/{site}/"] = page(embeds + "".join(f'<a href="{n}">go</a>' for n in range(inner)))
        self.pages |= {f"/{site}/{n}": page(prose(n)) for n in range(inner)}
        options = {"gate": self.gate, "cache": self.cache} | (options or {})
        return engine_for(self.server.url(f"/{site}/"), self.folder / (out or site), options=options, **settings)

    def capture(self, *sites, **options):
        for site in sites:
            self.engine(site, **options).run()

    def at_cdn(self):
        return [request.target for request in self.server.log if request.host == CDN]

    def entry(self, site):
        return next(entry for entry in read_index(self.folder / site) if entry.url == self.file)


@pytest.fixture
def web(serve, tmp_path):
    return Web(serve, tmp_path)


@pytest.mark.parametrize("delay", [0, 0.02])
def test_many_captures_at_once_fetch_each_file_once_and_each_has_its_own_records(web, delay):
    web.pages |= {f"/{n}.gif": picture() for n in range(5)}
    caches = [web.cache, SharedCache(web.folder / "cache")]  # as in two processes
    engines = [web.engine(f"s{n}", files=5, delay=delay, options={"cache": caches[n % 2]}) for n in range(12)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda engine: engine.run(), engines))
    assert sorted(web.at_cdn()) == [*(f"/{n}.gif" for n in range(5)), "/robots.txt"]
    assert [request.target for request in web.server.log].count("/robots.txt") == 2
    for n in range(12):
        assert_sound(web.folder / f"s{n}")
        responses = [record for record in records(web.folder / f"s{n}") if record.rec_type == "response"]
        assert [record.payload for record in responses].count(GIF) == 5
        assert sum(record.rec_headers["WARC-Target-URI"].endswith("/robots.txt") for record in responses) == 2


def test_a_shared_record_has_the_time_of_the_fetch_and_does_not_name_the_site_that_made_it(web):
    web.capture("first")
    between = datetime.now().astimezone()
    web.capture("second")
    assert web.entry("second").date == web.entry("first").date
    assert datetime.fromisoformat(web.entry("second").date) < between
    assert next(read_log(web.folder / "second", web.file)).annotations == ("shared",)
    for record in records(web.folder / "second"):
        assert b"/first/" not in record.payload
        if record.rec_type == "request" and record.rec_headers["WARC-Target-URI"] == web.file:
            assert not record.http_headers.get_header("Referer")


def in_seconds(seconds):
    return formatdate(time.time() + seconds, usegmt=True)


@pytest.mark.parametrize(
    ("headers", "is_shared"),
    [
        ({"Cache-Control": 'Max-Age="600"', "Vary": "Accept-Encoding"}, True),
        ({"Cache-Control": "max-age=0, s-maxage=600", "Age": "20"}, True),
        ({"Expires": in_seconds(86400)}, True),
        (FRESH | {"Vary": "Accept, Origin"}, True),
        ({}, False),
        ({"Last-Modified": in_seconds(-1e8), "ETag": '"1"'}, True),
        ({"Last-Modified": in_seconds(-3600)}, False),
        ({"Last-Modified": "Tue, 01 Jan 1980 00:00:01 GMT"}, False),
        ({"Last-Modified": in_seconds(-1e8), "Expires": "0"}, False),
        ({"Last-Modified": in_seconds(-1e8), "Cache-Control": "max-age=0"}, False),
        ({"Last-Modified": in_seconds(-1e8), "Cache-Control": "no-cache"}, False),
        ({"Cache-Control": "max-age=600, s-maxage=0"}, False),
        ({"Cache-Control": "max-age=0", "Expires": in_seconds(86400)}, False),
        ({"Cache-Control": "max-age=-1"}, False),
        ({"Cache-Control": "max-age=600, Private"}, False),
        ({"Cache-Control": "no-store,max-age=600"}, False),
        ({"Cache-Control": "no-cache, max-age=600"}, False),
        ({"Expires": "0"}, False),
        ({"Expires": in_seconds(86400), "Pragma": "no-cache"}, False),
        (FRESH | {"Age": "600"}, False),
        (FRESH | {"Date": in_seconds(-700)}, False),
        (FRESH | {"Set-Cookie": "visitor=1"}, False),
        (FRESH | {"Vary": "*"}, False),
        (FRESH | {"Vary": "Accept-Encoding, Referer"}, False),
    ],
)
def test_a_file_is_shared_only_while_its_own_headers_allow(web, headers, is_shared):
    web.pages["/0.gif"] = picture(headers)
    web.capture("first", "second")
    assert web.at_cdn() == ["/robots.txt", "/0.gif", "/0.gif"][: 3 - is_shared]


def test_a_site_does_not_get_the_notice_that_its_host_gave_to_another_sites_page(web):
    notice = Reply(b"GIF No hotlinking", "image/gif", headers=FRESH)
    web.pages["/0.gif"] = lambda request: picture() if CDN in request.headers["referer"] else notice
    web.pages["/owner"] = page('<img src="/0.gif">')
    web.capture("borrower")
    engine_for(web.server.url("/owner", CDN), web.folder / "owner", options={"cache": web.cache}).run()
    assert GIF in [record.payload for record in records(web.folder / "owner")]


def test_a_hosts_own_sites_share_no_file_on_the_strength_of_its_date(web):
    web.pages["/0.gif"] = picture({"Last-Modified": in_seconds(-1e8)})
    for site in ("a", "b"):
        web.pages[f"/{site}"] = page('<img src="/0.gif">')
        engine_for(web.server.url(f"/{site}", CDN), web.folder / site, options={"cache": web.cache}).run()
    assert web.at_cdn().count("/0.gif") == 2


def test_nothing_is_shared_with_a_password_or_a_cookie_and_no_page_is(web):
    web.pages |= {
        "/locked/": Reply(b'<img src="/0.gif">', headers=FRESH),
        "/member/": Reply(b'<img src="/0.gif">', headers=FRESH | {"Set-Cookie": "member=1; Path=/"}),
        "/open/": Reply(b'<img src="/0.gif"><a href="/open/page">go</a>', headers=FRESH),
        "/open/page": Reply(b"A page", headers=FRESH),
    }
    password = {"credentials": Credentials("reader", "secret")}
    runs = [("locked", password), ("member", {}), ("open", {}), ("locked", password), ("member", {}), ("open/page", {})]
    for n, (path, options) in enumerate(runs):
        seed = web.server.url(f"/{path}" if "/" in path else f"/{path}/")
        engine_for(seed, web.folder / str(n), options={"cache": web.cache, **options}).run()
    targets = [request.target for request in web.server.log]
    assert (targets.count("/0.gif"), targets.count("/open/page")) == (5, 2)


def test_each_captures_own_rules_hold_for_what_is_shared(web):
    web.pages["/robots.txt"] = Reply(b"User-agent: *\nDisallow: /0.gif", "text/plain")
    web.capture("first", robots="ignore-requisites")
    web.capture("obeying")
    lax = {"robots": "ignore-requisites"}
    web.capture("guarded", options={"guard": Guard.parse("127.0.0.1/32")}, **lax)
    web.capture("narrow", rules=[{"action": "exclude", "kind": "pattern", "value": "gif", "source": "site"}], **lax)
    assert web.at_cdn() == ["/robots.txt", "/0.gif"]
    assert rules_in(web.folder / "obeying")[web.file] == "robots"
    assert rules_in(web.folder / "guarded")[web.file] == "private-address"
    assert web.file in rules_in(web.folder / "narrow")
    web.capture("renamed", user_agent="Another archive", **lax)
    assert web.at_cdn() == ["/robots.txt", "/0.gif"] * 2


def test_a_site_that_is_captured_again_sees_everything_anew(web):
    web.capture("site")
    web.pages["/robots.txt"] = Reply(b"User-agent: *\nDisallow: /site/", "text/plain")
    assert web.engine("site", out="again").run().seeds[0].status < 0


def test_a_shared_answer_is_no_revisit_of_itself(web):
    web.capture("other", "site")
    held = web.entry("site")
    web.capture("site", out="again", options={"originals": {held.digest: Original(held.url, held.date)}})
    assert (web.entry("again").date, web.entry("again").revisit) == (held.date, False)


def test_a_host_that_is_down_is_tried_for_one_requisite_but_by_each_of_its_own_sites(web):
    down = Reply(status="503 Down")
    web.pages["/robots.txt"] = lambda request: down if request.host == CDN else Reply(b"", "text/plain")
    web.capture("first", "second", max_tries=1)
    assert web.at_cdn() == ["/robots.txt"]
    assert rules_in(web.folder / "second")[web.file] == "robots-unreachable"
    down.status = "404 Not Found"
    assert engine_for(web.file, web.folder / "own", options={"cache": web.cache}).run().seeds[0].captured


def test_a_crawl_delay_holds_for_a_capture_that_did_not_fetch_robots_txt_itself(web):
    web.pages |= {"/robots.txt": Reply(b"User-agent: *\nCrawl-delay: 0.1", "text/plain"), "/0.gif": picture({})}
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda engine: engine.run(), [web.engine(site) for site in "abc"]))
    log = [request for request in web.server.log if request.host == CDN]
    assert len(log) == 4
    assert all(later.began - earlier.ended >= 0.1 for earlier, later in itertools.pairwise(log))


@pytest.mark.parametrize("harm", ["damage", "age", "no folder"])
def test_a_cache_that_cannot_be_used_costs_only_a_request(web, harm, monkeypatch):
    if harm == "no folder":
        (web.folder / "cache").write_text("in the way")
    if harm == "age":
        monkeypatch.setattr(shared_cache, "MAX_SECONDS", 0)
    web.capture("first")
    for path in (web.folder / "cache").iterdir() if harm == "damage" else ():
        os.truncate(path, path.stat().st_size - 3)
    web.capture("second")
    assert web.at_cdn() == ["/robots.txt", "/0.gif"] * 2
    assert_sound(web.folder / "second")


def test_the_cache_is_bounded_in_size_and_age(web, monkeypatch):
    monkeypatch.setattr(shared_cache, "MAX_BYTES", 4 * shared_cache.MIN_ENTRY_BYTES)
    web.pages |= {f"/{n}.gif": picture() for n in range(10)}
    web.capture("site", files=10)
    old, *others = (web.folder / "cache").iterdir()
    assert len(others) == 3
    os.utime(old, (0, time.time() - shared_cache.MAX_SECONDS - 1))
    web.cache.trim()
    assert set((web.folder / "cache").iterdir()) == set(others)


def test_a_capture_goes_on_with_its_pages_and_spends_no_time_while_another_has_a_host(web):
    web.gate.enter(web.cdn, priority=0, cancel=NEVER)
    engine = web.engine("site", inner=3)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(engine.run)
        try:
            wait_until(lambda: engine.is_waiting)
            assert engine.progress.urls == 5
            spent = engine.progress.seconds
            time.sleep(1)
        finally:
            released = time.monotonic()
            web.gate.leave(web.cdn, 0)
        assert running.result().left == 0
    assert engine.progress.seconds - spent < time.monotonic() - released + 0.5
    assert web.at_cdn() == ["/robots.txt", "/0.gif"]
    assert not engine.is_waiting


def test_a_host_with_a_long_pause_holds_up_no_page(web):
    slow = Reply(b"User-agent: *\nCrawl-delay: 8", "text/plain")
    web.pages["/robots.txt"] = lambda request: slow if request.host == CDN else Reply(b"", "text/plain")
    engine = web.engine("site", inner=3)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(engine.run)
        try:
            wait_until(lambda: engine.progress.urls >= 6)
        finally:
            engine.stop()
    assert [request.target for request in web.server.log][3:6] == ["/site/0", "/site/1", "/site/2"]


@pytest.mark.parametrize("grace", [600, 0])
def test_another_hosts_pauses_are_free_of_the_time_limit_within_bounds(web, monkeypatch, grace):
    monkeypatch.setattr("crawler.engine.MIN_GRACE", grace)
    clock = time.monotonic
    skipped = [0]
    monkeypatch.setattr(time, "monotonic", lambda: clock() + skipped[0])

    def wait(_visitor, seconds):
        skipped[0] += seconds

    monkeypatch.setattr(Visitor, "wait", wait)
    monkeypatch.setattr(frontier, "SHORT_PAUSE", 0.05)
    web.pages["/robots.txt"] = lambda request: Reply(b"User-agent: *\nCrawl-delay: 50" * (request.host == CDN))
    outcome = web.engine("site", files=8, max_seconds=100).run()
    assert outcome.limit == ("" if grace else "max_seconds")


@pytest.mark.parametrize(
    ("headers", "answers"),
    [(FRESH, ["GET 200"]), ({}, ["GET 200", "GET 304", "HEAD 200", "GET 304"])],
)
def test_when_sites_are_captured_again_one_whole_answer_serves_all_after_the_first(web, monkeypatch, headers, answers):
    without_spot_checks(monkeypatch)
    file = web.pages["/0.gif"] = File(GIF, headers=headers)
    web.capture(*"abc")
    web.cache = SharedCache(web.folder / "next day")
    file.answers.clear()
    for site in "abc":
        before = [web.folder / site]
        web.capture(site, out=f"{site}2", options={"originals": _originals(before), "earlier": earlier_in(before)})
        assert web.entry(f"{site}2").revisit
    assert file.answers == ["HEAD 200", "GET 304", *answers]


def test_near_the_limit_of_urls_a_page_gets_its_files_before_another_is_begun(web):
    web.pages |= {f"/{n}.gif": picture() for n in range(4)}
    web.pages["/robots.txt"] = lambda request: Reply(b"User-agent: *\nCrawl-delay: 0.05" * (request.host == CDN))
    web.capture("site", files=4, inner=5, max_urls=7)
    assert len(web.at_cdn()) == 5
