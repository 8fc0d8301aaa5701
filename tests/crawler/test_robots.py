import pytest

from crawler.http import robots
from crawler.log import read_log
from tests.crawler.support import articles, asked, engine_for, linking, rules_in
from tests.testweb.casebook import page, redirect, xml
from tests.testweb.cases import urlset
from tests.testweb.wire import Raw, Reply


def text(content, **options):
    return Reply(content.encode(), "text/plain", **options)


FORBID_ALL = text("User-agent: *\nDisallow: /")


@pytest.mark.parametrize(
    ("mode", "taken"), [("obey", ""), ("ignore-requisites", "/no/a.gif"), ("ignore", "/no/a.gif /no/page /unfollowed")]
)
def test_the_three_modes(serve, tmp_path, mode, taken):
    server = serve(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /no/"),
            "/": page('<img src="/no/a.gif"><a href="/no/page">p</a><a href="/shy">s</a>'),
            "/shy": page('<meta name=robots content="nofollow"><a href="/unfollowed">u</a>'),
        }
    )
    engine_for(server.url(), tmp_path, robots=mode, robots_reason="The owner agreed").run()
    assert set(asked(server)) == {"/robots.txt", "/", "/shy", *taken.split()}
    if mode == "obey":
        refused = {(line.status, line.rule) for line in read_log(tmp_path) if line.rule}
        assert refused == {(-9998, "robots"), (-9998, "meta-robots")}
    else:
        assert "robots-ignored" in next(read_log(tmp_path, "a.gif")).annotations


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Reply(status="403 Forbidden"), 200),
        (page("<html>Welcome"), 200),
        (FORBID_ALL, -9998),
        (Reply(status="500 Oops"), -61),
        (None, -61),
        (Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nUser-agent: *\n"]), -61),
        (text("User-agent: *\n" + "# padding\n" * 50_000 + "Disallow: /\n"), -9998),
        (text("User-agent: *\n" + "# padding\n" * 200_000 + "Disallow: /\n"), 200),
    ],
    ids=["4xx", "html", "forbidden", "5xx", "no-answer", "cut-off", "long", "too-long"],
)
def test_what_each_answer_for_robots_txt_means(serve, tmp_path, reply, status):
    server = serve({"/robots.txt": reply, "/": page("home")})
    seed = engine_for(server.url(), tmp_path, max_tries=1).run().seeds[0]
    assert (seed.status, bool(seed.problem), "/" in asked(server)) == (status, status < 0, status > 0)


@pytest.mark.parametrize(("redirects", "status"), [(5, -9998), (6, 200)])
def test_five_redirects_are_followed(serve, tmp_path, redirects, status):
    chain = {f"/{n}": redirect(f"/{n + 1}") for n in range(1, redirects)}
    server = serve({"/robots.txt": redirect("/1"), **chain, f"/{redirects}": FORBID_ALL, "/": page("home")})
    assert engine_for(server.url(), tmp_path).run().seeds[0].status == status


def test_a_robots_txt_that_fails_once_is_asked_for_again_after_a_wait(serve, tmp_path):
    replies = iter([None, text("")])
    server = serve({"/robots.txt": lambda request: next(replies), "/": page("home"), "/2": page("two")})
    outcome = engine_for([server.url(), server.url("/2")], tmp_path).run()
    assert [seed.captured for seed in outcome.seeds] == [True, True]
    assert server.log[1].began - server.log[0].ended >= 0.95


def test_robots_txt_is_read_again_after_a_day(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(robots, "KEPT_SECONDS", 0.5)
    replies = iter([text("")])
    server = serve({"/robots.txt": lambda request: next(replies, FORBID_ALL), **articles(9)})
    engine_for(server.url(), tmp_path, delay=0.1).run()
    assert rules_in(tmp_path)[server.url("/8")] == "robots"


def test_a_redirect_to_the_front_page_does_not_cost_its_links(serve, tmp_path):
    server = serve({"/robots.txt": redirect("/"), "/": linking("/a", "/robots.txt")})
    engine_for(server.url(), tmp_path).run()
    assert asked(server) == ["/robots.txt", "/", "/", "/a"]


@pytest.mark.parametrize(
    ("profile", "orphans"), [({}, 2), ({"scope": "directory"}, 1), ({"max_hops": 2}, 0), ({"scope": "page"}, 0)]
)
def test_a_sitemap_adds_only_pages_within_the_scope(serve, tmp_path, profile, orphans):
    server = serve(pages := {"/robots.txt": text("Sitemap: /map.xml"), "/a/": page("home")})
    pages["/map.xml"] = xml(urlset(server.url("/a/orphan"), server.url("/b/orphan")))
    engine_for(server.url("/a/"), tmp_path, **profile).run()
    assert sum("orphan" in target for target in asked(server)) == orphans
